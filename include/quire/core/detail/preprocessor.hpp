#pragma once

#define QUIRE_DETAIL_EMPTY()
#define QUIRE_DETAIL_UNWRAP(...) __VA_ARGS__
#define QUIRE_DETAIL_JOIN(a, b) QUIRE_DETAIL_JOIN_NOW(a, b)
#define QUIRE_DETAIL_JOIN_NOW(a, b) a##b
#define QUIRE_DETAIL_SECOND(...) QUIRE_DETAIL_SECOND_NOW(__VA_ARGS__, , )
#define QUIRE_DETAIL_SECOND_NOW(first, second, ...) second

// `yes` if the item is in parentheses, and otherwise `no`.
#define QUIRE_DETAIL_IF_WRAPPED(item, yes, no) \
  QUIRE_DETAIL_JOIN(QUIRE_DETAIL_PICK_, QUIRE_DETAIL_WRAPPED(item))(yes, no)
#define QUIRE_DETAIL_WRAPPED(item) QUIRE_DETAIL_SECOND(QUIRE_DETAIL_PROBE item, 0)
#define QUIRE_DETAIL_PROBE(...) ~, 1
#define QUIRE_DETAIL_PICK_1(yes, no) yes
#define QUIRE_DETAIL_PICK_0(yes, no) no

// The item without its parentheses, if it has any.
#define QUIRE_DETAIL_BARE(item) QUIRE_DETAIL_IF_WRAPPED(item, QUIRE_DETAIL_BARE_INSIDE, QUIRE_DETAIL_UNWRAP)(item)
#define QUIRE_DETAIL_BARE_INSIDE(item) QUIRE_DETAIL_UNWRAP item

// A type that may be in parentheses, or may have commas outside them.
#define QUIRE_DETAIL_TYPE(first, ...) QUIRE_DETAIL_BARE(first) __VA_OPT__(, __VA_ARGS__)

// macro(context, item) for each of up to 256 items, with separator() between them. Each rescan takes one more item.
#define QUIRE_DETAIL_EACH(macro, separator, context, ...) \
  __VA_OPT__(QUIRE_DETAIL_SCAN256(QUIRE_DETAIL_STEP(macro, separator, context, __VA_ARGS__)))
#define QUIRE_DETAIL_STEP(macro, separator, context, item, ...) \
  macro(context, item)                                          \
      __VA_OPT__(separator() QUIRE_DETAIL_STEP_LATER QUIRE_DETAIL_EMPTY()()(macro, separator, context, __VA_ARGS__))
#define QUIRE_DETAIL_STEP_LATER() QUIRE_DETAIL_STEP
#define QUIRE_DETAIL_COMMA() ,
#define QUIRE_DETAIL_SCAN256(...) \
  QUIRE_DETAIL_SCAN64(QUIRE_DETAIL_SCAN64(QUIRE_DETAIL_SCAN64(QUIRE_DETAIL_SCAN64(__VA_ARGS__))))
#define QUIRE_DETAIL_SCAN64(...) \
  QUIRE_DETAIL_SCAN16(QUIRE_DETAIL_SCAN16(QUIRE_DETAIL_SCAN16(QUIRE_DETAIL_SCAN16(__VA_ARGS__))))
#define QUIRE_DETAIL_SCAN16(...) \
  QUIRE_DETAIL_SCAN4(QUIRE_DETAIL_SCAN4(QUIRE_DETAIL_SCAN4(QUIRE_DETAIL_SCAN4(__VA_ARGS__))))
#define QUIRE_DETAIL_SCAN4(...) QUIRE_DETAIL_SCAN(QUIRE_DETAIL_SCAN(QUIRE_DETAIL_SCAN(__VA_ARGS__)))
#define QUIRE_DETAIL_SCAN(...) __VA_ARGS__

// offsetof is exact for every class without a virtual base, but compilers warn about all that are not standard-layout.
#ifdef __GNUC__
#define QUIRE_DETAIL_ALLOW_OFFSETOF                                                       \
  _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Winvalid-offsetof\"") \
      _Pragma("GCC diagnostic ignored \"-Wshadow\"")
#define QUIRE_DETAIL_RESTORE_WARNINGS _Pragma("GCC diagnostic pop")
// Unlike that of its type, the alignment of a member follows alignas.
#define QUIRE_DETAIL_ALIGNOF(member) __alignof__(member)
#else
#define QUIRE_DETAIL_ALIGNOF(member) alignof(decltype(member))
#define QUIRE_DETAIL_ALLOW_OFFSETOF
#define QUIRE_DETAIL_RESTORE_WARNINGS
#endif

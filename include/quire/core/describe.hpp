// The macros that give a type its lasting name, its fields and its attributes.
#pragma once

#include <array>
#include <cstddef>
#include <type_traits>

#include "quire/core/component.hpp"
#include "quire/core/detail/compiler.hpp"
#include "quire/core/detail/preprocessor.hpp"
#include "quire/core/saved_value.hpp"

/// Describes and registers a component. Write it right after the type, in the type's namespace:
///
///     QUIRE_COMPONENT(Health, "game::health", (hp, max, QUIRE_SKIP(cache)), quire::debuggable);
///
/// Every member must be listed or skipped, and a type that is no aggregate needs QUIRE_FRIEND. A list has at most 256
/// entries. In all of these macros, put a type that contains a comma in parentheses.
#define QUIRE_COMPONENT(Type, name, members, ...) \
  QUIRE_DETAIL_DESCRIBE(Type, true, name, members __VA_OPT__(, ) __VA_ARGS__) QUIRE_DETAIL_REGISTER(Type)

/// Describes a value that lives inside components, events or messages. Of the attributes, only move_only,
/// unchecked_members, renamed and version apply, and formerly for an alternative of a variant.
#define QUIRE_FIELDS(Type, members, ...) \
  QUIRE_DETAIL_DESCRIBE(Type, false, "", members __VA_OPT__(, ) __VA_ARGS__) static_assert(true)

/// Accounts for a member that is never saved, sent or shown.
#define QUIRE_SKIP(member) (QUIRE_DETAIL_SKIP, member)

/// Accounts for a base class. The members that its own description lists become fields of the derived type. A base
/// with no members needs no description, and no base may be virtual.
#define QUIRE_BASE(...) (QUIRE_DETAIL_BASE, __VA_ARGS__)

/// Lets a type's description reach its private members and bases. Write it anywhere inside the type.
#define QUIRE_FRIEND(...)                                                                                             \
  [[maybe_unused]] friend constexpr void quire_is_friend(::quire::detail::TypeTag<QUIRE_DETAIL_TYPE(__VA_ARGS__)>) {} \
  template <class QuireSelf>                                                                                          \
  friend constexpr auto quire_members(::quire::detail::TypeTag<QUIRE_DETAIL_TYPE(__VA_ARGS__)>, QuireSelf*)

/// Names the members of an enum, so that files hold the names and the numbers may change. Write it right after the
/// enum, in its namespace. Every member must be listed or skipped; a skipped one is a value without a name.
///
///     QUIRE_ENUM(Team, (red, blue, QUIRE_SKIP(count)));
#define QUIRE_ENUM(Type, members)                                                                 \
  [[maybe_unused]] constexpr auto quire_enum(::quire::detail::TypeTag<QUIRE_DETAIL_BARE(Type)>) { \
    using QuireSelf [[maybe_unused]] = QUIRE_DETAIL_BARE(Type);                                   \
    return ::quire::detail::describe_enum("" QUIRE_DETAIL_ENUM_LIST members);                     \
  }                                                                                               \
  static_assert(::quire::detail::check_enum<QUIRE_DETAIL_BARE(Type)>())

/// Declares, in one namespace, components that each hold one `value`:
///
///     QUIRE_COMPONENTS(app, (window_title, std::string, quire::debuggable), (frame_limit, int), (focused, void));
///
/// makes the types app::window_title and app::frame_limit and the tag app::focused, described under those names.
#define QUIRE_COMPONENTS(space, ...)                                            \
  namespace space {                                                             \
  QUIRE_DETAIL_EACH(QUIRE_DETAIL_ENTRY, QUIRE_DETAIL_EMPTY, space, __VA_ARGS__) \
  }                                                                             \
  static_assert(true)

namespace quire::detail {

template <class T>
const TypeInfo* compile_description() {
  return &Reflected<T>::info;
}

/// Has the description compiled, so that its mistakes show even if nothing uses it. That happens at the end of the
/// file, when types that hold each other are all complete and described.
template <class T>
consteval bool check_description() {
  [[maybe_unused]] const auto later = &compile_description<T>;
  return true;
}

/// The `value` of a QUIRE_COMPONENTS entry of type void.
struct EmptyValue {};

template <class Value>
using EntryValue = std::conditional_t<std::is_void_v<Value>, EmptyValue, Value>;

template <class Value>
consteval auto members_of_entry() {
  if constexpr (std::is_same_v<Value, EmptyValue>) {
    return member_list(Trusted{});
  } else {
    return member_list(Trusted{}, member_entry<Value>("value", 0, alignof(Value)));
  }
}

}  // namespace quire::detail

#define QUIRE_DETAIL_ATTRIBUTES(Type, named, name, ...)                                                \
  [[maybe_unused]] inline auto quire_description(::quire::detail::TypeTag<QUIRE_DETAIL_BARE(Type)>) {  \
    return ::quire::detail::describe<QUIRE_DETAIL_BARE(Type), named>(name __VA_OPT__(, ) __VA_ARGS__); \
  }

// The list is a template so that it is worked out late, when a type that holds itself is complete. QUIRE_FRIEND makes
// quire_members a friend.
#define QUIRE_DETAIL_DESCRIBE(Type, named, name, members, ...)                                      \
  QUIRE_DETAIL_ATTRIBUTES(Type, named, name __VA_OPT__(, ) __VA_ARGS__)                             \
  QUIRE_DETAIL_ALLOW_OFFSETOF                                                                       \
  template <class QuireSelf>                                                                        \
  constexpr auto quire_members(::quire::detail::TypeTag<QUIRE_DETAIL_BARE(Type)>, QuireSelf*) {     \
    if constexpr (::quire::detail::may_list_members<QuireSelf>) {                                   \
      return ::quire::detail::member_list(QUIRE_DETAIL_LIST members);                               \
    } else {                                                                                        \
      return ::quire::detail::member_list(::quire::detail::NoBinding{});                            \
    }                                                                                               \
  }                                                                                                 \
  [[maybe_unused]] constexpr auto quire_fields(::quire::detail::TypeTag<QUIRE_DETAIL_BARE(Type)>) { \
    return []<class QuireSelf>(::quire::detail::TypeTag<QuireSelf> quire_tag) {                     \
      return quire_members(quire_tag, static_cast<QuireSelf*>(nullptr));                            \
    };                                                                                              \
  }                                                                                                 \
  QUIRE_DETAIL_RESTORE_WARNINGS                                                                     \
  static_assert(::quire::detail::check_description<QUIRE_DETAIL_BARE(Type)>());

#define QUIRE_DETAIL_LIST(...) QUIRE_DETAIL_JOIN(QUIRE_DETAIL_LIST_OF, __VA_OPT__(_SOME))(__VA_ARGS__)
#define QUIRE_DETAIL_LIST_OF() \
  ::quire::detail::NoBinding {}
// The binding's result depends on it, so that a compiler which has refused it goes on to Quire's own message.
#define QUIRE_DETAIL_LIST_OF_SOME(first, ...)                                                                      \
  [](auto& quire_value) {                                                                                          \
    [[maybe_unused]] auto& [quire_first __VA_OPT__(, ) QUIRE_DETAIL_EACH(QUIRE_DETAIL_NAME, QUIRE_DETAIL_COMMA, ~, \
                                                                         __VA_ARGS__)] = quire_value;              \
    return ::quire::detail::TypeTag<decltype(quire_first)>{};                                                      \
  },                                                                                                               \
      QUIRE_DETAIL_EACH(QUIRE_DETAIL_ITEM, QUIRE_DETAIL_COMMA, _MEMBER, first __VA_OPT__(, ) __VA_ARGS__)
#define QUIRE_DETAIL_NAME(unused, item) QUIRE_DETAIL_JOIN(quire_member_, __COUNTER__)

// Picks the macro for one item of a list: a bare name, or what QUIRE_SKIP or QUIRE_BASE has put in parentheses.
#define QUIRE_DETAIL_ITEM(suffix, item) \
  QUIRE_DETAIL_IF_WRAPPED(item, QUIRE_DETAIL_TAGGED_ITEM, QUIRE_DETAIL_BARE_ITEM)(suffix, item)
#define QUIRE_DETAIL_BARE_ITEM(suffix, item) QUIRE_DETAIL_LISTED##suffix(item)
#define QUIRE_DETAIL_TAGGED_ITEM(suffix, item) QUIRE_DETAIL_SPREAD_ITEM(suffix, QUIRE_DETAIL_UNWRAP item)
#define QUIRE_DETAIL_SPREAD_ITEM(...) QUIRE_DETAIL_CALL_ITEM(__VA_ARGS__)
#define QUIRE_DETAIL_CALL_ITEM(suffix, tag, ...) tag##suffix(__VA_ARGS__)

#define QUIRE_DETAIL_LISTED_MEMBER(member)                                                         \
  ::quire::detail::member_entry<decltype(QuireSelf::member)>(#member, offsetof(QuireSelf, member), \
                                                             QUIRE_DETAIL_ALIGNOF(QuireSelf::member))
// A bit-field and a reference have no pointer to member, and no offset either.
#define QUIRE_DETAIL_SKIP_MEMBER(member)                                                                  \
  []<class QuireOwner>(QuireOwner*) {                                                                     \
    using QuireMember = decltype(QuireOwner::member);                                                     \
    if constexpr (requires { &QuireOwner::member; }) {                                                    \
      return ::quire::detail::member_entry<QuireMember, false>("", offsetof(QuireOwner, member),          \
                                                               QUIRE_DETAIL_ALIGNOF(QuireOwner::member)); \
    } else {                                                                                              \
      return ::quire::detail::MemberEntry<QuireMember, false>{};                                          \
    }                                                                                                     \
  }(static_cast<QuireSelf*>(nullptr))
#define QUIRE_DETAIL_BASE_MEMBER(...)                          \
  ::quire::detail::base_entry<QUIRE_DETAIL_TYPE(__VA_ARGS__)>( \
      [](const auto* quire_derived) { return static_cast<const QUIRE_DETAIL_TYPE(__VA_ARGS__)*>(quire_derived); })

#define QUIRE_DETAIL_ENUM_LIST(...) \
  __VA_OPT__(, {QUIRE_DETAIL_EACH(QUIRE_DETAIL_ITEM, QUIRE_DETAIL_COMMA, _VALUE, __VA_ARGS__)})
#define QUIRE_DETAIL_LISTED_VALUE(member) ::quire::detail::enum_member(#member, QuireSelf::member)
#define QUIRE_DETAIL_SKIP_VALUE(member) ::quire::detail::enum_member("", QuireSelf::member)

#define QUIRE_DETAIL_REGISTER(Type) QUIRE_DETAIL_REGISTER_AS(Type, __COUNTER__)
#define QUIRE_DETAIL_REGISTER_AS(Type, suffix)                                                      \
  [[maybe_unused]] static const ::quire::ComponentId QUIRE_DETAIL_JOIN(quire_registered_, suffix) = \
      ::quire::detail::registered<QUIRE_DETAIL_BARE(Type), true>()

#define QUIRE_DETAIL_ENTRY(space, entry) QUIRE_DETAIL_ENTRY_SPREAD(space, QUIRE_DETAIL_UNWRAP entry)
#define QUIRE_DETAIL_ENTRY_SPREAD(...) QUIRE_DETAIL_ENTRY_DEFINE(__VA_ARGS__)
#define QUIRE_DETAIL_ENTRY_DEFINE(space, name, Value, ...)                                        \
  struct name {                                                                                   \
    using QuireTransparent = void;                                                                \
    QUIRE_DETAIL_NO_UNIQUE_ADDRESS ::quire::detail::EntryValue<QUIRE_DETAIL_BARE(Value)> value{}; \
  };                                                                                              \
  QUIRE_DETAIL_ATTRIBUTES(name, true, #space "::" #name __VA_OPT__(, ) __VA_ARGS__)               \
  [[maybe_unused]] constexpr auto quire_fields(::quire::detail::TypeTag<name>) {                  \
    return []<class QuireSelf>(::quire::detail::TypeTag<QuireSelf>) {                             \
      return ::quire::detail::members_of_entry<decltype(QuireSelf::value)>();                     \
    };                                                                                            \
  }                                                                                               \
  QUIRE_DETAIL_REGISTER_AS(name, name);

// The macros that give a type its lasting name, its fields and its attributes.
#pragma once

#include <array>
#include <cstddef>
#include <type_traits>

#include "quire/core/component.hpp"
#include "quire/core/detail/preprocessor.hpp"
#include "quire/core/saved_value.hpp"

/// Describes and registers a component. Write it right after the type, in the type's namespace:
///
///     QUIRE_COMPONENT(Health, "game::health", (hp, max, QUIRE_SKIP(cache)), quire::debuggable);
///
/// Every member of an aggregate must be listed or skipped. A description has at most 256 members.
#define QUIRE_COMPONENT(Type, name, members, ...) \
  QUIRE_DETAIL_DESCRIBE(Type, true, name, members __VA_OPT__(, ) __VA_ARGS__) QUIRE_DETAIL_REGISTER(Type)

/// Describes a value that lives inside components, events or messages. Of the attributes, only move_only,
/// unchecked_members, renamed and version apply.
#define QUIRE_FIELDS(Type, members, ...) \
  QUIRE_DETAIL_DESCRIBE(Type, false, "", members __VA_OPT__(, ) __VA_ARGS__) static_assert(true)

/// Accounts for a member that is never saved, sent or shown.
#define QUIRE_SKIP(member) (member)

/// Declares, in one namespace, components that each hold one `value`:
///
///     QUIRE_COMPONENTS(app, (window_title, std::string, quire::debuggable), (frame_limit, int), (focused, void));
///
/// makes the types app::window_title and app::frame_limit and the tag app::focused, described under those names. Put a
/// type that contains a comma in parentheses.
#define QUIRE_COMPONENTS(space, ...)                                            \
  namespace space {                                                             \
  QUIRE_DETAIL_EACH(QUIRE_DETAIL_ENTRY, QUIRE_DETAIL_EMPTY, space, __VA_ARGS__) \
  }                                                                             \
  static_assert(true)

namespace quire::detail {

template <class T>
inline constexpr bool checks_members = std::is_aggregate_v<T> && !DescriptionOf<T>::is_unchecked;

template <class T>
consteval void check_no_members() {
  static_assert(std::is_empty_v<T> || !checks_members<T>,
                "quire: this type has members. List each one in its description, or as QUIRE_SKIP(member)");
}

/// Compiles the description where it stands, so that its mistakes show even if nothing uses it.
template <class T>
consteval bool check_description() {
  [[maybe_unused]] const TypeInfo* type = &Reflected<T>::info;
  return true;
}

/// Naming the type of a skipped member proves that the member exists.
template <class Member>
inline constexpr Field skipped{};

/// The `value` of a QUIRE_COMPONENTS entry of type void.
struct NoValue {};

template <class Value>
using EntryValue = std::conditional_t<std::is_void_v<Value>, NoValue, Value>;

template <class Value>
consteval auto fields_of_entry() {
  if constexpr (std::is_same_v<Value, NoValue>) {
    return std::array<Field, 0>{};
  } else {
    return std::array{Field{"value", 0, field_type<Value>()}};
  }
}

}  // namespace quire::detail

#define QUIRE_DETAIL_ATTRIBUTES(Type, named, name, ...)                             \
  [[maybe_unused]] inline auto quire_description(::quire::detail::TypeTag<Type>) {  \
    return ::quire::detail::describe<Type, named>(name __VA_OPT__(, ) __VA_ARGS__); \
  }

// The fields come from a generic lambda so that they are worked out late, when a type that holds itself is complete.
#define QUIRE_DETAIL_DESCRIBE(Type, named, name, members, ...)                                           \
  QUIRE_DETAIL_ATTRIBUTES(Type, named, name __VA_OPT__(, ) __VA_ARGS__)                                  \
  QUIRE_DETAIL_ALLOW_OFFSETOF                                                                            \
  [[maybe_unused]] constexpr auto quire_fields(::quire::detail::TypeTag<Type>) {                         \
    return []<class QuireSelf>(::quire::detail::TypeTag<QuireSelf>) { QUIRE_DETAIL_FIELD_LIST members }; \
  }                                                                                                      \
  QUIRE_DETAIL_RESTORE_WARNINGS                                                                          \
  static_assert(::quire::detail::check_description<Type>());

#define QUIRE_DETAIL_FIELD_LIST(...) QUIRE_DETAIL_JOIN(QUIRE_DETAIL_FIELDS, __VA_OPT__(_LISTED))(__VA_ARGS__)
#define QUIRE_DETAIL_FIELDS()                     \
  ::quire::detail::check_no_members<QuireSelf>(); \
  return ::std::array<::quire::Field, 0>{};
// The structured binding compiles only if it has one name for each member, and no name twice.
#define QUIRE_DETAIL_FIELDS_LISTED(...)                                                                                \
  if constexpr (::quire::detail::checks_members<QuireSelf>) {                                                          \
    [[maybe_unused]] auto list_or_skip_every_member = [](QuireSelf& quire_value) {                                     \
      [[maybe_unused]] auto& [QUIRE_DETAIL_EACH(QUIRE_DETAIL_NAME, QUIRE_DETAIL_COMMA, ~, __VA_ARGS__)] = quire_value; \
    };                                                                                                                 \
  }                                                                                                                    \
  return ::std::array{QUIRE_DETAIL_EACH(QUIRE_DETAIL_MEMBER, QUIRE_DETAIL_COMMA, ~, __VA_ARGS__)};

#define QUIRE_DETAIL_NAME(unused, member) QUIRE_DETAIL_BARE(member)
#define QUIRE_DETAIL_MEMBER(unused, member) \
  QUIRE_DETAIL_IF_WRAPPED(member, QUIRE_DETAIL_SKIPPED, QUIRE_DETAIL_LISTED)(member)
#define QUIRE_DETAIL_LISTED(member) \
  ::quire::Field { #member, offsetof(QuireSelf, member), ::quire::detail::field_type<decltype(QuireSelf::member)>() }
#define QUIRE_DETAIL_SKIPPED(member) ::quire::detail::skipped<decltype(QuireSelf::QUIRE_DETAIL_UNWRAP member)>

#define QUIRE_DETAIL_REGISTER(Type) QUIRE_DETAIL_REGISTER_AS(Type, __COUNTER__)
#define QUIRE_DETAIL_REGISTER_AS(Type, suffix)                                                      \
  [[maybe_unused]] static const ::quire::ComponentId QUIRE_DETAIL_JOIN(quire_registered_, suffix) = \
      ::quire::detail::registered<Type, true>()

#define QUIRE_DETAIL_ENTRY(space, entry) QUIRE_DETAIL_ENTRY_SPREAD(space, QUIRE_DETAIL_UNWRAP entry)
#define QUIRE_DETAIL_ENTRY_SPREAD(...) QUIRE_DETAIL_ENTRY_DEFINE(__VA_ARGS__)
#define QUIRE_DETAIL_ENTRY_DEFINE(space, name, Value, ...)                               \
  struct name {                                                                          \
    using QuireTransparent = void;                                                       \
    [[no_unique_address]] ::quire::detail::EntryValue<QUIRE_DETAIL_BARE(Value)> value{}; \
  };                                                                                     \
  QUIRE_DETAIL_ATTRIBUTES(name, true, #space "::" #name __VA_OPT__(, ) __VA_ARGS__)      \
  [[maybe_unused]] constexpr auto quire_fields(::quire::detail::TypeTag<name>) {         \
    return []<class QuireSelf>(::quire::detail::TypeTag<QuireSelf>) {                    \
      return ::quire::detail::fields_of_entry<decltype(QuireSelf::value)>();             \
    };                                                                                   \
  }                                                                                      \
  QUIRE_DETAIL_REGISTER_AS(name, name);

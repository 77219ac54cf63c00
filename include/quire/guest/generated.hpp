// What the headers that `quire manifest` writes are made of. Nothing here is for use by hand.
#pragma once

#include <cstddef>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "quire/guest/types.hpp"

namespace quire::detail {

template <class... Entries>
constexpr auto generated_fields(const Entries&... entries) {
  return member_list(Trusted{}, entries...);
}

}  // namespace quire::detail

// Unlike in QUIRE_COMPONENT, a field may be named apart from its member, and there may be any number of them.
#define QUIRE_DETAIL_GENERATED(Type, name, fields, ...)                                \
  QUIRE_DETAIL_ATTRIBUTES(Type, true, name, ::quire::detail::Generated{}, __VA_ARGS__) \
  QUIRE_DETAIL_ALLOW_OFFSETOF                                                          \
  [[maybe_unused]] constexpr auto quire_fields(::quire::detail::TypeTag<Type>) {       \
    return []<class Quire_Self>(::quire::detail::TypeTag<Quire_Self>) {                \
      return ::quire::detail::generated_fields fields;                                 \
    };                                                                                 \
  }                                                                                    \
  QUIRE_DETAIL_RESTORE_WARNINGS                                                        \
  QUIRE_DETAIL_REGISTER(Type)

#define QUIRE_DETAIL_FIELD(name, member) \
  ::quire::detail::member_entry<decltype(Quire_Self::member)>(name, offsetof(Quire_Self, member), 1)

// Each of the members is a QUIRE_DETAIL_ENUM_MEMBER.
#define QUIRE_DETAIL_GENERATED_ENUM(Type, name, ...)                                 \
  [[maybe_unused]] constexpr auto quire_enum(::quire::detail::TypeTag<Type>) {       \
    return ::quire::detail::describe_enum(name, {__VA_ARGS__});                      \
  }                                                                                  \
  [[maybe_unused]] static const bool QUIRE_DETAIL_JOIN(quire_shared_, __COUNTER__) = \
      ::quire::detail::share_generated_enum(name, ::quire::detail::enum_members_of<Type>)

#define QUIRE_DETAIL_ENUM_MEMBER(name, number) \
  ::quire::EnumMember { name, number }

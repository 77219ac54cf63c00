// What the headers that `quire manifest` writes are made of. Nothing here is for use by hand.
#pragma once

#include <cstddef>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "quire/guest/types.hpp"

namespace quire::detail {

template <class... Fields>
consteval std::array<Field, sizeof...(Fields)> generated_fields(const Fields&... fields) {
  return {fields...};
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
  ::quire::Field { name, offsetof(Quire_Self, member), ::quire::detail::field_type<decltype(Quire_Self::member)>() }

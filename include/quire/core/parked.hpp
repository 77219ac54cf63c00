#pragma once

#include <array>
#include <string>
#include <string_view>
#include <type_traits>

#include "quire/core/component.hpp"
#include "quire/core/detail/compiler.hpp"

namespace quire {

/// A component that World::park or a rule has set aside. It is ordinary data, to be read, changed or removed like any
/// other. Removing T removes it too.
///
/// If T is described as "game::body", this is described as "quire::parked(game::body)", with T's fields and attributes
/// but in no domain and not replicated. So files and snapshots treat it as they treat T.
template <class T>
struct Parked {
  QUIRE_DETAIL_NO_UNIQUE_ADDRESS T value;
};

namespace detail {

[[nodiscard]] std::string parked_name(std::string_view name);
/// Turns the traits of a component into those of its parked form.
void park_traits(Traits& traits);

template <Described T>
auto quire_description(TypeTag<Parked<T>> /*tag*/) {
  auto description = quire_description(TypeTag<T>{});
  static const std::string name = description.named ? parked_name(description.name) : std::string();
  description.name = name;
  park_traits(description.traits);
  return description;
}

template <Described T>
constexpr auto quire_fields(TypeTag<Parked<T>> /*tag*/) {
  return [](auto /*self*/) {
    if constexpr (HasCodec<T>) {
      return member_list(Trusted{}, member_entry<T>("value", 0, alignof(T)));
    } else {
      return members_of<T>;
    }
  };
}

// The members are T's, and were checked there.
template <Described T>
QUIRE_DETAIL_PER_MODULE inline constexpr auto fields_of<Parked<T>> = [] {
  // First, so that a T which holds itself is compiled before its fields are asked for.
  [[maybe_unused]] const TypeInfo* type = &FieldType<T>::info;
  if constexpr (HasCodec<T>) {
    return std::array{Field{"value", 0, type}};
  } else {
    return fields_of<T>;
  }
}();

}  // namespace detail
}  // namespace quire

// How a cluster reads and writes positions, whatever their type.
#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <tuple>
#include <type_traits>

#include "quire/core/component.hpp"
#include "quire/core/detail/index_key.hpp"

namespace quire::detail::clustering {

struct PositionType {
  ComponentId component{};
  std::size_t dimensions = 0;
  /// The relative error of rounding a double to one of its numbers.
  double epsilon = 0;
  bool is_integral = false;
  Coordinates (*read)(const void* value) = nullptr;
  void (*write)(void* value, const Coordinates& at) = nullptr;
};

/// References to the numbers that coordinates_of reads.
template <class K>
auto numbers_of(K& key) noexcept {
  if constexpr (requires { key.x, key.y, key.z; }) {
    return std::tie(key.x, key.y, key.z);
  } else if constexpr (requires { key.x, key.y; }) {
    return std::tie(key.x, key.y);
  } else if constexpr (requires { key.x, key.z; }) {
    return std::tie(key.x, key.z);
  } else if constexpr (requires { key.value; }) {
    return numbers_of(key.value);
  } else if constexpr (std::extent_v<K> == 3 || requires { requires std::tuple_size<K>::value == 3; } ||
                       (std::is_aggregate_v<K> && requires { K{AnyMember{}, AnyMember{}, AnyMember{}}; })) {
    auto& [x, y, z] = key;
    return std::tie(x, y, z);
  } else {
    auto& [x, y] = key;
    return std::tie(x, y);
  }
}

template <class... Numbers>
void describe_numbers(PositionType& type, TypeTag<std::tuple<Numbers&...>> /*numbers*/) {
  type.dimensions = sizeof...(Numbers);
  type.epsilon = (std::max)(
      {std::numeric_limits<double>::epsilon(), static_cast<double>(std::numeric_limits<Numbers>::epsilon())...});
  type.is_integral = (std::is_integral_v<Numbers> || ...);
}

template <class T, auto Member>
PositionType position_type() {
  using Key = KeyIn<Member, T>;
  PositionType type{ComponentId::of<T>()};
  describe_numbers(type, TypeTag<decltype(numbers_of(std::declval<Key&>()))>{});
  type.read = [](const void* value) { return coordinates_of(key_in<Member>(*static_cast<const T*>(value))); };
  type.write = [](void* value, const Coordinates& at) {
    std::size_t axis = 0;
    std::apply([&]<class... Numbers>(Numbers&... numbers) { ((numbers = static_cast<Numbers>(at[axis++])), ...); },
               numbers_of(const_cast<Key&>(key_in<Member>(*static_cast<T*>(value)))));
  };
  return type;
}

}  // namespace quire::detail::clustering

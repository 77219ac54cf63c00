// Erases the types of a function that the host offers to scripts.
#pragma once

#include <array>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>

#include "quire/core/detail/function.hpp"
#include "quire/core/error.hpp"
#include "quire/core/type_of.hpp"
#include "quire/schedule/detail/system_function.hpp"

namespace quire::detail {

/// A live value of a field type.
struct TypedAddress {
  const TypeInfo* type = nullptr;
  void* value = nullptr;
};

template <class T>
TypedAddress typed_address(T& value) {
  return {&type_of<T>(), std::addressof(value)};
}

/// Text of any kind crosses to a script as a std::string.
template <class T>
using Crossing = std::conditional_t<std::is_convertible_v<T, std::string_view>, std::string, std::remove_cvref_t<T>>;

/// The script's side of one call.
struct HostCall {
  FunctionRef<void(std::span<const TypedAddress>)> read_arguments;
  FunctionRef<void(TypedAddress)> give_result;
};

using HostFunction = Function<Result<void>(const HostCall&)>;

template <class T>
Result<void> give_result(const HostCall& call, T result) {
  Crossing<T> value(std::move(result));
  call.give_result(typed_address(value));
  return {};
}

template <class T>
Result<void> give_result(const HostCall& call, Result<T> result) {
  if constexpr (std::is_void_v<T>) {
    return result;
  } else {
    return result ? give_result(call, *std::move(result)) : result.error();
  }
}

template <class F, class... Ps>
HostFunction erase_host_function(F function, TypeList<Ps...> /*parameters*/) {
  return [function = std::move(function)](const HostCall& call) mutable -> Result<void> {
    const auto run = [&](Crossing<Ps>&... arguments) -> Result<void> {
      call.read_arguments(std::array<TypedAddress, sizeof...(Ps)>{typed_address(arguments)...});
      if constexpr (std::is_void_v<decltype(function(std::move(arguments)...))>) {
        function(std::move(arguments)...);
        return {};
      } else {
        return give_result(call, function(std::move(arguments)...));
      }
    };
    std::tuple<Crossing<Ps>...> arguments;
    return std::apply(run, arguments);
  };
}

}  // namespace quire::detail

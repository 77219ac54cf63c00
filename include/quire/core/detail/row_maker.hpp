// Builds the rows of a spawn_batch from a user's function.
#pragma once

#include <cstddef>
#include <new>
#include <tuple>
#include <type_traits>
#include <utility>

#include "quire/core/component_value.hpp"
#include "quire/core/detail/function.hpp"

namespace quire::detail {

/// Constructs `count` rows, the batch's `first` and on, in the bundle's `columns`. It keeps `made` at the number of
/// values that exist, counted row by row, so that the caller can destroy them after an exception.
using MakeRows = FunctionRef<void(std::size_t first, std::size_t count, void* const* columns, std::size_t& made)>;

template <class F>
concept ComputesOneRow =
    std::is_invocable_v<F&, std::size_t> && std::is_class_v<std::remove_cvref_t<std::invoke_result_t<F&, std::size_t>>>;

template <class... Args>
concept ComputesRows = sizeof...(Args) == 1 && (ComputesOneRow<Args> && ...);

template <class Row>
struct AsTuple {
  using Type = std::tuple<Row>;
};
template <class... Ts>
struct AsTuple<std::tuple<Ts...>> {
  using Type = std::tuple<std::remove_cvref_t<Ts>...>;
};

template <class F, class Row = typename AsTuple<std::remove_cvref_t<std::invoke_result_t<F&, std::size_t>>>::Type>
struct RowMaker;

template <class F, class... Ts>
struct RowMaker<F, std::tuple<Ts...>> {
  F& compute;

  [[nodiscard]] static const Bundle& bundle() { return bundle_of<Ts...>(); }

  void operator()(std::size_t first, std::size_t count, void* const* columns, std::size_t& made) const {
    for (std::size_t row = 0; row < count; ++row) {
      std::tuple<Ts...> values(compute(first + row));
      [[maybe_unused]] std::size_t column = 0;
      ((place(columns[column++], row, std::get<Ts>(values)), ++made), ...);
    }
  }

  template <class T>
  static void place([[maybe_unused]] void* column, [[maybe_unused]] std::size_t row, [[maybe_unused]] T& value) {
    if constexpr (!is_tag<T>) ::new (static_cast<void*>(static_cast<T*>(column) + row)) T(std::move(value));
  }
};

}  // namespace quire::detail

// A loop by columns gives the script a batch of rows at a time. A column stands for one value or field of each, and
// like a reference it holds no address. Arithmetic on columns gives computed ones, which own their numbers.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>

#include "lua/sandbox/sandbox.hpp"

namespace quire::detail::scripting {

/// Few enough for the columns of a formula to stay in the cache, and enough to hide the cost of Lua's calls.
inline constexpr std::size_t batch_rows = 1024;

union ColumnNumber {
  lua_Integer whole;
  lua_Number real;
};

/// Up to batch_rows integers, or as many floats.
struct ColumnNumbers {
  std::span<ColumnNumber> items;
  bool are_whole = false;
};

/// One side of an operator or an assignment: a column of numbers, a list of them, or one number for every row.
class Operand {
 public:
  Operand(lua_State* state, int index);
  Operand(const Operand&) = delete;
  Operand& operator=(const Operand&) = delete;

  /// Empty for a single number.
  [[nodiscard]] std::optional<std::size_t> size() const noexcept;
  /// Repeats a single number. An error if a column or a list has another size.
  void fit(lua_State* state, std::size_t size);
  void make_real() noexcept;
  /// Returns the place of the first number that is not whole, and then changes nothing.
  [[nodiscard]] std::optional<std::size_t> make_whole() noexcept;

  /// They may be those of a computed column, and so are only to be read.
  ColumnNumbers numbers;

 private:
  void read_list(lua_State* state, int index);

  bool is_single_ = false;
  std::array<ColumnNumber, batch_rows> own_;
};

// column_math.cpp

/// Pushes a computed column, for the caller to fill.
std::span<ColumnNumber> push_computed(lua_State* state, std::size_t size, bool whole);
/// Empty if the Lua value is no computed column.
[[nodiscard]] std::optional<ColumnNumbers> computed_numbers(lua_State* state, int index);
inline void push_number(lua_State* state, const ColumnNumbers& numbers, std::size_t place) {
  const ColumnNumber& number = numbers.items[place];
  numbers.are_whole ? lua_pushinteger(state, number.whole) : lua_pushnumber(state, number.real);
}
/// __index for the column of numbers at index 1, if the key is a name.
int get_column_method(lua_State* state);
/// Pushes a plain list of the numbers of the column at index 1.
int copy_numbers(lua_State* state);
/// Sets the operators in the metatable on top of the stack.
void add_column_operators(lua_State* state);
void open_computed_columns(lua_State* state);

// columns.cpp

void open_columns(lua_State* state);
/// What a generic for calls. It returns the ids, and a column for each value that the query passes.
int next_batch(lua_State* state);
/// Copies the numbers of a batch's column into `room`. Empty if the Lua value is no such column.
[[nodiscard]] std::optional<ColumnNumbers> gather_column(lua_State* state, int index, std::span<ColumnNumber> room);
/// column:set(values).
int set_column(lua_State* state);

}  // namespace quire::detail::scripting

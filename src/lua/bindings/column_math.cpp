// Computed columns, and arithmetic on whole columns. For each row it gives what Lua gives for two numbers.
#include <algorithm>
#include <cmath>
#include <new>

#include "lua/bindings/columns.hpp"

namespace quire::detail::scripting {
namespace {

constexpr const char* computed_metatable = "quire.numbers";

/// Its numbers follow it in the same userdata.
struct ComputedColumn {
  [[nodiscard]] ColumnNumbers numbers() { return {{reinterpret_cast<ColumnNumber*>(this + 1), size}, whole}; }

  alignas(ColumnNumber) std::size_t size;
  bool whole;
};

/// For a metamethod, which scripts can reach only through a computed column.
ColumnNumbers own_numbers(lua_State* state) {
  return static_cast<ComputedColumn*>(lua_touserdata(state, 1))->numbers();
}

bool is_whole_number(lua_Number number) noexcept {
  return number >= -0x1p63 && number < 0x1p63 && std::floor(number) == number;
}

/// For where Lua would keep an integer as it is, but a column has only floats.
void check_fits_float(lua_State* state, lua_Integer whole) {
  const auto real = static_cast<lua_Number>(whole);
  if (!is_whole_number(real) || static_cast<lua_Integer>(real) != whole)
    raise(state, "the integer ", whole, " would be rounded in a column that has floats too. Give it only integers");
}

void check_fit_floats(lua_State* state, const ColumnNumbers& numbers) {
  if (!numbers.are_whole) return;
  for (const ColumnNumber& number : numbers.items) check_fits_float(state, number.whole);
}

// Lua's integers wrap.
lua_Unsigned bits_of(lua_Integer number) noexcept { return static_cast<lua_Unsigned>(number); }
lua_Integer wrapped(lua_Unsigned bits) noexcept { return static_cast<lua_Integer>(bits); }

// An operation has `real`, and `whole` too if integers give integers.
struct ColumnSum {
  static lua_Integer whole(lua_Integer a, lua_Integer b) { return wrapped(bits_of(a) + bits_of(b)); }
  static lua_Number real(lua_Number a, lua_Number b) { return a + b; }
};
struct ColumnDifference {
  static lua_Integer whole(lua_Integer a, lua_Integer b) { return wrapped(bits_of(a) - bits_of(b)); }
  static lua_Number real(lua_Number a, lua_Number b) { return a - b; }
};
struct ColumnProduct {
  static lua_Integer whole(lua_Integer a, lua_Integer b) { return wrapped(bits_of(a) * bits_of(b)); }
  static lua_Number real(lua_Number a, lua_Number b) { return a * b; }
};
struct ColumnQuotient {
  static lua_Number real(lua_Number a, lua_Number b) { return a / b; }
};
struct ColumnPower {
  static constexpr bool is_slow = true;
  static lua_Number real(lua_Number a, lua_Number b) { return b == 2 ? a * a : std::pow(a, b); }
};
struct ColumnFloorQuotient {
  static constexpr bool is_slow = true;
  static constexpr const char* by_zero = "attempt to perform 'n//0'";
  static lua_Integer whole(lua_Integer a, lua_Integer b) {
    if (b == -1) return wrapped(0 - bits_of(a));
    return (a / b) - ((a ^ b) < 0 && a % b != 0 ? 1 : 0);
  }
  static lua_Number real(lua_Number a, lua_Number b) { return std::floor(a / b); }
};
struct ColumnRemainder {
  static constexpr bool is_slow = true;
  static constexpr const char* by_zero = "attempt to perform 'n%0'";
  static lua_Integer whole(lua_Integer a, lua_Integer b) {
    const lua_Integer rest = b == -1 ? 0 : a % b;
    return rest != 0 && (rest ^ b) < 0 ? rest + b : rest;
  }
  static lua_Number real(lua_Number a, lua_Number b) {
    const lua_Number rest = std::fmod(a, b);
    return (rest > 0 && b < 0) || (rest < 0 && b > 0) ? rest + b : rest;
  }
};
struct ColumnMinimum {
  static constexpr bool picks = true;
  static lua_Integer whole(lua_Integer a, lua_Integer b) { return std::min(a, b); }
  static lua_Number real(lua_Number a, lua_Number b) { return std::min(a, b); }
};
struct ColumnMaximum {
  static constexpr bool picks = true;
  static lua_Integer whole(lua_Integer a, lua_Integer b) { return std::max(a, b); }
  static lua_Number real(lua_Number a, lua_Number b) { return std::max(a, b); }
};
struct ColumnNegation {
  static lua_Integer whole(lua_Integer a) { return wrapped(0 - bits_of(a)); }
  static lua_Number real(lua_Number a) { return -a; }
};
struct ColumnMagnitude {
  static lua_Integer whole(lua_Integer a) { return a < 0 ? ColumnNegation::whole(a) : a; }
  static lua_Number real(lua_Number a) { return std::abs(a); }
};
struct ColumnRoot {
  static lua_Number real(lua_Number a) { return std::sqrt(a); }
};
struct ColumnFloor {
  static lua_Integer whole(lua_Integer a) { return a; }
  static lua_Number real(lua_Number a) { return std::floor(a); }
};

std::size_t size_of_column(lua_State* state, std::optional<std::size_t> size) {
  if (!size) luaL_typeerror(state, 1, "column");
  return *size;
}

template <class Operation>
int combine_columns(lua_State* state) {
  Operand left(state, 1);
  Operand right(state, 2);
  const std::size_t size = size_of_column(state, left.size() ? left.size() : right.size());
  left.fit(state, size);
  right.fit(state, size);
  if constexpr (requires { Operation::is_slow; }) charge(state, 2 * size);
  if constexpr (requires { Operation::whole; }) {
    if (left.numbers.are_whole && right.numbers.are_whole) {
      const std::span<const ColumnNumber> a = left.numbers.items;
      const std::span<const ColumnNumber> b = right.numbers.items;
      if constexpr (requires { Operation::by_zero; }) {
        if (std::ranges::count(b, 0, &ColumnNumber::whole) != 0) raise_text(state, Operation::by_zero);
      }
      const std::span<ColumnNumber> out = push_computed(state, size, true);
      for (std::size_t row = 0; row < size; ++row) out[row].whole = Operation::whole(a[row].whole, b[row].whole);
      return 1;
    }
  }
  if constexpr (requires { Operation::picks; }) {
    for (const Operand* side : {&left, &right}) check_fit_floats(state, side->numbers);
  }
  left.make_real();
  right.make_real();
  const std::span<const ColumnNumber> a = left.numbers.items;
  const std::span<const ColumnNumber> b = right.numbers.items;
  const std::span<ColumnNumber> out = push_computed(state, size, false);
  for (std::size_t row = 0; row < size; ++row) out[row].real = Operation::real(a[row].real, b[row].real);
  return 1;
}

template <class Operation>
int map_column(lua_State* state) {
  Operand given(state, 1);
  const std::size_t size = size_of_column(state, given.size());
  if constexpr (requires { Operation::whole; }) {
    if (given.numbers.are_whole) {
      const std::span<ColumnNumber> out = push_computed(state, size, true);
      for (std::size_t row = 0; row < size; ++row) out[row].whole = Operation::whole(given.numbers.items[row].whole);
      return 1;
    }
  }
  given.make_real();
  const std::span<ColumnNumber> out = push_computed(state, size, false);
  for (std::size_t row = 0; row < size; ++row) out[row].real = Operation::real(given.numbers.items[row].real);
  return 1;
}

int sum_column(lua_State* state) {
  const Operand given(state, 1);
  charge(state, size_of_column(state, given.size()) / 2);
  lua_Integer whole = 0;
  lua_Number real = 0;
  for (const ColumnNumber& number : given.numbers.items) {
    if (given.numbers.are_whole) {
      whole = ColumnSum::whole(whole, number.whole);
    } else {
      real += number.real;
    }
  }
  given.numbers.are_whole ? lua_pushinteger(state, whole) : lua_pushnumber(state, real);
  return 1;
}

int get_computed(lua_State* state) {
  if (lua_type(state, 2) == LUA_TSTRING) return get_column_method(state);
  const ColumnNumbers numbers = own_numbers(state);
  const lua_Unsigned place = bits_of(luaL_checkinteger(state, 2)) - 1;
  if (place >= numbers.items.size()) return 0;
  push_number(state, numbers, place);
  return 1;
}

int set_computed(lua_State* state) {
  raise(state, "this column is not in the world, so it is only read. For a list to change, take a world:copy of it");
}

int length_of_computed(lua_State* state) {
  lua_pushinteger(state, static_cast<lua_Integer>(own_numbers(state).items.size()));
  return 1;
}

}  // namespace

Operand::Operand(lua_State* state, int index) {
  if (lua_type(state, index) == LUA_TNUMBER) {
    is_single_ = true;
    numbers = {std::span(own_).first(1), lua_isinteger(state, index) != 0};
    own_[0] = numbers.are_whole ? ColumnNumber{.whole = lua_tointeger(state, index)}
                                : ColumnNumber{.real = lua_tonumber(state, index)};
  } else if (lua_istable(state, index)) {
    read_list(state, index);
  } else if (const std::optional<ColumnNumbers> computed = computed_numbers(state, index)) {
    numbers = *computed;
  } else if (const std::optional<ColumnNumbers> gathered = gather_column(state, index, own_)) {
    numbers = *gathered;
  } else {
    raise(state, "a column goes with a column, a list of numbers or a number, not with ", luaL_typename(state, index));
  }
}

void Operand::read_list(lua_State* state, int index) {
  const std::size_t size = lua_rawlen(state, index);
  if (size > batch_rows) raise(state, "a column has at most ", batch_rows, " rows, and this list has ", size);
  charge(state, size);
  bool whole = true;
  for (std::size_t place = 0; place < size; ++place, lua_pop(state, 1)) {
    if (lua_rawgeti(state, index, static_cast<lua_Integer>(place) + 1) != LUA_TNUMBER)
      raise(state, "item ", place + 1, " of a list for a column is ", luaL_typename(state, -1), ", not a number");
    if (whole && lua_isinteger(state, -1) == 0) {
      numbers = {std::span(own_).first(place), std::exchange(whole, false)};
      check_fit_floats(state, numbers);
      make_real();
    } else if (!whole && lua_isinteger(state, -1) != 0) {
      check_fits_float(state, lua_tointeger(state, -1));
    }
    own_[place] =
        whole ? ColumnNumber{.whole = lua_tointeger(state, -1)} : ColumnNumber{.real = lua_tonumber(state, -1)};
  }
  numbers = {std::span(own_).first(size), whole};
}

std::optional<std::size_t> Operand::size() const noexcept {
  return is_single_ ? std::nullopt : std::optional(numbers.items.size());
}

void Operand::fit(lua_State* state, std::size_t size) {
  if (is_single_) {
    numbers.items = std::span(own_).first(size);
    std::ranges::fill(numbers.items, ColumnNumber(own_[0]));
  } else if (numbers.items.size() != size) {
    raise(state, "a column of ", size, " rows does not go with ", numbers.items.size(), " numbers");
  }
}

void Operand::make_real() noexcept {
  if (!numbers.are_whole) return;
  const std::span<const ColumnNumber> from = numbers.items;
  for (std::size_t row = 0; row < from.size(); ++row) own_[row].real = static_cast<lua_Number>(from[row].whole);
  numbers = {std::span(own_).first(from.size()), false};
}

std::optional<std::size_t> Operand::make_whole() noexcept {
  if (numbers.are_whole) return std::nullopt;
  const std::span<const ColumnNumber> from = numbers.items;
  const auto broken = std::ranges::find_if_not(from, is_whole_number, &ColumnNumber::real);
  if (broken != from.end()) return static_cast<std::size_t>(broken - from.begin());
  for (std::size_t row = 0; row < from.size(); ++row) own_[row].whole = static_cast<lua_Integer>(from[row].real);
  numbers = {std::span(own_).first(from.size()), true};
  return std::nullopt;
}

// The allocation is charged by its size, and that pays for filling it too.
std::span<ColumnNumber> push_computed(lua_State* state, std::size_t size, bool whole) {
  charge(state, 16);
  void* memory = lua_newuserdatauv(state, sizeof(ComputedColumn) + (size * sizeof(ColumnNumber)), 0);
  luaL_setmetatable(state, computed_metatable);
  return (::new (memory) ComputedColumn{size, whole})->numbers().items;
}

std::optional<ColumnNumbers> computed_numbers(lua_State* state, int index) {
  auto* computed = static_cast<ComputedColumn*>(luaL_testudata(state, index, computed_metatable));
  return computed != nullptr ? std::optional(computed->numbers()) : std::nullopt;
}

int get_column_method(lua_State* state) {
  static constexpr std::array<NamedFunction, 7> methods{{{"set", guarded<set_column>},
                                                         {"min", guarded<combine_columns<ColumnMinimum>>},
                                                         {"max", guarded<combine_columns<ColumnMaximum>>},
                                                         {"abs", guarded<map_column<ColumnMagnitude>>},
                                                         {"sqrt", guarded<map_column<ColumnRoot>>},
                                                         {"floor", guarded<map_column<ColumnFloor>>},
                                                         {"sum", guarded<sum_column>}}};
  const std::string_view wanted = string_at(state, 2);
  for (const auto& [name, function] : methods) {
    if (wanted != name) continue;
    lua_pushcfunction(state, function);
    return 1;
  }
  raise(state, "a column of numbers has set, min, max, abs, sqrt, floor and sum, and no ", in_quotes(wanted));
}

int copy_numbers(lua_State* state) {
  const Operand given(state, 1);
  const std::size_t size = given.numbers.items.size();
  charge(state, size / 2);
  lua_createtable(state, static_cast<int>(size), 0);
  for (std::size_t place = 0; place < size; ++place) {
    push_number(state, given.numbers, place);
    ::lua_rawseti(state, -2, static_cast<lua_Integer>(place) + 1);  // the list has the room, so this cannot fail
  }
  return 1;
}

void add_column_operators(lua_State* state) {
  set_functions(state, {{"__add", guarded<combine_columns<ColumnSum>>},
                        {"__sub", guarded<combine_columns<ColumnDifference>>},
                        {"__mul", guarded<combine_columns<ColumnProduct>>},
                        {"__div", guarded<combine_columns<ColumnQuotient>>},
                        {"__idiv", guarded<combine_columns<ColumnFloorQuotient>>},
                        {"__mod", guarded<combine_columns<ColumnRemainder>>},
                        {"__pow", guarded<combine_columns<ColumnPower>>},
                        {"__unm", guarded<map_column<ColumnNegation>>}});
}

void open_computed_columns(lua_State* state) {
  push_new_metatable(state, computed_metatable,
                     {{"__index", guarded<get_computed>},
                      {"__newindex", guarded<set_computed>},
                      {"__len", guarded<length_of_computed>},
                      {"__copy", guarded<copy_numbers>}});
  add_column_operators(state);
  lua_pop(state, 1);
}

}  // namespace quire::detail::scripting

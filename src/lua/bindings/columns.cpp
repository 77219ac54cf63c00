// The columns of a batch, which read and write the world.
#include "lua/bindings/columns.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <new>
#include <utility>

#include "core/access/blocks.hpp"
#include "core/types/numbers.hpp"
#include "lua/bindings/arguments.hpp"

namespace quire::detail::scripting {
namespace {

constexpr const char* column_metatable = "quire.column";

/// The one user value of a column. At first it is the batch's table of the fields' columns that the script has been
/// given, through which an assignment finds the one that it replaces. That one then has a computed column here.
constexpr int column_value = 1;

struct BatchColumn {
  /// With no entity.
  Reference reference;
  /// Among the loop's columns.
  std::size_t number = 0;
  std::size_t batch_start = 0;
  const TypeInfo* type = nullptr;
  std::size_t offset = 0;
  /// An assignment has replaced its field, and so it stands for the numbers that were there.
  bool is_replaced = false;
};

bool holds_numbers(const TypeInfo& type) {
  const bool is_integer = type.kind == TypeKind::signed_integer || type.kind == TypeKind::unsigned_integer;
  return type.kind == TypeKind::floating || (is_integer && type.enum_members().empty());
}

/// Calls `visit` with a zero of the C++ type of such numbers.
template <class F>
void visit_number_type(const TypeInfo& type, F&& visit) {
  if (type.kind == TypeKind::floating) return type.size == 4 ? visit(float{}) : visit(double{});
  const bool is_signed = type.kind == TypeKind::signed_integer;
  if (type.size == 1) return is_signed ? visit(std::int8_t{}) : visit(std::uint8_t{});
  if (type.size == 2) return is_signed ? visit(std::int16_t{}) : visit(std::uint16_t{});
  if (type.size == 4) return is_signed ? visit(std::int32_t{}) : visit(std::uint32_t{});
  visit(std::int64_t{});  // an unsigned one wraps
}

void look_through(BatchColumn& column) {
  for (; column.type->transparent; column.type = column.type->fields[0].type)
    column.offset += column.type->fields[0].offset;
}

/// The names on the way to a column, for messages.
class ColumnPath {
 public:
  explicit ColumnPath(const Reference& reference) : depth_(reference.depth) {
    steps_[0].name = reference.component.name();
    const TypeInfo* type = &reference.component.type();
    for (std::size_t level = 0; level < depth_; ++level) {
      while (type->transparent) type = type->fields[0].type;
      steps_[level + 1] = steps_[level].member(*type, reference.path[level]);
      type = type->kind == TypeKind::array ? type->element : type->fields[reference.path[level]].type;
    }
  }
  ColumnPath(const ColumnPath&) = delete;
  ColumnPath& operator=(const ColumnPath&) = delete;

  [[nodiscard]] const ValuePath& get() const { return steps_[depth_]; }

 private:
  std::array<ValuePath, Reference::deepest + 1> steps_;
  std::size_t depth_;
};

std::string name_of(const BatchColumn& column) { return ColumnPath(column.reference).get().spelled(); }

/// An error once the column's batch has ended.
const OpenLoop& loop_of(lua_State* state, const BatchColumn& column) {
  const OpenLoop* loop = script_of(state).rows.find(column.reference.loop);
  if (loop == nullptr || loop->batch_start() != column.batch_start) {
    raise(state, "a column of ", column.reference.component.name(),
          " was used after its loop went on or ended. Keep a world:copy of it");
  }
  return *loop;
}

const OpenLoop& loop_to_write(lua_State* state, const BatchColumn& column) {
  const OpenLoop& loop = loop_of(state, column);
  if (column.is_replaced) raise_replaced(state, name_of(column));
  if (loop.columns[column.number].joined) raise_shared(state, column.reference.component);
  if (!loop.columns[column.number].writable) check_use(state, column.reference.component, Use::write);
  return loop;
}

std::byte* first_value(const OpenLoop& loop, const BatchColumn& column, const BatchPart& part) {
  return static_cast<std::byte*>(part.run.column(column.number)) + (part.first * loop.columns[column.number].size) +
         column.offset;
}

void note_rows_written(const OpenLoop& loop, const BatchColumn& column, const BatchPart& part) {
  note_written(*loop.context().core, part.run.ids()[part.first], part.count, *column.reference.component.component(),
               loop.context().own_version);
}

void charge_pass(lua_State* state, const OpenLoop& loop) {
  charge(state, 8 + loop.batch().size() + (loop.batch_size() / 4));
}

void check_numbers(lua_State* state, const BatchColumn& column) {
  if (holds_numbers(*column.type)) return;
  raise(state, "the column ", name_of(column),
        " does not hold plain numbers. Take one of its fields, or go row by row with column[i]");
}

ColumnNumbers gather_numbers(lua_State* state, const BatchColumn& column, std::span<ColumnNumber> room) {
  const OpenLoop& loop = loop_of(state, column);
  check_numbers(state, column);
  charge_pass(state, loop);
  const std::size_t stride = loop.columns[column.number].size;
  visit_number_type(*column.type, [&]<class T>(T /*zero*/) {
    for (const BatchPart& part : loop.batch()) {
      const std::byte* value = first_value(loop, column, part);
      for (ColumnNumber& number : room.subspan(part.before, part.count)) {
        if constexpr (std::is_floating_point_v<T>) {
          number.real = load_as<T>(value);
        } else {
          number.whole = load_as<T>(value);  // NOLINT(bugprone-signed-char-misuse): it is a number
        }
        value += stride;
      }
    }
  });
  return {room.first(loop.batch_size()), column.type->kind != TypeKind::floating};
}

template <class T>
bool fits_field(const ColumnNumber& number) {
  if constexpr (std::is_floating_point_v<T>) {
    return !(std::abs(number.real) > std::numeric_limits<T>::max()) || std::isinf(number.real);
  } else {
    return std::in_range<T>(number.whole);
  }
}

/// Makes the operand one of numbers that all fit the column, or else is an error.
void fit_to_column(lua_State* state, const BatchColumn& column, Operand& given) {
  const OpenLoop& loop = loop_to_write(state, column);
  check_numbers(state, column);
  given.fit(state, loop.batch_size());
  charge_pass(state, loop);
  std::optional<std::size_t> misfit;
  column.type->kind == TypeKind::floating ? given.make_real() : void(misfit = given.make_whole());
  const std::span<const ColumnNumber> numbers = given.numbers.items;
  visit_number_type(*column.type, [&]<class T>(T /*zero*/) {
    if (misfit) return;
    const auto found = std::ranges::find_if_not(numbers, [](const ColumnNumber& one) { return fits_field<T>(one); });
    if (found != numbers.end()) misfit = static_cast<std::size_t>(found - numbers.begin());
  });
  if (!misfit) return;
  // Reading that one number raises the error that a row would.
  push_number(state, given.numbers, *misfit);
  ColumnNumber unused{};
  read_value(state, lua_gettop(state), live_value(*column.type, &unused), ColumnPath(column.reference).get());
}

void scatter_numbers(const OpenLoop& loop, const BatchColumn& column, const ColumnNumbers& numbers) {
  const std::size_t stride = loop.columns[column.number].size;
  visit_number_type(*column.type, [&]<class T>(T stored) {
    for (const BatchPart& part : loop.batch()) {
      std::byte* value = first_value(loop, column, part);
      for (const ColumnNumber& number : numbers.items.subspan(part.before, part.count)) {
        if constexpr (std::is_floating_point_v<T>) {
          stored = static_cast<T>(number.real);
        } else {
          stored = static_cast<T>(number.whole);
        }
        std::memcpy(value, &stored, sizeof stored);
        value += stride;
      }
      note_rows_written(loop, column, part);
    }
  });
}

/// `fields` is the index of the batch's table.
void push_column(lua_State* state, const BatchColumn& column, int fields) {
  ::new (lua_newuserdatauv(state, sizeof(BatchColumn), 1)) BatchColumn(column);
  luaL_setmetatable(state, column_metatable);
  lua_pushvalue(state, fields);
  lua_setiuservalue(state, -2, column_value);
}

/// For a metamethod, which scripts can reach only through a column.
BatchColumn& own_column(lua_State* state) { return *static_cast<BatchColumn*>(lua_touserdata(state, 1)); }

/// The field of the column at index 1 that the key at index 2 names.
BatchColumn field_of_column(lua_State* state) {
  const BatchColumn& owner = own_column(state);
  loop_of(state, owner);
  const TypeInfo& type = *owner.type;
  charge(state, 4 + (type.fields.size() / 4));
  if ((type.kind != TypeKind::structure && type.kind != TypeKind::array) || owner.reference.depth == Reference::deepest)
    raise(state, "the column ", name_of(owner), " has no columns of fields. Go row by row with column[i]");
  const std::size_t member = *find_member(state, 2, {&type, nullptr}, ColumnPath(owner.reference).get());
  BatchColumn field = owner;
  field.reference = owner.reference.member(member);
  field.type = type.kind == TypeKind::array ? type.element : type.fields[member].type;
  field.offset += type.kind == TypeKind::array ? member * type.element->size : type.fields[member].offset;
  look_through(field);
  return field;
}

/// A structure has the offset of its first field, so the depth counts too.
lua_Integer key_of_field(const BatchColumn& field) {
  const std::size_t place = (field.offset * RowHandle::columns) + field.number;
  const std::size_t key = (place * (Reference::deepest + 1)) + field.reference.depth;
  return static_cast<lua_Integer>(key);
}

int get_field_column(lua_State* state) {
  const BatchColumn field = field_of_column(state);
  if (field.type->empty) return return_boolean(state, true);
  lua_getiuservalue(state, 1, column_value);
  const int fields = lua_gettop(state);
  if (lua_rawgeti(state, fields, key_of_field(field)) != LUA_TNIL) return 1;
  push_column(state, field, fields);
  lua_pushvalue(state, -1);
  lua_rawseti(state, fields, key_of_field(field));
  return 1;
}

// A column that was taken earlier goes on meaning the old numbers, so that `p.x, p.y = p.y, p.x` swaps.
int set_field_column(lua_State* state) {
  const BatchColumn field = field_of_column(state);
  Operand given(state, 3);
  fit_to_column(state, field, given);
  const OpenLoop& loop = loop_of(state, field);
  lua_getiuservalue(state, 1, column_value);
  const int fields = lua_gettop(state);
  if (lua_rawgeti(state, fields, key_of_field(field)) != LUA_TNIL && lua_rawequal(state, 3, -1) == 0) {
    gather_numbers(state, field, push_computed(state, loop.batch_size(), given.numbers.are_whole));
    lua_pushnil(state);
    lua_rawseti(state, fields, key_of_field(field));
    lua_setiuservalue(state, -2, column_value);
    static_cast<BatchColumn*>(lua_touserdata(state, -1))->is_replaced = true;
  }
  scatter_numbers(loop, field, given.numbers);
  return 0;
}

/// One row of a batch, counted from 0.
BatchPart row_of_batch(const OpenLoop& loop, std::size_t row) {
  const BatchPart& part = *std::prev(std::ranges::upper_bound(loop.batch(), row, {}, &BatchPart::before));
  return {part.run, part.first + (row - part.before), 1, row};
}

Reference reference_to_row(const OpenLoop& loop, const BatchColumn& column, std::size_t row) {
  Reference reference = column.reference;
  loop.locate(reference, loop.current.at_row(column.batch_start + row).part(column.number, 0));
  return reference;
}

/// The key at index 2, counted from 0.
std::size_t row_at_key(lua_State* state) { return static_cast<std::size_t>(luaL_checkinteger(state, 2)) - 1; }

int get_of_column(lua_State* state) {
  const BatchColumn& column = own_column(state);
  const OpenLoop& loop = loop_of(state, column);
  if (lua_type(state, 2) == LUA_TSTRING)
    return holds_numbers(*column.type) ? get_column_method(state) : get_field_column(state);
  const std::size_t row = row_at_key(state);
  if (row >= loop.batch_size()) return 0;
  if (column.is_replaced) {
    lua_getiuservalue(state, 1, column_value);
    push_number(state, Operand(state, lua_gettop(state)).numbers, row);
    return 1;
  }
  const LiveValue live{column.type, first_value(loop, column, row_of_batch(loop, row))};
  column.type->kind <= TypeKind::duration ? push_copy(state, live)
                                          : push_place(state, reference_to_row(loop, column, row), live);
  return 1;
}

int set_of_column(lua_State* state) {
  if (lua_type(state, 2) == LUA_TSTRING) return set_field_column(state);
  const BatchColumn& column = own_column(state);
  const OpenLoop& loop = loop_to_write(state, column);
  const std::size_t row = row_at_key(state);
  if (row >= loop.batch_size())
    raise(state, "the column ", name_of(column), " has ", loop.batch_size(), " rows, and so no index ",
          lua_tointeger(state, 2));
  const BatchPart part = row_of_batch(loop, row);
  const LiveValue live{column.type, first_value(loop, column, part)};
  const Reference reference = reference_to_row(loop, column, row);
  if (reference.depth == 0 && column.type->kind > TypeKind::duration) {
    assign_component(state, reference, live.value - column.offset, 3);
  } else {
    assign_place(state, reference, live, 3, ColumnPath(reference).get());
  }
  note_rows_written(loop, column, part);
  return 0;
}

int length_of_column(lua_State* state) { return return_count(state, loop_of(state, own_column(state)).batch_size()); }

int copy_column(lua_State* state) {
  const BatchColumn& column = own_column(state);
  const OpenLoop& loop = loop_of(state, column);
  if (holds_numbers(*column.type)) return copy_numbers(state);
  lua_createtable(state, static_cast<int>(loop.batch_size()), 0);
  for (std::size_t row = 0; row < loop.batch_size(); ++row) {
    push_copy(state, {column.type, first_value(loop, column, row_of_batch(loop, row))});
    lua_rawseti(state, -2, static_cast<lua_Integer>(row) + 1);
  }
  return 1;
}

}  // namespace

std::optional<ColumnNumbers> gather_column(lua_State* state, int index, std::span<ColumnNumber> room) {
  const auto* column = static_cast<const BatchColumn*>(luaL_testudata(state, index, column_metatable));
  if (column == nullptr) return std::nullopt;
  if (!column->is_replaced) return gather_numbers(state, *column, room);
  loop_of(state, *column);
  lua_getiuservalue(state, index, column_value);
  const ColumnNumbers old = Operand(state, lua_gettop(state)).numbers;  // the column keeps them alive
  lua_pop(state, 1);
  return old;
}

int set_column(lua_State* state) {
  const auto* column = static_cast<const BatchColumn*>(luaL_testudata(state, 1, column_metatable));
  if (column == nullptr) raise(state, "only a column that a loop has given can be set, as in speed:set(speed * 2)");
  Operand given(state, 2);
  fit_to_column(state, *column, given);
  scatter_numbers(loop_of(state, *column), *column, given.numbers);
  return 0;
}

int next_batch(lua_State* state) {
  const OpenLoop* loop = take_step(state, Step::batch);
  if (loop == nullptr) return 0;
  charge_pass(state, *loop);
  luaL_checkstack(state, static_cast<int>(RowHandle::columns) + 4, nullptr);
  lua_newtable(state);
  const int fields = lua_gettop(state);
  const std::span<ColumnNumber> ids = push_computed(state, loop->batch_size(), true);
  for (const BatchPart& part : loop->batch()) {
    for (std::size_t row = 0; row < part.count; ++row)
      ids[part.before + row].whole = static_cast<lua_Integer>(part.run.ids()[part.first + row].bits());
  }
  for (std::size_t number = 0; number < loop->columns.size(); ++number) {
    const ComponentId component = loop->columns[number].component;
    if (loop->batch()[0].run.column(number) == nullptr) {
      lua_pushnil(state);
    } else if (component.size() == 0) {
      lua_pushboolean(state, 1);
    } else {
      BatchColumn column{
          {.component = component, .loop = loop->serial}, number, loop->batch_start(), &component.type()};
      look_through(column);
      push_column(state, column, fields);
    }
  }
  return lua_gettop(state) - fields;
}

void open_columns(lua_State* state) {
  open_computed_columns(state);
  push_new_metatable(state, column_metatable,
                     {{"__index", guarded<get_of_column>},
                      {"__newindex", guarded<set_of_column>},
                      {"__len", guarded<length_of_column>},
                      {"__copy", guarded<copy_column>}});
  add_column_operators(state);
  lua_pop(state, 1);
}

}  // namespace quire::detail::scripting

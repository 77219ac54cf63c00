#include "lua/bindings/rows.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/base/support.hpp"
#include "core/types/numbers.hpp"
#include "lua/bindings/columns.hpp"
#include "lua/bindings/script.hpp"

namespace quire::detail::scripting {
namespace {

using MemberKind = RowShape::ShapeMember::Kind;

RowHandle handle_at(lua_State* state, int index) {
  return {reinterpret_cast<std::uintptr_t>(lua_touserdata(state, index))};
}
void push_handle(lua_State* state, RowHandle handle) {
  lua_pushlightuserdata(state, reinterpret_cast<void*>(handle.bits));
}

/// A member of a loop's current row. Anything else takes the way of references.
struct RowMember {
  RowHandle handle;
  OpenLoop* loop = nullptr;
  OpenLoop::LoopColumn* column = nullptr;
  const RowShape::ShapeMember* member = nullptr;
};

[[gnu::always_inline]] inline RowMember find_row_member(lua_State* state) {
  const OpenLoops& rows = script_of(state).rows;
  const RowHandle handle = handle_at(state, 1);
  OpenLoop* loop = rows.find(handle);
  if (loop == nullptr || !loop->current.same_row(handle) || handle.column() >= loop->columns.size()) return {};
  OpenLoop::LoopColumn& column = loop->columns[handle.column()];
  const RowShape& shape = rows.shape(handle);
  // The numbers of loops come round again, and then a very old handle must still not reach outside a value.
  if (shape.reference.component != column.component || column.value == nullptr || column.replaced) return {};
  if (const void* key = lua_topointer(state, 2)) [[likely]] {
    for (const RowShape::ShapeMember& member : shape.members) {
      if (member.key == key) return {handle, loop, &column, &member};
    }
    return {};
  }
  const auto index = static_cast<std::size_t>(lua_tointeger(state, 2)) - 1;
  if (!shape.numbered || index >= shape.members.size()) return {};
  return {handle, loop, &column, &shape.members[index]};
}

// These two throw nothing of their own, so Lua calls them directly.
int get_row_member(lua_State* state) {
  const RowMember found = find_row_member(state);
  if (found.member == nullptr) [[unlikely]] {
    return guarded<get_member>.address(state);
  }
  const std::byte* value = found.column->value + found.member->offset;
  if (found.member->kind == MemberKind::float32) {
    lua_pushnumber(state, load_as<float>(value));
  } else if (found.member->kind == MemberKind::int32) {
    lua_pushinteger(state, load_as<std::int32_t>(value));
  } else if (found.member->kind == MemberKind::float64) {
    lua_pushnumber(state, load_as<double>(value));
  } else if (found.member->kind == MemberKind::shape) {
    push_handle(state, found.handle.part(found.handle.column(), found.member->shape));
  } else {
    return guarded<get_member>.address(state);
  }
  return 1;
}

int set_row_member(lua_State* state) {
  const RowMember found = find_row_member(state);
  if (found.member == nullptr || !found.column->writable || lua_type(state, 3) != LUA_TNUMBER) [[unlikely]] {
    return guarded<set_member>.address(state);
  }
  const auto store = [&](auto number) {
    std::memcpy(found.column->value + found.member->offset, &number, sizeof(number));
    found.loop->note_write(*found.column);
    return 0;
  };
  const double number = lua_tonumber(state, 3);
  const MemberKind kind = found.member->kind;
  if (kind == MemberKind::float32 && std::abs(number) <= std::numeric_limits<float>::max())
    return store(static_cast<float>(number));
  if (kind == MemberKind::int32 && std::abs(number) < 0x1p31 && static_cast<std::int32_t>(number) == number)
    return store(static_cast<std::int32_t>(number));
  if (kind == MemberKind::float64) return store(number);
  return guarded<set_member>.address(state);
}

int next_row(lua_State* state) {
  OpenLoop* loop = take_step(state, Step::row);
  if (loop == nullptr) return 0;
  push_entity(state, loop->entity());
  for (std::size_t index = 0; index < loop->columns.size(); ++index) {
    OpenLoop::LoopColumn& column = loop->columns[index];
    column.replaced = column.replaced_elsewhere;
    if (column.shape != 0 && column.value != nullptr && !column.replaced) {
      push_handle(state, loop->current.part(index, column.shape));
    } else {
      Reference reference{column.component, loop->entity(), loop->serial};
      if (column.joined) loop->locate(reference, loop->current.part(index, 0));
      push_component(state, reference, column.value);
    }
  }
  return 1 + static_cast<int>(loop->columns.size());
}

int close_loop(lua_State* state) {
  OpenLoops& rows = script_of(state).rows;
  const RowHandle handle = handle_at(state, 1);
  const LocaleScope locale = sandbox_of(state).host_locale();
  if (const OpenLoop* loop = handle.shape() == 0 ? rows.find(handle) : nullptr) rows.close(*loop);
  return 0;
}

MemberKind kind_of_member(const TypeInfo& type) {
  if (type.kind == TypeKind::floating) return type.size == 4 ? MemberKind::float32 : MemberKind::float64;
  const bool is_plain = type.kind == TypeKind::signed_integer && type.size == 4 && type.enum_members().empty();
  return is_plain ? MemberKind::int32 : MemberKind::other;
}

/// Keeps a name for the life of the state. Lua has one copy of each short string, so its address stands for it.
const void* intern_name(lua_State* state, std::string_view name) {
  push_string(state, name);
  const void* address = lua_topointer(state, -1);
  lua_rawsetp(state, LUA_REGISTRYINDEX, address);
  return address;
}

}  // namespace

int OpenLoops::open(lua_State* state, const UntypedQuery& query, std::vector<OpenLoop::LoopColumn> columns, Step step) {
  constexpr std::size_t most_open = 256;
  if (open_.size() == most_open) raise(state, "more than ", most_open, " query loops are open at once");
  do {
    ++opened_;
  } while (opened_ % RowHandle::loops == 0 || find(RowHandle::of_loop(opened_)) != nullptr);
  make_room(open_);
  const OpenLoop& loop = *open_.emplace_back(
      std::make_unique<OpenLoop>(opened_, query, std::move(columns), script_of(state).replaced.now(), step));
  charge(state, 50 + ((loop.runs() + loop.picked_rows()) / 4));
  lua_pushcfunction(state, step == Step::row ? guarded<next_row> : guarded<next_batch>);
  push_handle(state, loop.current);
  lua_pushnil(state);
  push_handle(state, loop.current);
  return 4;
}

void OpenLoops::close(const OpenLoop& loop) {
  const auto position = std::ranges::find(open_, &loop, &std::unique_ptr<OpenLoop>::get);
  const std::unique_ptr<OpenLoop> closing = std::move(*position);
  open_.erase(position);
  closing->finish();
}

void OpenLoops::close_all(std::uint64_t after) {
  FirstException thrown;
  while (!open_.empty() && open_.back()->serial > after) thrown.run([&] { close(*open_.back()); });
  thrown.rethrow();
}

std::size_t OpenLoops::bytes() const noexcept {
  std::size_t total = 0;
  for (const auto& loop : open_) total += loop->bytes();
  return total;
}

OpenLoop* OpenLoops::find(std::uint64_t serial) const noexcept {
  OpenLoop* loop = find(RowHandle::of_loop(serial));
  return loop != nullptr && loop->serial == serial ? loop : nullptr;
}

std::uint16_t OpenLoops::shape_of(lua_State* state, ComponentId component) {
  const auto known = shape_of_.find(component);
  if (known != shape_of_.end()) return known->second;
  const std::uint16_t shape = component.size() != 0 ? add_shape(state, {component}, &component.type(), 0) : 0;
  return shape_of_[component] = shape;
}

std::uint16_t OpenLoops::add_shape(lua_State* state, const Reference& reference, const TypeInfo* type,
                                   std::size_t offset) {
  constexpr std::size_t longest_array = 16;
  for (; type->transparent; type = type->fields[0].type) offset += type->fields[0].offset;
  const bool numbered = type->kind == TypeKind::array && type->length <= longest_array;
  if (type->kind != TypeKind::structure && !numbered) return 0;
  if (shapes_.size() == RowHandle::shapes || reference.depth == Reference::deepest) return 0;

  const std::size_t number = shapes_.size();
  shapes_.push_back({reference, {}, numbered});
  for (std::size_t index = 0; index < (numbered ? type->length : type->fields.size()); ++index) {
    const Field field = !numbered ? type->fields[index]
                                  : Field{type->length <= axes.size() ? axes.substr(index, 1) : "",
                                          index * type->element->size, type->element};
    const std::uint16_t inner = add_shape(state, reference.member(index), field.type, offset + field.offset);
    const void* key = field.name.empty() ? nullptr : intern_name(state, field.name);
    const MemberKind kind = inner != 0 ? MemberKind::shape : kind_of_member(*field.type);
    shapes_[number].members.push_back({key, offset + field.offset, kind, inner});
  }
  return static_cast<std::uint16_t>(number);
}

void open_rows(lua_State* state) {
  push_handle(state, {});
  push_reference_metatable(state, "quire.row");
  set_functions(state,
                {{"__index", {&get_row_member}}, {"__newindex", {&set_row_member}}, {"__close", guarded<close_loop>}});
  lua_setmetatable(state, -2);
  lua_pop(state, 1);
}

OpenLoop* take_step(lua_State* state, Step step) {
  OpenLoops& rows = script_of(state).rows;
  OpenLoop* loop = lua_islightuserdata(state, 1) ? rows.find(handle_at(state, 1)) : nullptr;
  if (loop == nullptr || loop->step != step)
    raise(state, "this loop has ended. One that is left open ends when the script's turn does");
  if (step == Step::row ? loop->advance() : loop->advance_batch(batch_rows)) return loop;
  const LocaleScope locale = sandbox_of(state).host_locale();
  rows.close(*loop);
  return nullptr;
}

Reference reference_of_handle(lua_State* state, int index) {
  const OpenLoops& rows = script_of(state).rows;
  const RowHandle handle = handle_at(state, index);
  if (handle.shape() == 0) raise(state, "this is a loop, not a value");
  Reference reference = rows.shape(handle).reference;
  if (const OpenLoop* loop = rows.find(handle)) loop->locate(reference, handle);
  if (!reference.entity) raise_kept_past_loop(state, reference.component);
  return reference;
}

}  // namespace quire::detail::scripting

// Finding or making a world's indexes.
#include <algorithm>
#include <cmath>
#include <mutex>
#include <string>
#include <vector>

#include "core/access/indexes.hpp"
#include "core/index/kinds.hpp"
#include "quire/core/world.hpp"

namespace quire {
namespace detail {
namespace {

/// A field of a declared type is known by its name, since it has no code of its own.
const char untyped_identity = 0;

bool is_number(const TypeInfo& type) noexcept {
  return type.kind == TypeKind::signed_integer || type.kind == TypeKind::unsigned_integer ||
         type.kind == TypeKind::floating;
}

Result<IndexKey> key_of_field(IndexKind kind, ComponentId id, std::string_view path) {
  const Component& component = component_of(id);
  const auto refuse = [&](ErrorCode code, const auto&... reason) {
    return Error(code, text("cannot index ", component.name, path.empty() ? "" : ".", path, ": ", reason...));
  };
  if (component.size == 0 || component.described_as_relation())
    return refuse(ErrorCode::invalid_argument, "entities hold no value of it");
  IndexKey key{.kind = kind, .component = id, .identity = &untyped_identity, .name = path, .type = component.type};
  const auto enter = [&](const Field& field) {
    key.offset += field.offset;
    key.type = field.type;
  };
  for (std::size_t start = 0; !path.empty() && start <= path.size();) {
    const std::string_view name = path.substr(start, path.find('.', start) - start);
    const Field* field = key.type->kind == TypeKind::structure ? key.type->field(name) : nullptr;
    if (field == nullptr) return refuse(ErrorCode::not_found, "it has no field \"", name, "\"");
    enter(*field);
    start += name.size() + 1;
  }
  while (key.type->kind == TypeKind::structure && key.type->fields.size() == 1) enter(key.type->fields[0]);
  if (kind == IndexKind::spatial) {
    if (!is_place(*key.type)) return refuse(ErrorCode::invalid_argument, "a spatial index needs 2 or 3 numbers");
  } else if (key.type->kind == TypeKind::string) {
    using Key = const std::string*;
    key.hash = [](const void* one) { return std::hash<std::string>()(*static_cast<Key>(one)); };
    key.equal = [](const void* a, const void* b) { return *static_cast<Key>(a) == *static_cast<Key>(b); };
    key.less = [](const void* a, const void* b) { return *static_cast<Key>(a) < *static_cast<Key>(b); };
    key.copy = [](const void* one) -> std::shared_ptr<const void> {
      return std::make_shared<std::string>(*static_cast<Key>(one));
    };
  } else if (!is_number(*key.type) && key.type->kind != TypeKind::boolean && key.type->kind != TypeKind::entity) {
    return refuse(ErrorCode::invalid_argument, "a key is a number, a bool, an enum, an entity or a string");
  }
  return key;
}

Result<void> check_cell(ComponentId component, const SpatialOptions& options) {
  if (!options.cell || (std::isfinite(*options.cell) && *options.cell > 0)) return {};
  return Error(ErrorCode::invalid_argument, text("the cell of a spatial index of ", component.name(), " is ",
                                                 *options.cell, ". Use a finite size above 0, or give none"));
}

template <class Handle>
Result<Handle> index_by_field(Core& core, IndexKind kind, ComponentId component, std::string_view field,
                              const SpatialOptions& options = {}) {
  const Result<IndexKey> key = key_of_field(kind, component, field);
  if (!key) return key.error();
  if (const Result<void> checked = check_cell(component, options); !checked) return checked.error();
  return Handle(core, *key, options);
}

/// Cuts the member's name out of a typed key's spelling.
std::string_view field_name(const IndexKey& key) {
  if (key.identity == &untyped_identity || key.name.empty()) return key.name;
  const std::string_view rest = key.name.substr(key.name.rfind("::") + 2);
  return rest.substr(0, rest.find_first_of(">) ]"));
}

}  // namespace

bool is_place(const TypeInfo& type) noexcept {
  const std::size_t parts = type.kind == TypeKind::array       ? type.length
                            : type.kind == TypeKind::structure ? type.fields.size()
                                                               : 0;
  return (parts == 2 || parts == 3) &&
         (type.kind == TypeKind::array
              ? is_number(*type.element)
              : std::ranges::all_of(type.fields, [](const Field& field) { return is_number(*field.type); }));
}

IndexHandle::IndexHandle(Core& core, const IndexKey& key, const SpatialOptions& options) {
  if (const Result<void> checked = check_cell(key.component, options); !checked) fail(checked.error().message());
  if (key.component.size() == 0) fail(text("cannot index ", key.component.name(), ": it is a tag, and holds no value"));
  const std::scoped_lock lock(core.indexes_mutex);
  const auto known = std::ranges::find_if(core.indexes, [&](const std::shared_ptr<IndexState>& index) {
    const IndexKey& other = index->key();
    return other.identity == key.identity && other.kind == key.kind && other.component == key.component &&
           (key.locate != nullptr || other.name == key.name);
  });
  if (known != core.indexes.end()) {
    state_ = *known;
  } else {
    check_alone(core, "make an index", "Take it as a parameter, or ask the world for it beforehand");
    core.plugins.note_code(key.identity);
    core.plugins.note(*key.component.component());
    const auto make = key.kind == IndexKind::value    ? make_value_index
                      : key.kind == IndexKind::sorted ? make_sorted_index
                                                      : make_spatial_index;
    state_ = core.indexes.emplace_back(make(core, key));
  }
  // Other systems may be looking up, and the cell changes no answer.
  if (options.cell && Task::sharing(core) == nullptr) set_cell(*state_, *options.cell);
}

bool has_index(Core& core, const IndexHandle& index) {
  const std::scoped_lock lock(core.indexes_mutex);
  return std::ranges::any_of(core.indexes, [&](const auto& kept) { return &kept->key() == &index.key(); });
}

void IndexHandle::begin_run(bool writes_none) {
  if (writes_none) state_->update(false);
  promise_.writes_none = writes_none;
}

const IndexKey& IndexHandle::key() const noexcept { return state_->key(); }

IndexState& IndexHandle::current() const {
  state_->update(promise_.writes_none);
  check_declared(state_->core(), state_->key().component, false, false);
  return *state_;
}

}  // namespace detail

Result<UntypedIndex> World::index(ComponentId component, std::string_view field) const {
  return detail::index_by_field<UntypedIndex>(core(), IndexKind::value, component, field);
}

Result<UntypedSortedIndex> World::sorted_index(ComponentId component, std::string_view field) const {
  return detail::index_by_field<UntypedSortedIndex>(core(), IndexKind::sorted, component, field);
}

Result<UntypedSpatialIndex> World::spatial_index(ComponentId component, std::string_view field,
                                                 const SpatialOptions& options) const {
  return detail::index_by_field<UntypedSpatialIndex>(core(), IndexKind::spatial, component, field, options);
}

std::vector<IndexInfo> World::indexes() const {
  const std::scoped_lock lock(core().indexes_mutex);
  std::vector<IndexInfo> all;
  all.reserve(core().indexes.size());
  for (const std::shared_ptr<detail::IndexState>& kept : core().indexes)
    all.push_back({kept->key().kind, kept->key().component, std::string(detail::field_name(kept->key())), kept->size(),
                   kept->bytes()});
  return all;
}

}  // namespace quire

#include "net/server/places.hpp"

#include <algorithm>
#include <array>

#include <string>
#include <vector>

#include "core/access/indexes.hpp"
#include "core/base/support.hpp"
#include "core/types/registry/registry.hpp"

namespace quire::detail::replication {

namespace {

struct PlaceCandidate {
  ComponentId component;
  std::string_view field{};
  /// Set if the place is the first fields of the component, and others follow.
  const TypeInfo* leading = nullptr;
  /// 2 if it has a spatial index, 1 if its name says that it is a place, and otherwise 0.
  int evidence = 0;
  /// Decides among those with no evidence.
  int likelihood = 0;
};

bool begins_with_any(std::string_view name, std::initializer_list<std::string_view> words) {
  std::string lower(name.substr(name.rfind(':') + 1));
  for (char& letter : lower) letter = lower_case(letter);
  return std::ranges::any_of(words, [&](std::string_view word) { return lower.starts_with(word); });
}

bool sounds_like_place(std::string_view name) {
  return name == "at" || name.ends_with("osition") ||
         begins_with_any(name, {"pos", "place", "location", "translation", "transform"});
}

bool sounds_like_no_place(std::string_view name) {
  return begins_with_any(name, {"vel", "speed", "accel", "force", "dir", "size", "scale", "extent", "colo", "health"});
}

template <class Number>
const TypeInfo* array_of(const TypeInfo& number, std::size_t length) {
  if (number.kind != type_of<Number>().kind || number.size != sizeof(Number)) return nullptr;
  return length == 2 ? &type_of<std::array<Number, 2>>() : &type_of<std::array<Number, 3>>();
}

/// For a structure such as {x, y, heading}, the type of its x and y as an array.
const TypeInfo* leading_place(const TypeInfo& type) {
  std::size_t length = 0;
  for (const Field& field : type.kind == TypeKind::structure ? type.fields : std::span<const Field>()) {
    const bool is_axis = field.name == "x" || field.name == "y" || field.name == "z";
    if (!is_axis || field.type != type.fields[0].type || field.offset != length * field.type->size) break;
    ++length;
  }
  if (length < 2 || length == type.fields.size()) return nullptr;
  const TypeInfo& number = *type.fields[0].type;
  for (const auto find : {array_of<float>, array_of<double>, array_of<std::int32_t>}) {
    if (const TypeInfo* found = find(number, length)) return found;
  }
  return nullptr;
}

void add_candidates(const World& world, ComponentId id, std::vector<PlaceCandidate>& candidates) {
  const Attributes& is = id.attributes();
  const std::vector<IndexInfo> indexes = world.indexes();
  const auto add = [&](std::string_view field, const TypeInfo* leading, bool has_axes) {
    const auto is_its = [&](const IndexInfo& index) {
      return index.kind == IndexKind::spatial && index.component == id && index.field == field;
    };
    const std::string_view name = field.empty() ? id.name() : field;
    const int evidence = std::ranges::any_of(indexes, is_its) ? 2 : sounds_like_place(name) ? 1 : 0;
    if (evidence == 0 && sounds_like_no_place(name)) return;
    candidates.push_back({id, field, leading, evidence,
                          evidence != 0 ? 0
                                        : (std::ranges::count(is.domains, Domain::spatial) != 0 ? 8 : 0) +
                                              (is.interpolated ? 4 : 0) + (is.replicated || is.predicted ? 2 : 0) +
                                              (has_axes ? 1 : 0)});
  };
  const TypeInfo& type = id.type();
  if (const TypeInfo* leading = leading_place(type); leading != nullptr || is_place(type))
    return add("", leading, type.field("x") != nullptr);
  for (const Field& field : type.kind == TypeKind::structure ? type.fields : std::span<const Field>()) {
    if (is_place(*field.type))
      add(type.fields.size() == 1 && !sounds_like_place(field.name) ? "" : field.name, nullptr, true);
  }
}

UntypedSpatialIndex likeliest(const World& world, std::vector<PlaceCandidate> candidates, std::string_view owner) {
  const auto rank = [](const PlaceCandidate& one) { return std::pair(one.evidence, one.likelihood); };
  std::ranges::stable_sort(candidates, std::greater{}, rank);
  if (candidates.empty() || (candidates.size() > 1 && rank(candidates[0]) == rank(candidates[1]))) {
    fail(text("set_view cannot tell where ", owner, " is, for it has ", candidates.empty() ? "no" : "more than one",
              " value of 2 or 3 numbers that could be its place. Name one, as in set_view<Body>(client, eye, radius, "
              "\"centre\")"));
  }
  const PlaceCandidate& best = candidates[0];
  if (best.leading == nullptr) return *world.spatial_index(best.component, best.field);
  static const char identity = 0;
  return {world.core(),
          {.kind = IndexKind::spatial, .component = best.component, .identity = &identity, .type = best.leading}};
}

}  // namespace

UntypedSpatialIndex index_of_place(const World& world, ComponentId component, std::string_view field) {
  if (!field.empty()) return *world.spatial_index(component, field);
  std::vector<PlaceCandidate> candidates;
  add_candidates(world, component, candidates);
  return likeliest(world, std::move(candidates), text("an entity with ", component.name()));
}

UntypedSpatialIndex index_of_place(const World& world, Entity entity) {
  std::vector<PlaceCandidate> candidates;
  for (const ComponentId id : world.components(entity)) {
    if (id.described() && id.size() != 0) add_candidates(world, id, candidates);
  }
  return likeliest(world, std::move(candidates), to_string(entity));
}

}  // namespace quire::detail::replication

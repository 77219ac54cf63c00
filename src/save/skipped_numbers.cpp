#include "save/skipped_numbers.hpp"

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "core/base/support.hpp"
#include "core/types/registry/registry.hpp"
#include "quire/core/describe.hpp"

namespace quire::detail {

struct SkippedNumbers {
  /// By a component's name: those of its entities by rising index, and then those of its resource.
  std::map<std::string, std::vector<std::byte>> bytes;
};
QUIRE_COMPONENT(SkippedNumbers, "quire::skipped", (bytes), resource_only, transient);

namespace {

void list_skipped(const TypeInfo& type, std::size_t start, std::vector<SkippedNumber>& all) {
  for (const SkippedNumber& one : type.skipped_numbers) {
    if (one.size != 0) all.push_back({start + one.offset, one.size, one.is_boolean});
  }
  for (const Field& field : type.kind == TypeKind::structure ? type.fields : std::span<const Field>())
    list_skipped(*field.type, start + field.offset, all);
  const std::size_t before = all.size();
  for (std::size_t i = 0; type.kind == TypeKind::array && i < type.length && (i == 0 || all.size() != before); ++i)
    list_skipped(*type.element, start + (i * type.element->size), all);
}

/// Calls `visit(component, bytes, is_boolean)` for each skipped number, in the order of the resource.
void for_each_skipped(const World& world, FunctionRef<void(ComponentId, std::span<std::byte>, bool)> visit) {
  std::map<const Component*, std::vector<SkippedNumber>> by_type;
  const auto visit_value = [&](ComponentId id, FunctionRef<const void*()> find) {
    const auto [entry, is_new] = by_type.try_emplace(id.component());
    // The rest of Time follows each peer's own clock.
    if (is_new && is_stored(*id.component(), true) && id.name() != "quire::time")
      list_skipped(id.type(), 0, entry->second);
    if (entry->second.empty()) return;
    auto* value = const_cast<std::byte*>(static_cast<const std::byte*>(find()));
    for (const SkippedNumber& one : entry->second) visit(id, {value + one.offset, one.size}, one.is_boolean);
  };
  std::vector<Entity> entities = world.entities();
  std::ranges::sort(entities, {}, &Entity::index);
  for (const Entity entity : entities) {
    for (const ComponentId id : world.components(entity)) visit_value(id, [&] { return world.get(entity, id); });
  }
  for (const ComponentId id : world.resources()) visit_value(id, [&] { return world.resource(id); });
}

}  // namespace

void pack_skipped_numbers(World& world) {
  SkippedNumbers skipped;
  for_each_skipped(world, [&](ComponentId id, std::span<std::byte> number, bool /*is_boolean*/) {
    std::vector<std::byte>& bytes = skipped.bytes[std::string(id.name())];
    for (const std::byte byte : number) bytes.push_back(byte);
  });
  if (!skipped.bytes.empty()) world.set_resource(std::move(skipped));
}

Result<void> unpack_skipped_numbers(World& world) {
  const auto* found = world.resource<SkippedNumbers>();
  if (found == nullptr) return {};
  const SkippedNumbers skipped = *found;
  world.remove_resource<SkippedNumbers>();
  std::map<std::string_view, std::span<const std::byte>> left(skipped.bytes.begin(), skipped.bytes.end());
  std::string_view misfit;
  for_each_skipped(world, [&](ComponentId id, std::span<std::byte> number, bool is_boolean) {
    const auto rest = left.find(id.name());
    if (rest == left.end()) return;
    if (rest->second.size() < number.size()) {
      misfit = rest->first;
      return;
    }
    std::ranges::transform(rest->second.first(number.size()), number.begin(),
                           [&](std::byte byte) { return is_boolean ? byte & std::byte{1} : byte; });
    rest->second = rest->second.subspan(number.size());
  });
  for (const auto& [name, rest] : left) misfit = rest.empty() ? misfit : name;
  if (misfit.empty()) return {};
  return Error(ErrorCode::incompatible, text("it is from other game code, in which ",
                                             check_name(misfit) ? misfit : "a type", " skips other members"));
}

}  // namespace quire::detail

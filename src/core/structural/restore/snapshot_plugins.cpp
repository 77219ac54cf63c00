// What becomes of a snapshot when a plugin is unloaded or loaded again.
#include "core/structural/restore/snapshot_data.hpp"
#include "core/world/core.hpp"
#include "core/world/waiting_systems.hpp"

namespace quire::detail {
namespace {

/// Calls `visit(component, strip)` wherever the image has values. The strip is null for a tag and for links.
template <class F>
void for_each_held_type(const WorldImage& image, F&& visit) {
  for (const Shared<ArchetypeImage>& archetype : *image.pages.archetypes) {
    if (archetype == nullptr) continue;
    for (const std::uint32_t id : archetype->pages) {
      const PageImage& page = *(*image.pages.pages)[id];
      for (const PageImage::Values& column : page.columns) {
        if (column.count != 0) visit(*column.shape.component, column.strip.get());
      }
    }
  }
  for (const std::vector<PoolImage>* pools : {&image.pools, &image.link_values}) {
    for (const PoolImage& pool : *pools) {
      if (pool.size != 0) visit(*pool.component, nullptr);
      for (const StripRef& strip : pool.values) visit(*pool.component, strip.get());
    }
  }
  for (const ResourceImage& resource : image.resources) visit(*resource.component, resource.value.get());
}

bool has_events(const EventImage& image) { return image.published.size() + image.sent.size() != 0; }

/// It would bring values back as unknown ones, where no one who uses their component would see them.
bool is_from_before_claim(const SnapshotData& snapshot, const KeptNames& kept) {
  bool holds_unknown = false;
  if (snapshot.serial > kept.claimed_at) return false;
  for_each_held_type(*snapshot.image, [&](const Component& component, const Strip* /*strip*/) {
    holds_unknown |= &component == kept.holder;
  });
  return holds_unknown;
}

void release_snapshot(SnapshotData& snapshot, const Unload& unload) {
  for_each_held_type(*snapshot.image, [&](const Component& component, const Strip* strip) {
    if (component.trivial || !unload.takes(component)) return;
    snapshot.lost = component.name;
    if (strip != nullptr) std::ranges::for_each(strip->chunks, &ChunkCopy::destroy_values);
  });
  for (EventImage& events : snapshot.events) {
    if (!has_events(events) || !unload.takes(*events.type)) continue;
    snapshot.lost = events.type->name;
    events = EventImage(*events.type);
  }
  for (SystemImage& system : snapshot.systems) detach_locals(system.locals, unload);
}

}  // namespace

void listen_for_unloads(SnapshotData& snapshot) {
  const auto has_locals = [](const SystemImage& system) { return !system.locals.empty(); };
  if (snapshot.image->plain && std::ranges::none_of(snapshot.events, has_events) &&
      std::ranges::none_of(snapshot.systems, has_locals)) {
    return;
  }
  snapshot.unload_listener = std::make_unique<UnloadListener>(
      UnloadListener::Owner{[&snapshot](const Unload& unload) { release_snapshot(snapshot, unload); }});
}

Result<void> check_not_stale(const SnapshotData& snapshot, const Core& core) {
  if (const KeptNames& kept = core.plugins.kept_names; is_from_before_claim(snapshot, kept)) {
    return Error(ErrorCode::incompatible,
                 text("cannot restore the snapshot: ", kept.claimed,
                      " was still unknown when it was taken. Take snapshots after mods and plugins have loaded"));
  }
  if (!process().registry.any_stale()) return {};
  std::string why = snapshot.lost.empty() ? "" : text("the plugin of ", snapshot.lost, " has been unloaded since");
  const auto check = [&](const Component& component, const Strip* /*strip*/ = nullptr) {
    if (why.empty()) why = why_stale(component, core.plugins.copy());
  };
  for_each_held_type(*snapshot.image, check);
  for (const EventImage& events : snapshot.events) {
    if (has_events(events)) check(*events.type);
  }
  for (const GroupImage& group : snapshot.image->groups) {
    for (const ComponentId id : group.components) {
      if (id.component()->has_namesakes) check(*id.component());
    }
  }
  if (why.empty()) return {};
  return Error(ErrorCode::incompatible,
               text("cannot restore the snapshot: ", why, " it was taken. To keep a world across that, save it"));
}

}  // namespace quire::detail

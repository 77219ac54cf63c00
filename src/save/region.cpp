#include "quire/save/region.hpp"

#include <algorithm>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "core/access/blocks.hpp"
#include "core/access/ids.hpp"
#include "core/access/regions.hpp"
#include "core/access/value_source.hpp"
#include "core/access/world_ref.hpp"
#include "quire/core/random.hpp"
#include "save/load/unknown_claim.hpp"
#include "save/regions.hpp"
#include "save/unknown.hpp"

namespace quire {
namespace detail {
namespace {

/// It covers the ids, so that a file from which an entity was cut is not taken for the region.
std::uint64_t key_of_region(std::uint64_t random, std::span<const Entity> ids) noexcept {
  for (const Entity id : ids) random = scramble_bits(random + id.bits());
  return random;
}

Error region_busy() { return {ErrorCode::busy, "the world is inside a loop or a hook. Let that end first"}; }

/// The key of a region that the world is waiting for.
Result<std::uint64_t> awaited_key(World& world, const Region& region) {
  if (catch_up(world.core())) return region_busy();
  const auto* own = region.contents().resource<RegionKey>();
  if (own == nullptr) return Error(ErrorCode::invalid_argument, "it has been attached or moved from");
  const std::vector<Entity> ids = region.entities();
  const std::uint64_t key = key_of_region(own->random, ids);
  const auto* away = world.resource<Regions>();
  if (away != nullptr && std::ranges::binary_search(away->keys, key) &&
      std::ranges::all_of(ids, [&](Entity id) { return world.detached(id); }))
    return key;
  return Error(ErrorCode::not_found,
               "the world is not waiting for it. It has been attached or discarded since it left, or is of another "
               "world or another save, or its file has gained or lost an entity");
}

void drop_key(World& world, std::uint64_t key) noexcept {
  auto* away = world.resource_mut<Regions>();
  if (away == nullptr) return;
  std::erase(away->keys, key);
  if (away->keys.empty()) FirstException().run([&] { world.remove_resource<Regions>(); });
}

/// A file of the region alone could not hold such a link.
Result<void> check_unknown_links(const World& world, std::span<const Entity> ids) {
  for (const Entity id :
       pool_of(world.core(), *ComponentId::of<Unknown>().component()).ids.empty() ? std::span<const Entity>() : ids) {
    const auto* unknown = world.get<Unknown>(id);
    for (const UnknownValue& value :
         unknown != nullptr ? std::span(unknown->values) : std::span<const UnknownValue>()) {
      const Entity target = value.link_number != 0 ? value.references.back() : Entity{};
      if (!(world.alive(target) || world.detached(target)) ||
          std::ranges::binary_search(ids, target.index(), {}, &Entity::index))
        continue;
      return Error(ErrorCode::would_lose_data,
                   text(id, " has a link to ", target, " by ", value.types->components[value.component].name,
                        ", which this program does not know. Detach the two together"));
    }
  }
  return {};
}

Result<Region> detach_region(World& world, std::span<const Entity> named) {
  Core& core = world.core();
  if (catch_up(core)) return region_busy();
  const Result<std::vector<Entity>> ids = with_dependents(core, named);
  if (!ids) return ids.error();
  if (const Result<void> checked = check_unknown_links(world, *ids); !checked) return checked.error();
  if (const Result<void> fetched = try_refresh_all_values(core); !fetched) return fetched.error();

  World store;
  std::random_device device;
  const std::uint64_t key = key_of_region(
      store.set_resource(RegionKey{std::uniform_int_distribution<std::uint64_t>()(device)})->random, *ids);
  OnExit forget([&] { drop_key(world, key); });
  auto* away = world.resource_mut<Regions>();
  std::vector<std::uint64_t>& keys = (away != nullptr ? away : world.set_resource(Regions{}))->keys;
  keys.insert(std::ranges::lower_bound(keys, key), key);
  bool is_away = false;
  // A hook that throws after they have left would take the only copy of them with it.
  OnExit bring_back([&] {
    if (is_away) FirstException().run([&] { static_cast<void>(attach_entities(core, store.core(), key, [] {})); });
  });
  detach_entities(core, *ids, store.core(), [&] { is_away = true; });
  bring_back.dismiss();
  forget.dismiss();
  return Region(std::move(store));
}

template <class F>
Result<Region> load_region(const std::string& source, LoadReport* report, F load) {
  World store;
  // A load gives the file of a region only to a world that has this.
  store.set_resource(RegionKey{});
  Result<LoadReport> loaded = load(store);
  if (!loaded) return loaded.error();
  if (store.resource<RegionKey>() == nullptr || store.resource<Regions>() != nullptr)
    return Error(ErrorCode::incompatible,
                 text("cannot load a region", source, ": it was not written from one. Use load_file or merge_file"));
  if (report != nullptr) *report = *std::move(loaded);
  return Region(std::move(store));
}

}  // namespace

void check_query_of(const World& world, const QueryHandle& query) {
  if (&query.core() != &world.core())
    fail("a query was applied to a world that it does not belong to. Use that world's query()");
}

}  // namespace detail

std::uint64_t Region::key() const {
  const auto* own = store_.resource<detail::RegionKey>();
  return own != nullptr ? detail::key_of_region(own->random, entities()) : 0;
}

std::vector<std::uint64_t> detached_regions(const World& world) {
  const auto* away = world.resource<detail::Regions>();
  return away != nullptr ? away->keys : std::vector<std::uint64_t>();
}

Result<void> discard_all(World& world) {
  if (catch_up(world.core())) return detail::located("cannot discard the regions", detail::region_busy());
  discard_entities(world.core(), detail::IdTable(world.core()).extras().detached,
                   [&] { detail::FirstException().run([&] { world.remove_resource<detail::Regions>(); }); });
  return {};
}

Result<Region> detach(World& world, std::span<const Entity> ids) {
  Result<Region> region = detail::detach_region(world, ids);
  if (!region) return detail::located("cannot detach a region", region.error());
  return region;
}

Result<void> attach(World& world, Region&& region) {
  const Result<std::uint64_t> key = detail::awaited_key(world, region);
  bool is_back = false;
  const detail::OnExit empty([&] {
    if (is_back) const Region spent = std::move(region);
  });
  const auto committed = [&] {
    is_back = true;
    detail::drop_key(world, *key);
  };
  // A plugin that was loaded after the region's file has taken only the world's unknown values.
  Result<void> attached = key ? claim_unknown(region.contents().core()) : key.error();
  if (attached) attached = attach_entities(world.core(), region.contents().core(), *key, committed);
  return attached ? attached : detail::located("cannot attach the region", attached.error());
}

Result<void> discard(World& world, const Region& region) {
  const Result<std::uint64_t> key = detail::awaited_key(world, region);
  if (!key) return detail::located("cannot discard the region", key.error());
  discard_entities(world.core(), region.entities(), [&] { detail::drop_key(world, *key); });
  return {};
}

namespace {

Error spent_region() {
  return {ErrorCode::invalid_argument, "cannot save the region: it has been attached or moved from"};
}

}  // namespace

Result<SaveReport> save_file(const Region& region, const std::filesystem::path& path, const SaveOptions& options) {
  if (region.contents().resource<detail::RegionKey>() == nullptr) return spent_region();
  return save_file(region.contents(), path, options);
}

Result<SaveReport> save_memory(const Region& region, std::vector<std::byte>& out, const SaveOptions& options) {
  if (region.contents().resource<detail::RegionKey>() == nullptr) return spent_region();
  return save_memory(region.contents(), out, options);
}

BackgroundSave save_file_async(const Region& region, const std::filesystem::path& path, const SaveOptions& options) {
  if (region.contents().resource<detail::RegionKey>() == nullptr) detail::fail(spent_region().message());
  return save_file_async(region.contents(), path, options);
}

Result<Region> load_region_file(const std::filesystem::path& path, const LoadOptions& options, LoadReport* report) {
  return detail::load_region(detail::text(" from ", path), report,
                             [&](World& store) { return load_file(store, path, options); });
}

Result<Region> load_region_memory(std::span<const std::byte> bytes, const LoadOptions& options, LoadReport* report) {
  return detail::load_region("", report, [&](World& store) { return load_memory(store, bytes, options); });
}

}  // namespace quire

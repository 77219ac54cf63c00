#include <entt/entity/registry.hpp>

#include "storage/suite.hpp"

namespace bench {
namespace {

auto movers_of(entt::registry& registry) {
#ifdef BENCH_OWNING_GROUP
  return registry.group<Position, Velocity>();
#else
  return registry.view<Position, const Velocity>();
#endif
}

class Scene : public Workload {
 public:
  explicit Scene(const Setting& setting, std::size_t repeats = 1)
      : Workload(setting.entities * repeats), ids(setting.entities) {
    // A group must exist from the start, to pay for its upkeep.
    movers_of(registry);
  }

  std::uint64_t checksum() override {
    std::uint64_t sum = tally + registry.storage<entt::entity>().free_list();
    movers_of(registry).each([&](const Position& position, const Velocity& velocity) {
      sum += scramble(digest(position)) ^ digest(velocity);
    });
    registry.view<const Health>().each([&](const Health& health) { sum += scramble(health.hp); });
    return sum;
  }

 protected:
  entt::entity spawn(std::size_t i) {
    const entt::entity entity = registry.create();
    registry.emplace<Position>(entity, position_of(i));
    registry.emplace<Velocity>(entity, velocity_of(i));
    return entity;
  }

  void spawn_all() {
    for (std::size_t i = 0; i < ids.size(); ++i) ids[i] = spawn(i);
  }

  entt::entity spawn_wide(std::size_t i) {
    const entt::entity entity = spawn(i);
    registry.emplace<Pose>(entity);
    registry.emplace<Mass>(entity, 1.0f);
    return entity;
  }

  void spawn_all_wide() {
    for (std::size_t i = 0; i < ids.size(); ++i) ids[i] = spawn_wide(i);
  }

  void despawn_all() {
    for (const entt::entity entity : ids) registry.destroy(entity);
  }

  void pass() {
    movers_of(registry).each([](Position& position, const Velocity& velocity) { advance(position, velocity); });
  }

  entt::registry registry;
  std::vector<entt::entity> ids;
  /// Evidence of work that leaves no trace in the final state.
  std::uint64_t tally = 0;
};

struct Spawn : Scene {
  explicit Spawn(const Setting& setting) : Scene(setting) { spawn_all(); }
  void prepare() override { despawn_all(); }
  void run() override { spawn_all(); }
};

struct Despawn : Scene {
  using Scene::Scene;
  void prepare() override {
    spawn_all();
    shuffle(ids);
    tally += registry.storage<entt::entity>().free_list();
  }
  void run() override { despawn_all(); }
};

struct SpawnBatch : Spawn {
  using Spawn::Spawn;
  void run() override {
    registry.create(ids.begin(), ids.end());
    registry.insert(ids.begin(), ids.end(), position_of(1));
    registry.insert(ids.begin(), ids.end(), velocity_of(1));
  }
};

struct Iterate : Scene {
  explicit Iterate(const Setting& setting) : Scene(setting, passes_for(setting.entities)) { spawn_all(); }
  void run() override {
    for (std::size_t left = passes_for(ids.size()); left > 0; --left) pass();
  }
};

struct IterateFragmented : Iterate {
  explicit IterateFragmented(const Setting& setting) : Iterate(setting) {
    for (std::size_t i = 0; i < ids.size(); ++i) {
      for_each_extra<fragmenting_components>(scramble(i),
                                             [&](auto extra) { registry.emplace<decltype(extra)>(ids[i], extra); });
    }
  }
};

struct GetRandom : Scene {
  explicit GetRandom(const Setting& setting) : Scene(setting) {
    spawn_all();
    shuffle(ids);
  }
  void run() override {
    const auto& positions = registry.storage<Position>();
    std::uint64_t sum = 0;
    for (const entt::entity entity : ids) sum += std::bit_cast<std::uint32_t>(positions.get(entity).x);
    tally += sum;
  }
};

struct AddRemove : Scene {
  explicit AddRemove(const Setting& setting) : Scene(setting) {
    spawn_all_wide();
    shuffle(ids);
  }
  void run() override {
    int hp = 0;
    for (const entt::entity entity : ids) registry.emplace<Health>(entity, ++hp, 100);
    tally += registry.get<Health>(ids.back()).hp;
    for (const entt::entity entity : ids) registry.erase<Health>(entity);
    tally += registry.all_of<Health>(ids.back());
  }
};

struct AddRemoveBatch : Scene {
  explicit AddRemoveBatch(const Setting& setting) : Scene(setting) { spawn_all_wide(); }
  void run() override {
    const auto all = registry.view<const Position>();
    registry.insert(all.begin(), all.end(), health_of(7));
    tally += registry.get<Health>(ids.back()).hp;
    registry.clear<Health>();
  }
};

struct Churn : Scene {
  explicit Churn(const Setting& setting) : Scene(setting, frames_per_run), lottery(setting.entities) {
    spawn_all_wide();
  }
  void prepare() override {
    for (ChurnFrame& frame : frames) frame = {lottery, ids.size()};
  }
  void run() override {
    for (const ChurnFrame& frame : frames) {
      for (const std::uint32_t i : frame.replaced) registry.destroy(ids[i]);
      for (const std::uint32_t i : frame.replaced) ids[i] = spawn_wide(i);
      for (const std::uint32_t i : frame.toggled) {
        if (registry.remove<Health>(ids[i]) == 0) registry.emplace<Health>(ids[i], health_of(i));
      }
      for (int i = 0; i < passes_per_frame; ++i) pass();
    }
  }

  Lottery lottery;
  ChurnFrame frames[frames_per_run];
};

}  // namespace

std::unique_ptr<Workload> BENCH_SUITE(const Setting& setting) {
  switch (setting.work) {
    case Work::spawn:
      return std::make_unique<Spawn>(setting);
    case Work::despawn:
      return std::make_unique<Despawn>(setting);
    case Work::spawn_batch:
      return std::make_unique<SpawnBatch>(setting);
    case Work::iterate:
      return std::make_unique<Iterate>(setting);
    case Work::iterate_fragmented:
      return std::make_unique<IterateFragmented>(setting);
    case Work::get_random:
      return std::make_unique<GetRandom>(setting);
    case Work::add_remove_paged:
    case Work::add_remove_pooled:
      return std::make_unique<AddRemove>(setting);
    case Work::add_remove_batch:
      return std::make_unique<AddRemoveBatch>(setting);
    case Work::churn_frame:
      return std::make_unique<Churn>(setting);
  }
  return nullptr;
}

}  // namespace bench

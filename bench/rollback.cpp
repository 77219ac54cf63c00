// Checksums and whole rollbacks, against copying and hashing every byte.

#include <quire/codec.hpp>

#include <array>
#include <span>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "harness/harness.hpp"
#include "harness/scene.hpp"

namespace bench::rolling {
namespace {

// A checksum covers only what is described.
struct Place : Position {};
QUIRE_COMPONENT(Place, "rolling::place", (x, y, z));
struct Speed : Velocity {};
QUIRE_COMPONENT(Speed, "rolling::speed", (x, y, z));
struct Stance : Pose {};
QUIRE_COMPONENT(Stance, "rolling::stance", (values));
struct Weight : Mass {};
QUIRE_COMPONENT(Weight, "rolling::weight", (value));
struct Moving {};
QUIRE_COMPONENT(Moving, "rolling::moving", ());

constexpr std::size_t moving = 1000;

class QuireSide {
 public:
  explicit QuireSide(std::size_t entities) {
    for (std::size_t i = 0; i < entities; ++i) {
      const quire::Entity e = world_.spawn(Place{position_of(i)}, Speed{velocity_of(i)}, Stance{}, Weight{{1}});
      if (i < moving) world_.add<Moving>(e);
    }
    for (int i = 0; i < 60; ++i) world_.maintain();
  }
  void step() {
    world_.query<Place, const Speed, quire::With<Moving>>().each(
        [](Place& place, const Speed& speed) { advance(place, speed); });
    world_.maintain();
  }
  void keep(std::size_t slot) { ring_[slot] = *quire::snapshot(world_); }
  void go_back(std::size_t slot) { *quire::restore(world_, ring_[slot]); }
  [[nodiscard]] std::uint64_t hash() const { return quire::checksum(world_); }
  [[nodiscard]] std::uint64_t sum() const {
    std::uint64_t total = 0;
    world_.query<const Place>().each([&](const Place& place) { total += digest(place); });
    return total;
  }

 private:
  quire::World world_;
  std::array<quire::Snapshot, 8> ring_;
};

class ArraySide {
 public:
  explicit ArraySide(std::size_t entities) {
    for (std::size_t i = 0; i < entities; ++i) {
      live_.positions.push_back(position_of(i));
      live_.velocities.push_back(velocity_of(i));
    }
    live_.poses.resize(entities);
    live_.masses.assign(entities, {1});
  }
  void step() {
    for (std::size_t i = 0; i < moving; ++i) advance(live_.positions[i], live_.velocities[i]);
  }
  void keep(std::size_t slot) { ring_[slot] = live_; }
  void go_back(std::size_t slot) { live_ = ring_[slot]; }
  [[nodiscard]] std::uint64_t hash() const {
    const auto of = [](const auto& values) { return XXH3_64bits(values.data(), std::span(values).size_bytes()); };
    return of(live_.positions) + of(live_.velocities) + of(live_.poses) + of(live_.masses);
  }
  [[nodiscard]] std::uint64_t sum() const {
    std::uint64_t total = 0;
    for (const Position& position : live_.positions) total += digest(position);
    return total;
  }

 private:
  struct Arrays {
    std::vector<Position> positions;
    std::vector<Velocity> velocities;
    std::vector<Pose> poses;
    std::vector<Mass> masses;
  };

  Arrays live_;
  std::array<Arrays, 8> ring_;
};

/// Each step must change the hash.
struct Watched : Workload {
  Watched() : Workload(1) {}
  void note(std::uint64_t hash) { is_sound = std::exchange(last, hash) != hash && is_sound; }

  std::uint64_t last = 0;
  bool is_sound = true;
};

template <class Side>
struct Hashing : Watched {
  void prepare() override { side.step(); }
  void run() override { note(side.hash()); }
  std::uint64_t checksum() override { return is_sound ? side.sum() : 0; }

  Side side{usual_entities};
};

/// Each run starts one tick later than the one before.
template <class Side>
struct Rolling : Watched {
  Rolling() { side.keep(0); }
  void run() override {
    side.go_back(0);
    for (std::size_t slot = 0; slot < 8; ++slot) {
      side.step();
      side.keep(slot);
      note(side.hash());
    }
  }
  std::uint64_t checksum() override { return is_sound ? side.sum() : 0; }

  Side side{10 * moving};
};

const Registration rows{
    {"checksum_idle", 20, {contestant<Hashing<QuireSide>>("Quire"), contestant<Hashing<ArraySide>>("XXH3")}},
    {"rollback_8", 2, {contestant<Rolling<QuireSide>>("Quire"), contestant<Rolling<ArraySide>>("whole copies")}}};

}  // namespace
}  // namespace bench::rolling

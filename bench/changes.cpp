// What change detection costs a writer, and saves a reader.

#include <quire/quire.hpp>

#include <optional>

#include "harness/harness.hpp"
#include "harness/scene.hpp"

namespace bench {
namespace {

constexpr std::size_t changes = 1000;

using Reader = quire::Query<const Position, quire::Changed<Position>>;

Reader reader_of(quire::World& world) { return world.query<const Position, quire::Changed<Position>>(); }

std::uint64_t read_changes(Reader& reader) {
  std::uint64_t sum = 0;
  reader.each([&](const Position& position) { sum += std::bit_cast<std::uint32_t>(position.x); });
  return sum;
}

enum class Tracking { off, on };

struct Pass : Workload {
  explicit Pass(Tracking tracking) : Workload(million * passes_for(million)) {
    for (std::size_t i = 0; i < million; ++i) world.spawn(position_of(i), velocity_of(i));
    if (tracking == Tracking::on) reader.emplace(reader_of(world));
  }
  // The reader keeps up, so the writer cannot save work on one that has fallen behind.
  void prepare() override {
    if (reader) read_changes(*reader);
  }
  void run() override {
    for (std::size_t left = passes_for(million); left > 0; --left) {
      world.query<Position, const Velocity>().each([](Position& p, const Velocity& v) { advance(p, v); });
    }
  }
  std::uint64_t checksum() override {
    std::uint64_t sum = 0;
    const auto add = [&](const Position& position) { sum += digest(position); };
    if (reader) {
      reader->each(add);
    } else {
      world.query<const Position>().each(add);
    }
    return sum;
  }

  quire::World world;
  std::optional<Reader> reader;
};

/// Times are for each change.
struct SparseChanges : Workload {
  SparseChanges() : Workload(changes) {}
  std::uint64_t checksum() override { return sum; }

  Lottery lottery{million};
  std::uint64_t sum = 0;
};

struct ReadChanges : SparseChanges {
  ReadChanges() {
    for (std::size_t i = 0; i < million; ++i) ids.push_back(world.spawn(position_of(i), velocity_of(i)));
    read_changes(reader);
  }
  void prepare() override {
    for (const std::uint32_t i : lottery.draw(changes)) world.get_mut<Position>(ids[i])->x += 1;
  }
  void run() override {
    sum += read_changes(reader);
    world.maintain();
  }

  quire::World world;
  Reader reader = reader_of(world);
  std::vector<quire::Entity> ids;
};

struct ScanVersions : SparseChanges {
  ScanVersions() : positions(million), versions(million) {
    for (std::size_t i = 0; i < million; ++i) positions[i] = position_of(i);
  }
  void prepare() override {
    ++now;
    for (const std::uint32_t i : lottery.draw(changes)) {
      positions[i].x += 1;
      versions[i] = now;
    }
  }
  void run() override {
    std::uint64_t found = 0;
    for (std::size_t i = 0; i < million; ++i) {
      if (versions[i] == now) [[unlikely]]
        found += std::bit_cast<std::uint32_t>(positions[i].x);
    }
    sum += found;
  }

  std::vector<Position> positions;
  std::vector<std::uint32_t> versions;
  std::uint32_t now = 0;
};

const Registration change_rows{
    {"iterate_tracked", 0.8, {contestant<Pass>("tracked", Tracking::on), contestant<Pass>("untracked", Tracking::off)}},
    {"changed_sparse", 5, {contestant<ReadChanges>("Quire"), contestant<ScanVersions>("scan")}},
};

}  // namespace
}  // namespace bench

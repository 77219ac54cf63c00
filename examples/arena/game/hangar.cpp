#include "game/hangar.hpp"

#include <quire/save.hpp>

#include <set>

namespace arena {
namespace {

quire::Error unfit(const std::filesystem::path& file, const std::string& reason) {
  return {quire::ErrorCode::incompatible, file.string() + ": " + reason};
}

/// The root must have what every craft has, and `Own`.
template <class Own>
quire::Result<quire::Prefab> load_craft(const std::filesystem::path& file) {
  quire::LoadReport report;
  quire::Result<quire::Prefab> prefab = quire::load_prefab_file(file, {}, &report);
  if (!prefab) return prefab;
  if (!report.unknown.empty()) return unfit(file, "the game has no component " + report.unknown.front());
  quire::World bench;
  const Entity root = bench.instantiate(*prefab);
  using Id = quire::ComponentId;
  for (const Id needed : {Id::of<Collider>(), Id::of<Hull>(), Id::of<Outline>(), Id::of<Own>()}) {
    if (!bench.has(root, needed)) return unfit(file, "its root needs the component " + std::string(needed.name()));
  }
  // So that the files need not say it of every part.
  for (const Entity part : bench.entities()) bench.add<quire::NetworkIdentity, Transform, quire::GlobalTransform>(part);
  bench.add<Motion>(root);
  return quire::Prefab::capture(bench, root);
}

}  // namespace

quire::Result<Hangar> Hangar::load(const std::filesystem::path& data) {
  const quire::Result<quire::Prefab> ship = load_craft<Gun>(data / "ship.json");
  if (!ship) return ship.error();

  std::set<std::filesystem::path> files;
  std::error_code missing;
  for (const auto& entry : std::filesystem::directory_iterator(data / "raiders", missing)) {
    if (entry.path().extension() == ".json") files.insert(entry.path());
  }
  if (files.empty()) return unfit(data / "raiders", "there is no prefab in this folder");

  Hangar hangar{*ship, {}};
  for (const std::filesystem::path& file : files) {
    const quire::Result<quire::Prefab> prefab = load_craft<Raider>(file);
    if (!prefab) return prefab.error();
    quire::World bench;
    const Raider raider = *bench.get<Raider>(bench.instantiate(*prefab));
    if (raider.threat < 1) return unfit(file, "the threat of a raider must be at least 1");
    hangar.raiders.push_back({*prefab, raider});
  }
  return hangar;
}

}  // namespace arena

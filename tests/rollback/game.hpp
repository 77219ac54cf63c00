// A small game whose every tick depends on the inputs, on row order, on unread events and on a Local.
#pragma once

#include <quire/rollback.hpp>

#include <string>
#include <vector>

namespace rollback_test {

using quire::Entity;

struct Input {
  int move = 0;
  bool fire = false;
  std::string chat{};
};
QUIRE_FIELDS(Input, (move, fire, chat));
using Inputs = quire::rollback::Inputs<Input>;

struct Ship {
  int player = 0;
  int x = 0;
  int ticks_present = 0;
};
QUIRE_COMPONENT(Ship, "rollback::ship", (player, x, ticks_present));

struct Shot {
  int age = 0;
  Entity from{};
};
QUIRE_COMPONENT(Shot, "rollback::shot", (age, from));

struct Old {};
QUIRE_COMPONENT(Old, "rollback::old", ());

struct Trace {
  std::uint32_t mixed = 0;
};
QUIRE_COMPONENT(Trace, "rollback::trace", (mixed));

struct Fired {
  int player = 0;
  std::uint64_t tick = 0;

  friend bool operator==(const Fired&, const Fired&) = default;
};
QUIRE_COMPONENT(Fired, "rollback::fired", (player, tick));

inline Input pressed(int player, std::uint64_t tick) {
  const int now = static_cast<int>(tick);
  return {((now / (3 + player)) % 3) - 1, now % (5 + player) == 0, now % 37 == player ? "gg" : ""};
}

struct Game {
  explicit Game(int players, const quire::ScheduleOptions& options = {.threads = 1}) : schedule(world, options) {
    using quire::Stage;
    world.set_resource(Trace{});
    for (int player = 0; player < players; ++player) world.spawn(Ship{player});
    schedule.add(Stage::pre_physics, "trace",
                 [](quire::Query<const Shot>& shots, quire::EventReader<Fired>& fired, quire::Res<Trace>& trace,
                    quire::Local<std::uint32_t>& runs) {
                   const auto mix = [&](auto number) {
                     trace->mixed = (trace->mixed * 31) + static_cast<std::uint32_t>(number);
                   };
                   for (auto [id, shot] : shots.with_entity()) mix(id.index());
                   for (const Fired& event : fired.read()) mix(event.player);
                   mix(++*runs);
                 });
    schedule.add(
        Stage::physics, "steer",
        [this](quire::Query<Ship>& ships, quire::Res<const Inputs>& inputs, quire::Res<const quire::Time>& time,
               quire::EventWriter<Fired>& fired, quire::Commands& commands) {
          for (auto [id, ship] : ships.with_entity()) {
            const Input& input = (*inputs)[ship.player];
            ship.x += input.move + static_cast<int>(input.chat.size()) + (time->tick == cheats_at ? 1 : 0);
            ship.ticks_present += inputs->present(ship.player) ? 1 : 0;
            if (!input.fire) continue;
            commands.spawn(Shot{ship.player, id});
            fired.send(Fired{ship.player, time->tick});
          }
        });
    schedule.add(Stage::post_physics, "age", [](quire::Query<Shot>& shots, quire::Commands& commands) {
      for (auto [id, shot] : shots.with_entity()) {
        if (++shot.age == 9) commands.add<Old>(id);
        if (shot.age > 20 + static_cast<int>(id.index() % 7)) commands.despawn(id);
      }
    });
    schedule.add(Stage::render, "sounds", [this](quire::EventReader<Fired, quire::Confirmed>& fired) {
      for (const Fired& event : fired.read()) heard.push_back(event);
    });
  }

  [[nodiscard]] Ship ship(int player) const {
    for (auto [one] : world.query<const Ship>()) {
      if (one.player == player) return one;
    }
    return {};
  }

  quire::World world;
  quire::Schedule schedule;
  std::uint64_t cheats_at = 0;
  std::vector<Fired> heard;
};

}  // namespace rollback_test

// Rollback: two players, each in a process of its own, send each other only their inputs over an encrypted link.
//
//   rollback         listens, and starts the other player
//   rollback PORT    is that other player

#include <quire/rollback_enet.hpp>

#include <cstdlib>
#include <future>
#include <iostream>
#include <string>

using namespace std::chrono_literals;
namespace rollback = quire::rollback;

struct Input {
  int move = 0;
  bool fire = false;
};
QUIRE_FIELDS(Input, (move, fire));

struct Ship {
  int player;
  int hits = 0;
};
QUIRE_COMPONENT(Ship, "game::ship", (player, hits));
struct Position {
  int x;
};
QUIRE_COMPONENT(Position, "game::position", (x));
struct Shot {
  int speed;
};
QUIRE_COMPONENT(Shot, "game::shot", (speed));
struct Hit {
  quire::Entity ship;
  std::uint64_t tick;
};
QUIRE_COMPONENT(Hit, "game::hit", (ship, tick));

constexpr std::uint64_t last_tick = 120;

void steer(quire::Query<const Ship, Position>& ships, quire::Res<const rollback::Inputs<Input>>& inputs,
           quire::Commands& commands) {
  for (auto [ship, position] : ships) {
    const Input input = (*inputs)[ship.player];
    const int speed = ship.player == 0 ? 3 : -3;
    position.x += input.move;
    if (input.fire) commands.spawn(Position{position.x + speed}, Shot{speed});
  }
}

void fly(quire::Query<const Shot, Position, quire::Without<Ship>>& shots, quire::Query<Ship, const Position>& ships,
         quire::Res<const quire::Time>& time, quire::EventWriter<Hit>& hits, quire::Commands& commands) {
  for (auto [id, shot, position] : shots.with_entity()) {
    position.x += shot.speed;
    for (auto [victim, ship, target] : ships.with_entity()) {
      if (std::abs(position.x - target.x) > 1) continue;
      ++ship.hits;
      hits.send(Hit{victim, time->tick});
      commands.despawn(id);
    }
  }
}

/// Stands in for the keyboard. After the last tick nothing happens any more.
Input pressed(int player, std::uint64_t tick) {
  const int now = static_cast<int>(tick);
  return tick + 20 < last_tick ? Input{((now / (7 + player)) % 3) - 1, now % (9 + (4 * player)) == 0} : Input{};
}

int main(int argc, char** argv) {
  quire::World world;
  world.spawn(Ship{0}, Position{0});
  world.spawn(Ship{1}, Position{40});
  quire::Schedule schedule(world, {.threads = 1});
  schedule.add(quire::Stage::pre_physics, "steer", steer);
  schedule.add(quire::Stage::physics, "fly", fly);

  // A hit that was only guessed makes no sound, and a true one sounds once however often its tick is run.
  int sounds = 0;
  schedule.add(quire::Stage::render, "sounds", [&](quire::EventReader<Hit, quire::Confirmed>& hits) {
    for (const Hit& hit : hits.read()) sounds += hit.tick <= last_tick ? 1 : 0;
  });

  const int player = argc > 1 ? 1 : 0;
  rollback::Session<Input> session(schedule, {.players = 2, .local = player});
  rollback::EnetLink link =
      player == 0 ? *rollback::EnetLink::listen(session, {.simulated_loss = 0.1, .simulated_latency = 20ms})
                  : *rollback::EnetLink::connect(session, {.port = static_cast<std::uint16_t>(std::atoi(argv[1]))});
  std::future<int> other;
  if (player == 0) {
    const std::string command = std::string("\"") + argv[0] + "\" " + std::to_string(link.port());
    other = std::async(std::launch::async, [command] { return std::system(command.c_str()); });
  }

  // The listener has the last word, and stays until the other has gone.
  const auto is_over = [&] {
    if (player == 0) return other.wait_for(0s) == std::future_status::ready && link.connections() == 0;
    return link.error() || session.confirmed_tick() > last_tick + 30;
  };
  while (!is_over() && !session.desync()) {
    link.receive(4ms);
    session.advance(pressed(player, session.tick()));
    link.send();
    schedule.frame(0.004F);
  }

  if (const auto desync = session.desync())
    std::cout << "tick " << desync->tick << ": " << desync->difference.message << '\n';
  std::cout << "player " << player << " heard " << sounds << " hits:";
  for (auto [ship] : world.query<const Ship>()) std::cout << ' ' << ship.hits;
  std::cout << (player == 0 && session.stats().rollbacks != 0 ? ", after some rollbacks\n" : "\n");
  return player == 0 ? other.get() : 0;
}

// Output:
// player 1 heard 17 hits: 6 11
// player 0 heard 17 hits: 6 11, after some rollbacks

// Rollback: a peer guesses the other player's input, and when the real one arrives late, rewinds and plays again.

#include <quire/codec.hpp>
#include <quire/schedule.hpp>

#include <algorithm>
#include <array>
#include <iostream>

struct Input {
  int move = 0;
  bool fire = false;

  friend bool operator==(Input, Input) = default;
};
struct Inputs {
  std::array<Input, 2> players;
};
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
};

void steer(quire::Query<const Ship, Position>& ships, quire::Res<const Inputs>& inputs, quire::Commands& commands) {
  for (auto [ship, position] : ships) {
    const Input input = inputs->players[ship.player];
    const int speed = ship.player == 0 ? 3 : -3;
    position.x += input.move;
    if (input.fire) commands.spawn(Position{position.x + speed}, Shot{speed});
  }
}

void fly(quire::Query<const Shot, Position, quire::Without<Ship>>& shots,
         quire::Query<const Position, quire::With<Ship>>& ships, quire::EventWriter<Hit>& hits,
         quire::Commands& commands) {
  for (auto [id, shot, position] : shots.with_entity()) {
    position.x += shot.speed;
    for (auto [ship, target] : ships.with_entity()) {
      if (position.x < target.x - 1 || position.x > target.x + 1) continue;
      hits.send(Hit{ship});
      commands.despawn(id);
    }
  }
}

void score(quire::EventReader<Hit>& hits, quire::Lookup<Ship>& ships) {
  for (const Hit& hit : hits.read()) ++ships.get(hit.ship)->hits;
}

struct Game {
  Game() {
    world.set_resource(Inputs{});
    world.spawn(Ship{0}, Position{0});
    world.spawn(Ship{1}, Position{40});
    schedule.add(quire::Stage::pre_physics, "steer", steer);
    schedule.add(quire::Stage::physics, "fly", fly);
    schedule.add(quire::Stage::post_physics, "score", score);
  }

  void step(Input local, Input remote) {
    world.set_resource(Inputs{{local, remote}});
    schedule.step();
  }

  quire::World world;
  quire::Schedule schedule{world, {.threads = 1}};
};

constexpr int ticks = 120;
constexpr int latency = 5;

/// What a player really pressed.
Input pressed(int player, int tick) { return {((tick / (7 + player)) % 3) - 1, tick % (9 + (4 * player)) == 0}; }

int main() {
  Game straight;
  for (int tick = 0; tick < ticks; ++tick) straight.step(pressed(0, tick), pressed(1, tick));

  Game peer;
  std::array<quire::Snapshot, 16> ring;  // the world before each of the last ticks
  std::array<Input, ticks> remote{};     // confirmed, and from there on guessed
  const auto play = [&](int tick) {
    ring[tick % ring.size()] = *quire::snapshot(peer.world);
    peer.step(pressed(0, tick), remote[tick]);
  };

  int rollbacks = 0;
  for (int now = 0; now < ticks + latency; ++now) {
    const int late = now - latency;
    if (late >= 0 && pressed(1, late) != remote[late]) {
      std::fill(remote.begin() + late, remote.end(), pressed(1, late));  // the guess is that nothing changes
      *quire::restore(peer.world, ring[late % ring.size()]);
      for (int tick = late; tick < std::min(now, ticks); ++tick) play(tick);
      ++rollbacks;
    }
    if (now < ticks) play(now);
  }

  std::cout << "rollbacks: " << rollbacks << '\n';
  for (auto [ship] : peer.world.query<const Ship>()) {
    std::cout << "player " << ship.player << " was hit " << ship.hits << " times\n";
  }
  std::cout << std::hex << "straight run:  " << quire::checksum(straight.world) << '\n'
            << "with rollback: " << quire::checksum(peer.world) << '\n';

  // When checksums do disagree, this finds the place.
  peer.step({}, {.move = 1});
  straight.step({}, {});
  std::cout << quire::first_difference(straight.world, peer.world)->message << '\n';
}

// Output:
// rollbacks: 32
// player 0 was hit 7 times
// player 1 was hit 10 times
// straight run:  1fd337b9b35838e0
// with rollback: 1fd337b9b35838e0
// 2v0, game::position, x: 40 on the left, 41 on the right

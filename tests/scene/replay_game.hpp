// A game in which hooks, change readers, watches, Local values, events, rules and transforms all decide the score.
#pragma once

#include <map>
#include <quire/scene.hpp>

#include "support/externals.hpp"
#include "support/test_world.hpp"

namespace replay_game {

using quire::Entity;
using quire::World;

struct Unit {
  int health = 30;
};
QUIRE_COMPONENT(Unit, "replay::unit", (health));
struct Sword {};
QUIRE_COMPONENT(Sword, "replay::sword", ());
struct Pack {
  std::vector<int> loot;
};
QUIRE_COMPONENT(Pack, "replay::pack", (loot), quire::pooled);
struct Far {};
QUIRE_COMPONENT(Far, "replay::far", ());
struct Hit {
  Entity target;
  int damage = 0;
};
QUIRE_COMPONENT(Hit, "replay::hit", (target, damage));

/// What each part of the game has added up.
struct Score {
  std::uint64_t units = 0, recruits = 0, wounds = 0, arrivals = 0, departures = 0, hits = 0, distance = 0, history = 0;
};
QUIRE_COMPONENT(Score, "replay::score", (units, recruits, wounds, arrivals, departures, hits, distance, history));

inline std::uint64_t roll(std::uint64_t a, std::uint64_t b, std::uint64_t c) {
  std::uint64_t mixed = ((((a * 1000003) + b) * 1000003) + c + 1) * 0x9E3779B97F4A7C15;
  mixed = (mixed ^ (mixed >> 29)) * 0xD1342543DE82EF95;
  return mixed >> 40;
}

class Game {
 public:
  /// With `order_counts`, the score depends on the order of visits too, which only a restore brings back.
  Game(std::uint32_t first_seed, std::size_t threads, bool order_counts = true)
      : seed(first_seed), world({.page_rows = 8}, {.threads = threads}), base_(order_counts ? 31 : 1) {
    world.set_resource(Score{});
    world.set_resource(support::Renderer{});
    world
        .on_add<Unit>([](World& w, Entity unit, const Unit&) {
          ++w.resource_mut<Score>()->units;
          *w.relate<quire::ChildOf>(w.spawn(Sword{}, quire::Transform{.translation = {1, 0, 0}}), unit);
        })
        .release();
    world.on_remove<Unit>([](World& w, Entity, const Unit&) { --w.resource_mut<Score>()->units; }).release();
    world.add_rule(quire::Rule<const quire::Transform, quire::With<Unit>>("far")
                       .enter_when([](const quire::Transform& t) { return t.translation.x > 4; })
                       .dwell_ticks(2)
                       .budget(2)
                       .park<Pack>()
                       .add<Far>());
    add_readers();
    add_actors();
    world.add_system(quire::Stage::render, "draw",
                     [this](quire::Query<const Unit, quire::Changed<Unit>>& changed, quire::Watch<Unit>& units) {
                       units.left([&](Entity unit) { bars_.erase(unit); });
                       changed.each([&](Entity unit, const Unit& state) { bars_[unit] = state.health; });
                     });
  }

  [[nodiscard]] std::uint64_t tick() const { return world.resource<quire::Time>()->tick; }

  /// One step, by step, tick or frame.
  void advance(std::uint64_t choice) {
    if (choice % 3 == 0) world.step();
    if (choice % 3 == 1) world.tick();
    for (const std::uint64_t before = tick(); choice % 3 == 2 && tick() == before;) world.frame(1.0F / 150);
  }

  void expect_all_parts_took_part() const {
    const Score& score = *world.resource<Score>();
    for (const std::uint64_t part :
         {score.recruits, score.wounds, score.arrivals, score.departures, score.hits, score.distance, score.history}) {
      EXPECT_NE(part, 0U);
    }
  }

  void expect_outside_is_in_step() {
    world.tick();
    std::map<Entity, int> bars;
    std::set<int> bodies;
    world.query<const Unit>().each([&](Entity unit, const Unit& state) { bars[unit] = state.health; });
    world.query<const support::Body, quire::With<Unit>>().each(
        [&](const support::Body& body) { bodies.insert(body.number); });
    EXPECT_EQ(bars_, bars);
    EXPECT_EQ(engine_.bodies, bodies);
    EXPECT_EQ(bodies.size(), bars.size());
    EXPECT_EQ(world.resource<Score>()->units, bars.size());
    EXPECT_EQ(engine_.freed_twice, 0);
    EXPECT_TRUE(support::succeeds(world.validate()));
  }

  std::uint32_t seed;
  quire::GameWorld world;

 private:
  void tally(std::uint64_t& sum, std::uint64_t value) const { sum = (sum * base_) + value + 1; }

  // These come first and let some steps pass, so that they always have something yet to see.
  void add_readers() {
    using quire::Query, quire::Res;
    world
        .add_system(
            quire::Stage::pre_physics, "pay",
            [this](Query<const Unit, quire::Added<Unit>>& recruits, Query<const Unit, quire::Changed<Unit>>& wounded,
                   quire::EventReader<Hit>& hits, Res<Score>& score) {
              recruits.each([&](Entity unit, const Unit&) { tally(score->recruits, unit.bits()); });
              wounded.each([&](const Unit& unit) { tally(score->wounds, unit.health); });
              for (const Hit& hit : hits.read()) tally(score->hits, hit.damage);
            })
        .run_if([](quire::Local<int>& turns) { return ++*turns % 3 != 0; });
    world.add_system(
        quire::Stage::pre_physics, "scout",
        [this](quire::Watch<Unit, Pack>& near,
               Query<const quire::GlobalTransform, quire::With<Sword>, quire::Changed<quire::GlobalTransform>>& swords,
               quire::Local<std::vector<int>>& history, Res<Score>& score) {
          near.entered([&](Entity unit) { tally(score->arrivals, unit.bits()); });
          if (history->size() % 2 == 0) near.left([&](Entity unit) { tally(score->departures, unit.bits()); });
          swords.each([&](const quire::GlobalTransform& at) {
            tally(score->distance, static_cast<std::uint64_t>(at.translation().x));
          });
          history->push_back(static_cast<int>(score->units));
          score->history += (*history)[history->size() / 2];
        });
  }

  void add_actors() {
    using quire::Query, quire::Res;
    world.add_system(quire::Stage::physics, "recruit", [this](quire::Commands& commands, Res<const quire::Time>& time) {
      for (std::uint64_t left = roll(seed, time->tick, 0) % 3; left != 0; --left)
        commands.spawn(Unit{}, Pack{{1}}, quire::Transform{});
    });
    world.add_system(quire::Stage::physics, "march",
                     [this](Query<quire::Mut<quire::Transform>, const support::Body>& units,
                            quire::EventWriter<Hit>& hits, Res<const quire::Time>& time) {
                       units.par_each([&](Entity unit, quire::Mut<quire::Transform> place, const support::Body&) {
                         const std::uint64_t dice = roll(seed, time->tick, unit.bits());
                         if (dice % 3 == 0) place.write().translation.x = static_cast<float>(dice / 3 % 8);
                         if (dice % 4 == 0) hits.send({unit, static_cast<int>(dice % 13)});
                       });
                     });
    world.add_system(quire::Stage::post_physics, "wound",
                     [](quire::EventReader<Hit>& hits, quire::Lookup<Unit>& units, quire::Lookup<Pack>& packs,
                        quire::Commands& commands, quire::Scratch<std::vector<Entity>>& dead) {
                       for (const Hit& hit : hits.read()) {
                         if (Pack* pack = packs.get(hit.target)) pack->loot.push_back(hit.damage);
                         Unit* unit = units.get(hit.target);
                         if (unit == nullptr) continue;
                         unit->health -= hit.damage;
                         if (unit->health <= 0) dead->push_back(hit.target);
                       }
                       for (const Entity unit : *dead) commands.despawn(unit);
                     });
  }

  std::uint64_t base_;
  support::Engine<Unit> engine_{world};
  std::map<Entity, int> bars_;
};

}  // namespace replay_game

// Status effects: how crates give them, and how they wear off.
#include <algorithm>

#include "game/game.hpp"

namespace arena {
namespace {

constexpr float burn_damage_per_second = 14;

void open_crates(quire::EventReader<Catch, quire::SameTick>& catches, quire::Lookup<Hull>& hulls,
                 quire::Commands& commands) {
  for (const auto& [ship, gift] : catches.read()) {
    switch (gift) {
      case Gift::repair:
        if (Hull* hull = hulls.get(ship)) hull->points = std::min(hull->max, hull->points + (hull->max / 2));
        break;
      case Gift::shield:
        commands.set(ship, Shielded{8});
        break;
      case Gift::spread:
        commands.set(ship, Spread{15});
        break;
      case Gift::fire:
        commands.set(ship, Charged{15, Charge::fire});
        break;
      case Gift::frost:
        commands.set(ship, Charged{15, Charge::frost});
        break;
    }
  }
}

void burn(quire::Query<const Burning>& fires, quire::EventWriter<Hit>& hits) {
  fires.each(
      [&](Entity entity, const Burning& fire) { hits.send({entity, fire.lit_by, burn_damage_per_second * step}); });
}

template <class Effect>
void wear_off(quire::Query<Effect>& effects, quire::Commands& commands) {
  effects.each([&](Entity entity, Effect& effect) {
    effect.seconds -= step;
    if (effect.seconds <= 0) commands.remove<Effect>(entity);
  });
}

}  // namespace

void add_effect_systems(quire::GameWorld& game) {
  // Before anything can renew them, or a queued removal would take the new one away.
  game.add_system(quire::Stage::pre_physics, "shields fade", wear_off<Shielded>);
  game.add_system(quire::Stage::pre_physics, "spreads end", wear_off<Spread>);
  game.add_system(quire::Stage::pre_physics, "charges end", wear_off<Charged>);
  game.add_system(quire::Stage::pre_physics, "fires go out", wear_off<Burning>);
  game.add_system(quire::Stage::pre_physics, "frost thaws", wear_off<Chilled>);
  game.add_system(quire::Stage::physics, "burn", burn);
  game.add_system(quire::Stage::post_physics, "open crates", open_crates);
}

}  // namespace arena

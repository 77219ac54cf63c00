#include "quire/scene/game_world.hpp"

namespace quire {

GameWorld::GameWorld(const WorldOptions& world_options, const ScheduleOptions& schedule_options)
    : World(world_options), rules_(*this), propagator_(*this), schedule_(*this, schedule_options) {
  propagator_.add_to(schedule_);
  rules_.add_to(schedule_);
}

}  // namespace quire

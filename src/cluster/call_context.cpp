// Where in a tick a call comes from, in terms that are the same on any number of ranks and threads.
#include <variant>

#include "cluster/node.hpp"
#include "core/access/blocks.hpp"
#include "core/access/system_state.hpp"
#include "core/base/support.hpp"
#include "core/types/registry/task.hpp"
#include "quire/schedule/time.hpp"

namespace quire::detail::clustering {

std::uint64_t tick_of(const Core& core) {
  const auto* time = static_cast<const Time*>(find_resource(core, component_for<Time>()));
  return time != nullptr ? time->tick : 0;
}

std::uint64_t place_of_system(const Core& core) {
  const Task* task = Task::sharing(core);
  if (task == nullptr || task->system.empty()) return UINT64_MAX;
  std::uint64_t place = 0;
  for (const auto& system : present_systems(core)) {
    if (system->name == task->system) break;
    ++place;
  }
  return place;
}

std::optional<GlobalId> id_of_actor(Node& node, const cluster::Cluster::Who& actor, std::string_view role) {
  const Entity* entity = std::get_if<Entity>(&actor);
  if (entity == nullptr) return *std::get_if<GlobalId>(&actor);
  const Core& core = node.roster.core();
  const bool is_dead = !node.roster.world().alive(*entity);
  if (is_dead || find_value(core, *entity, component_for<Ghost>()) != nullptr) {
    if (!node.mistake) {
      node.mistake.emplace(ErrorCode::invalid_argument,
                           text("the ", role, " ", *entity, " was ", is_dead ? "dead" : "a ghost",
                                ". Name one of this rank's own entities"));
    }
    return std::nullopt;
  }
  const auto* id = static_cast<const GlobalId*>(find_value(core, *entity, component_for<GlobalId>()));
  return id != nullptr ? std::optional(*id) : std::nullopt;
}

}  // namespace quire::detail::clustering

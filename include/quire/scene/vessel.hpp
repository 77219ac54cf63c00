#pragma once

#include <concepts>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

#include "quire/core/commands.hpp"
#include "quire/core/world.hpp"
#include "quire/scene/transform.hpp"

namespace quire {
namespace detail {

/// The first GlobalTransform of a child, from its parent's as that stands.
[[nodiscard]] GlobalTransform first_global(const World& world, Entity parent, const Transform& local);
/// Links a new child to its parent, or despawns it if the parent has died by then or the link cannot be made.
void adopt(World& world, Entity parent, Entity child);
void adopt(Commands& commands, const CommandTarget& parent, Pending child);

}  // namespace detail

/// An entity in the making, for a World or a Commands, with the components Ts. Get one from Vessel::at.
/// Each call returns a new builder, which takes over the values of a temporary and copies those of a variable.
template <class Target, class... Ts>
class [[nodiscard]] VesselBuilder {
  static constexpr bool records = std::is_same_v<Target, Commands>;
  using Parent = std::optional<std::conditional_t<records, CommandTarget, Entity>>;
  using Built = std::conditional_t<records, Pending, Entity>;

 public:
  VesselBuilder rotation(const glm::quat& value) && {
    local_.rotation = value;
    return std::move(*this);
  }
  VesselBuilder rotation(const glm::quat& value) const& { return copy().rotation(value); }

  VesselBuilder scale(const glm::vec3& value) && {
    local_.scale = value;
    return std::move(*this);
  }
  VesselBuilder scale(const glm::vec3& value) const& { return copy().scale(value); }
  VesselBuilder scale(float value) && { return std::move(*this).scale(glm::vec3(value)); }
  VesselBuilder scale(float value) const& { return copy().scale(value); }

  /// The position, rotation and scale are then relative to the parent. The null entity means no parent.
  VesselBuilder child_of(Entity parent) && {
    parent_ = parent ? Parent(parent) : std::nullopt;
    return std::move(*this);
  }
  VesselBuilder child_of(Pending parent) && {
    static_assert(records, "quire: only its own Commands knows a Pending. Start with Vessel::at(commands, ...)");
    parent_ = parent;
    return std::move(*this);
  }
  VesselBuilder child_of(Entity parent) const& { return copy().child_of(parent); }
  VesselBuilder child_of(Pending parent) const& { return copy().child_of(parent); }

  template <detail::TypedValue... More>
  VesselBuilder<Target, Ts..., std::remove_cvref_t<More>...> with(More&&... components) && {
    static_assert(detail::occurrences<Transform, std::remove_cvref_t<More>...> == 0 &&
                      detail::occurrences<GlobalTransform, std::remove_cvref_t<More>...> == 0,
                  "quire: a Vessel has its Transform and GlobalTransform already. Pass the Transform to Vessel::at");
    return std::apply(
        [&](Ts&... held) -> VesselBuilder<Target, Ts..., std::remove_cvref_t<More>...> {
          return {*target_, local_, parent_, std::move(held)..., std::forward<More>(components)...};
        },
        components_);
  }
  template <detail::TypedValue... More>
  VesselBuilder<Target, Ts..., std::remove_cvref_t<More>...> with(More&&... components) const& {
    return copy().with(std::forward<More>(components)...);
  }

  /// Spawns the entity with all of its components at once, and returns an Entity, or on a Commands a Pending.
  /// If the parent is dead, nothing is spawned and the Entity is null. A child whose parent dies while the spawn waits
  /// in a queue or a Commands is despawned as it arrives.
  Built build() && {
    GlobalTransform global{local_.matrix()};
    if constexpr (!records) {
      if (parent_ && !target_->alive(*parent_)) return {};
      if (parent_) global = detail::first_global(*target_, *parent_, local_);
    }
    const Built built =
        std::apply([&](Ts&... held) { return target_->spawn(local_, global, std::move(held)...); }, components_);
    if (parent_) detail::adopt(*target_, *parent_, built);
    return built;
  }
  Built build() const& { return copy().build(); }

 private:
  friend class Vessel;
  template <class, class...>
  friend class VesselBuilder;

  template <class... Args>
  VesselBuilder(Target& target, const Transform& local, const Parent& parent, Args&&... components)
      : target_(&target), local_(local), parent_(parent), components_(std::forward<Args>(components)...) {}

  VesselBuilder copy() const {
    static_assert((std::is_copy_constructible_v<Ts> && ...),
                  "quire: this Vessel holds a component that cannot be copied. Write std::move(vessel) before the dot");
    return *this;
  }

  Target* target_;
  Transform local_;
  Parent parent_;
  std::tuple<Ts...> components_;
};

/// Spawns an entity that has a place in the scene: a Transform, a GlobalTransform, and perhaps a parent.
///
///     quire::Entity gun = quire::Vessel::at(world, {1, 0, 0}).scale(2).with(Ammo{30}).child_of(ship).build();
class Vessel {
 public:
  Vessel() = delete;

  static VesselBuilder<World> at(World& world, const glm::vec3& position) { return at(world, Transform{position}); }
  static VesselBuilder<Commands> at(Commands& commands, const glm::vec3& position) {
    return at(commands, Transform{position});
  }

  // Templates, so that a list in braces always means a position.
  static VesselBuilder<World> at(World& world, const std::same_as<Transform> auto& transform) {
    return {world, transform, std::nullopt};
  }
  static VesselBuilder<Commands> at(Commands& commands, const std::same_as<Transform> auto& transform) {
    return {commands, transform, std::nullopt};
  }
};

}  // namespace quire

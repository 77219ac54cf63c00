// Which entities one client may see.
#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "quire/core/world.hpp"

namespace quire::detail::replication {

/// The settings of a client, or of an audience, whose members then have them too.
class Interest {
 public:
  /// An entity takes the highest of its own and its ancestors'. `far` and `near` come from a view.
  enum class Visibility : std::uint8_t { nothing, far, near, shown, hidden };

  explicit Interest(bool by_default = false) : by_default_(by_default) {}
  Interest(const Interest&) = delete;
  Interest& operator=(const Interest&) = delete;

  [[nodiscard]] Visibility setting(Entity entity) const {
    const auto found = settings_.find(entity);
    return found != settings_.end() ? found->second : Visibility::nothing;
  }
  void set(const World& world, Entity entity, Visibility visibility);
  void forget_dead(const World& world);

  /// Makes it a member of an audience, which must stay where it is until the member leaves.
  void join(Interest& audience);
  void leave(Interest& audience);
  /// For a member that is about to go.
  void leave_all() noexcept;
  [[nodiscard]] const std::vector<Interest*>& members() const noexcept { return members_; }
  [[nodiscard]] bool is_in(const Interest& audience) const noexcept;
  /// Has the next review look at each entity that has a setting in `other`.
  void review_settings_of(const Interest& other);

  /// From now on, entities that have this component count only while they are near. Null ends that.
  /// The place of an ancestor for which `is_at_origin` holds says nothing of its descendants.
  void set_place(ComponentId place, Function<bool(Entity)> is_at_origin = {});
  [[nodiscard]] ComponentId place() const noexcept { return place_; }
  /// By rising index.
  [[nodiscard]] const std::vector<Entity>& near() const noexcept { return near_; }
  /// Swaps the list. review_later must have been told of each that differs.
  void swap_near(std::vector<Entity>& near) noexcept { near_.swap(near); }
  void review_later(Entity entity) { reset_.push_back(entity); }

  /// Caches the ancestors' answers, so call forget() first if the hierarchy may have changed.
  [[nodiscard]] bool shows(const World& world, Entity entity);
  [[nodiscard]] bool shows_all() const noexcept { return by_default_ && is_blank(); }
  void forget() {
    if (!answers_.empty()) answers_ = Answers();
  }
  /// Calls `visit` for each entity whose answer may have changed, by a call here or because it or an ancestor has
  /// `moved`.
  void review(const World& world, std::span<const Entity> moved, FunctionRef<void(Entity)> visit);
  /// The entities that a review would start from.
  [[nodiscard]] std::size_t reset_count() const noexcept { return reset_.size(); }
  [[nodiscard]] std::vector<Entity> take_reset() noexcept { return std::exchange(reset_, {}); }

  /// An audience's changes are reviewed by its members.
  bool is_audience = false;

 private:
  using Answers = std::unordered_map<Entity, Visibility>;

  [[nodiscard]] bool is_blank() const noexcept { return settings_.empty() && audiences_.empty() && !place_; }
  [[nodiscard]] Visibility under(const World& world, Visibility above, Entity entity, bool as_ancestor) const;
  /// Forgets the settings of the dead, when they are most of all.
  void sweep(const World& world);

  bool by_default_;
  Answers settings_;
  std::vector<Interest*> audiences_;
  std::vector<Interest*> members_;
  ComponentId place_;
  Function<bool(Entity)> is_at_origin_;
  std::vector<Entity> near_;
  std::vector<Entity> reset_;
  bool reviews_all_ = false;
  Answers answers_;
  std::vector<Entity> chain_;
};

}  // namespace quire::detail::replication

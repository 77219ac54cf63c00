// Who needs to hear when a component is inserted, written, moved or removed.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <span>
#include <vector>

#include "core/change_log.hpp"
#include "core/id_map.hpp"
#include "core/registry.hpp"
#include "quire/core/connection.hpp"
#include "quire/core/world.hpp"

namespace quire::detail {

struct Archetype;
struct Observed;

struct Hook {
  World::HookFunction function;
  /// Null once it is disconnected, or its world is gone.
  Core* core = nullptr;
  Observed* observed = nullptr;
};

/// The observers of one component in one world.
struct Observed {
  const Component* component = nullptr;
  /// Orders the hooks of undescribed types: when the first was connected.
  std::uint64_t rank = 0;
  /// Archetypes and pools point at it.
  bool linked = false;
  std::unique_ptr<ChangeLog> changed;
  std::unique_ptr<ChangeLog> added;
  std::vector<Watcher*> watchers;
  std::array<std::vector<std::shared_ptr<Hook>>, 4> hooks;

  [[nodiscard]] auto& hooks_of(HookKind kind) noexcept { return hooks[static_cast<std::size_t>(kind)]; }
  [[nodiscard]] bool active() const noexcept;

  /// `ids` gained the component, at consecutive rows of one page.
  void inserted(const Entity* ids, Location first, std::uint32_t count, bool whole = false) const noexcept;
  void membership_changed(Entity entity) const noexcept;
  void moved(Location from, Location to) const noexcept;
  void swapped(Location left, Location right) const noexcept;
  void drop_page(std::uint32_t page) const noexcept;
};

class Observers {
 public:
  explicit Observers(Core& core) : core_(core) {}
  Observers(const Observers&) = delete;
  Observers& operator=(const Observers&) = delete;
  ~Observers() = default;

  [[nodiscard]] Observed* find(const Component& component) const noexcept { return observed_.get(component.index); }
  [[nodiscard]] ChangeLog* changed_log(const Component& component) const noexcept {
    const Observed* observed = find(component);
    return observed != nullptr ? observed->changed.get() : nullptr;
  }

  /// Starts a reader at `cursor`, making the log if it is the first.
  ChangeLog& attach(const Component& component, bool additions, Cursor& cursor);
  void detach(const Component& component, bool additions, Cursor& cursor) noexcept;
  /// A version for a reader's cursor and its own writes. Every later write by others has a higher one.
  [[nodiscard]] std::uint64_t begin_read() noexcept { return clock_.fetch_add(2, std::memory_order_relaxed) + 1; }

  /// With a null component, the watcher hears of every spawn and despawn.
  void attach(const Component* component, Watcher& watcher);
  void detach(const Component* component, Watcher& watcher) noexcept;
  void existence_changed(Entity entity) const noexcept;
  [[nodiscard]] bool watches_existence() const noexcept { return !existence_watchers_.empty(); }

  std::shared_ptr<Hook> connect(const Component& component, HookKind kind, World::HookFunction function);
  void disconnect(Hook& hook) noexcept;
  void disconnect_all() noexcept;
  [[nodiscard]] bool any_hooks() const noexcept { return hook_count_ != 0; }
  /// How many calls of run_hooks are under way, one inside the other.
  [[nodiscard]] std::size_t nesting() const noexcept { return running_; }
  /// Runs the hooks of these components, which the entity has. Null entries are skipped.
  void run_hooks(HookKind kind, Entity entity, std::span<const Component* const> components) {
    if (!muted_) run_hooks_with(kind, entity, components, nullptr);
  }
  /// The same even while muted. If there are `values`, one for each component, the hooks get those.
  void run_hooks_with(HookKind kind, Entity entity, std::span<const Component* const> components,
                      const void* const* values);
  /// For changes that are about to be undone, of which no hook should hear.
  void set_muted(bool muted) noexcept { muted_ = muted; }

  /// Points an archetype at the observers of its components.
  void link(Archetype& archetype) const;
  [[nodiscard]] std::size_t heap_bytes() const noexcept;

 private:
  Observed& ensure(const Component& component);
  void relink(Observed& observed);
  void link_all();
  void drop_disconnected() noexcept;

  Core& core_;
  IdMap<std::unique_ptr<Observed>> observed_;
  std::vector<Watcher*> existence_watchers_;
  std::atomic<std::uint64_t> clock_{1};
  std::size_t hook_count_ = 0;
  bool muted_ = false;
  std::uint64_t next_rank_ = 1;
  /// A hook that is disconnected while hooks run stays in its list until they end.
  std::size_t running_ = 0;
  std::vector<Observed*> untidy_;
};

}  // namespace quire::detail

// World reference: a handle on a world, and what that world is in the middle of.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/support.hpp"
#include "core/types/registry/registry.hpp"
#include "quire/core/world.hpp"

namespace quire::detail {

[[nodiscard]] World& front_of(const Core& core) noexcept;

/// Follows a world when that moves, and knows when it has gone.
class WorldRef {
 public:
  /// `holder` starts the message of a use after the world has gone, as in "a Rules". It must be a literal.
  explicit WorldRef(const Core& core, std::string_view holder = "a part of Quire");
  explicit WorldRef(const World& world, std::string_view holder = "a part of Quire") : WorldRef(world.core(), holder) {}

  /// False once the world is gone.
  explicit operator bool() const noexcept { return anchor_->core != nullptr; }
  [[nodiscard]] bool is(const Core& core) const noexcept { return anchor_->core == &core; }
  /// A failure if the world is gone.
  [[nodiscard]] Core& core() const {
    if (anchor_->core == nullptr) fail_without_world();
    return *anchor_->core;
  }
  World& operator*() const { return front_of(core()); }
  World* operator->() const { return &front_of(core()); }

 private:
  [[noreturn]] void fail_without_world() const;

  std::shared_ptr<Anchor> anchor_;
  std::string_view holder_;
};

/// Keeps a world busy, so that structural changes wait. Call finish() on the way out, to let a hook's exception pass.
class Scope {
 public:
  explicit Scope(Core& core) noexcept;
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope() {
    if (core_ != nullptr) abandon();
  }

  void finish();

 private:
  void abandon() noexcept;

  Core* core_;
};

/// Sends each get_mut through the library's checks, for as long as threads share one pass.
class ParallelScope {
 public:
  explicit ParallelScope(Core& core) noexcept;
  ParallelScope(const ParallelScope&) = delete;
  ParallelScope& operator=(const ParallelScope&) = delete;
  ~ParallelScope();

 private:
  Core& core_;
};

/// Says what is changing a world, for as long as it exists.
class CauseScope {
 public:
  CauseScope(Core& core, Cause cause) noexcept;
  CauseScope(const CauseScope&) = delete;
  CauseScope& operator=(const CauseScope&) = delete;
  ~CauseScope() { cause_ = before_; }

 private:
  Cause& cause_;
  Cause before_;
};

/// A loop, a hook, or a component's constructor or destructor is running.
[[nodiscard]] bool is_running(const Core& core) noexcept;
/// Structural changes must wait: something is running, or queued commands are waiting for memory.
[[nodiscard]] bool is_busy(const Core& core) noexcept;
/// Applies the commands that have waited for memory, unless something is running. Then returns is_busy.
bool catch_up(Core& core);
/// The world is being destroyed.
[[nodiscard]] bool is_closing(const Core& core) noexcept;
/// A restore or a load is running the user's code.
[[nodiscard]] bool is_replacing(const Core& core) noexcept;
[[nodiscard]] bool has_queued(const Core& core) noexcept;
[[nodiscard]] bool has_queued_for(const Core& core, Entity entity) noexcept;

/// Asked before each command runs, queued or from a Commands. False skips the command, so the changes of code that is
/// not trusted can be stopped after that code has ended.
using CommandGuard = FunctionRef<bool()>;
/// Returns the guard that the world had. Null stands for none.
const CommandGuard* exchange_guard(Core& core, const CommandGuard* guard) noexcept;
/// Answers for commands that are applied after its own code has returned. It must call `apply` once, which runs some
/// of them and throws the first of their exceptions. It may set a guard meanwhile.
using Sponsor = Function<void(FunctionRef<void()> apply)>;
/// Calls `work` while something is running. The commands that it queues, and those that their hooks queue, will be
/// applied through the sponsor.
void queue_through(Core& core, std::shared_ptr<Sponsor> sponsor, FunctionRef<void()> work);

/// Options for another world that can take this one's snapshots and visit its rows in the same order.
[[nodiscard]] WorldOptions options_of(const Core& core);

/// Where par_each runs outside a system, or null for the pool that the process shares.
[[nodiscard]] Executor*& default_executor(Core& core) noexcept;
/// Where the scene module keeps the world's rules.
[[nodiscard]] std::weak_ptr<void>& rule_book_slot(Core& core) noexcept;

/// The world has had a page, a pool or a resource of the component, or has loaded a file that lists it.
[[nodiscard]] bool has_used(const Core& core, const Component& component) noexcept;
/// The components that the world has used, but for those whose plugin has gone or has replaced them.
[[nodiscard]] std::vector<const Component*> used_components(const Core& core);
/// Of a component and the other versions of it that plugins have brought, the one for this world. Null for none.
[[nodiscard]] const Component* current_version(const Core& core, const Component& component);

/// Counts that take constant time, unlike World::stats.
struct StorageCounts {
  /// Taken from the world's memory resource.
  std::size_t bytes;
  /// With the dormant ones.
  /// With all that unsettled rows may yet need, so only a difference between two counts means anything.
  std::size_t archetypes;
  std::size_t pages;
  std::size_t entities;
};
[[nodiscard]] StorageCounts storage_counts(const Core& core) noexcept;

}  // namespace quire::detail

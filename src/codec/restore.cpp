#include <optional>

#include "codec/restore_hooks.hpp"
#include "codec/restore_pages.hpp"
#include "codec/snapshot_data.hpp"
#include "codec/snapshot_entities.hpp"
#include "codec/snapshot_links.hpp"
#include "codec/snapshot_pools.hpp"
#include "codec/snapshot_resources.hpp"
#include "quire/codec/snapshot.hpp"

namespace quire {
namespace detail {
namespace {

/// All that must change for a world to be as an image has it. Its steps come in the order declared, and are good only
/// while nothing else writes to the world.
class Rewrite {
 public:
  /// Finds the stale chunks, and requests copies of those whose values have a lifetime.
  Rewrite(Core& core, const Baseline& base, const WorldImage& target, StagedChunks& staged)
      : entities_(core.entities, base, target.entities, staged),
        pages_(core, base, target.pages, staged),
        pools_(core.pools, base, target.pools, staged),
        links_(core, base, target.relations, staged),
        resources_(core.resources, base, target.resources, staged) {}

  /// Takes the memory that commit needs.
  void reserve() {
    entities_.reserve();
    pages_.reserve();
    pools_.reserve();
    links_.reserve();
    resources_.reserve();
  }

  [[nodiscard]] Notices compare() const {
    Notices notices;
    pages_.compare(notices);
    pools_.compare(notices);
    links_.compare(notices);
    notices.finish();
    return notices;
  }

  void commit() noexcept {
    entities_.commit();
    pages_.commit();
    pools_.commit();
    links_.commit();
    resources_.commit();
  }

 private:
  EntityRewrite entities_;
  PageRewrite pages_;
  PoolRewrite pools_;
  LinkRewrite links_;
  ResourceRewrite resources_;
};

class Restorer {
 public:
  Restorer(Core& core, std::shared_ptr<const SnapshotData> snapshot)
      : core_(core), snapshot_(std::move(snapshot)), keeper_(BaselineKeeper::of(core)), base_(keeper_.get()) {}

  void run() {
    plan();
    std::optional<HookCalls> hooks;
    on_the_old_world([&] { hooks.emplace(notices_).run_before(core_); });
    if (hooks->may_change_the_old_world()) plan();

    Scope scope(core_);
    core_.events.restore(snapshot_->events);
    commit();
    rewrite_.reset();  // and with it the old values
    hooks->run_after(core_);
    hooks.reset();
    scope.finish();
  }

 private:
  /// Runs the user's code before the rewrite. What that queues is applied at once, to be undone with the rest: later it
  /// would spoil the restored world, whose ids may mean other entities.
  template <class F>
  void on_the_old_world(F&& job) {
    Scope scope(core_);
    core_.observers.set_muted(true);
    const OnExit unmute([&] { core_.observers.set_muted(false); });
    job();
    scope.finish();
  }

  /// Starts again after any copy constructor has run, as it may have written to the world.
  void plan() {
    for (bool copied = true; copied;) {
      on_the_old_world([&] {
        rewrite_.emplace(core_, base_, *snapshot_->image, staged_);
        copied = staged_.copy_requested();
        if (!copied) rewrite_->reserve();
      });
    }
    notices_ = rewrite_->compare();
  }

  void commit() noexcept {
    rewrite_->commit();
    ++core_.restores;
    notices_.tell_readers(core_);
    Baseline next = BaselineKeeper::close_version(core_);
    next.image = snapshot_->image;
    keeper_.set(std::move(next));
    // After the baseline, because gathering a group moves values away from where the image has them.
    restore_groups(core_.pools, snapshot_->image->groups);
  }

  Core& core_;
  /// Its own reference, as a hook may drop the caller's.
  std::shared_ptr<const SnapshotData> snapshot_;
  BaselineKeeper& keeper_;
  Baseline base_;
  StagedChunks staged_;
  std::optional<Rewrite> rewrite_;
  Notices notices_;
};

}  // namespace
}  // namespace detail

Result<void> restore(World& world, const Snapshot& snapshot) {
  detail::Core& core = world.core();
  if (!snapshot)
    return Error(ErrorCode::invalid_argument, "cannot restore an empty Snapshot. Take one with snapshot()");
  if (core.queue.busy()) {
    return Error(ErrorCode::busy, "cannot restore a snapshot inside a loop or a hook. Restore it after the loop");
  }
  const detail::EntityTableImage& entities = snapshot.data_->image->entities;
  if (entities.first_index != core.entities.first() || entities.last_index != core.entities.last()) {
    return Error(ErrorCode::invalid_argument,
                 detail::text("cannot restore a snapshot of the indices ", entities.first_index, " to ",
                              entities.last_index, " into a world of ", core.entities.first(), " to ",
                              core.entities.last(), ". Give both the same range in WorldOptions"));
  }
  detail::Restorer(core, snapshot.data_).run();
  return {};
}

}  // namespace quire

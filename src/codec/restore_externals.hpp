#pragma once

#include <vector>

#include "codec/snapshot_entities.hpp"

namespace quire::detail {

/// The entities that have external components, where a restore will rewrite their records.
class ExternalOwners {
 public:
  ExternalOwners() = default;
  ExternalOwners(const Core& core, const EntityRewrite& entities);

  /// Some of them do not live through the restore.
  [[nodiscard]] bool any_doomed() const noexcept { return !doomed_.empty(); }
  /// Takes the external components off those, with on_remove.
  void remove_from_doomed(Core& core) const;
  /// The same with no hooks.
  void erase_from_doomed() const noexcept;
  /// Tells the restored records of the others that they are in pools.
  void flag_survivors(Core& core) const noexcept;

 private:
  std::vector<SparseSet*> pools_;
  std::vector<Entity> doomed_;
  std::vector<Entity> survivors_;
};

}  // namespace quire::detail

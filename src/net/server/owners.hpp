// Which of an owner's writes the server still takes.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string>

#include "core/access/world_ref.hpp"
#include "net/server/shadow.hpp"

namespace quire::detail::replication {

/// The server overrules an owner by refusing a write, by changing a component that the owner has written, or by handing
/// the entity over. The writes that are on their way then are void.
class Owners {
 public:
  Owners(WorldRef world, ValueCodec& codec) : world_(std::move(world)), codec_(codec) {}

  void hand_over(Entity entity, ClientId client);
  /// False for a write that is repeated, overtaken or void. Until `taken` or `refused` follows, it may come again.
  [[nodiscard]] bool admit(Entity entity, const Receipt& write);
  void taken(Entity entity, const Receipt& write, std::span<const ValueEntry> entries);
  void refused(Entity entity, const Receipt& write);
  /// Empty unless the entity's owner has written the component, and that has a precision.
  [[nodiscard]] ByteSpan last_proposed(Entity entity, const Component& component) const;

  /// After a tick's values have been stored, stores the receipts that have changed.
  void issue_receipts(Shadow& shadow, const Kind& receipt);

 private:
  struct OwnerState {
    Receipt receipt;
    /// The encoded values that its writes left, by component.
    std::map<const Component*, std::string> written{};
    /// What it last wrote of the components that have a precision.
    std::map<const Component*, std::string> proposed{};
  };

  void overrule(Entity entity, OwnerState& owner);
  void notice_server_writes(Entity entity, OwnerState& owner);

  WorldRef world_;
  ValueCodec& codec_;
  std::map<Entity, OwnerState> owners_;
  std::set<Entity> due_;
  std::uint64_t last_epoch_ = 0;
};

}  // namespace quire::detail::replication

#include "net/server/owners.hpp"

#include <algorithm>
#include "core/access/blocks.hpp"
#include "core/access/value_source.hpp"

namespace quire::detail::replication {

void Owners::overrule(Entity entity, OwnerState& owner) {
  due_.insert(entity);
  owner.receipt.epoch = ++last_epoch_;
  owner.written.clear();
  owner.proposed.clear();
}

void Owners::hand_over(Entity entity, ClientId client) {
  if (client == net::server_authority) {
    owners_.erase(entity);
  } else {
    overrule(entity, owners_[entity] = {{.client = client}});
  }
}

void Owners::notice_server_writes(Entity entity, OwnerState& owner) {
  const auto differs = [&](const auto& written) {
    refresh_values(world_.core(), *written.first);
    const void* now = find_value(world_.core(), entity, *written.first);
    return now != nullptr && as_key(codec_.encode(*written.first, now)) != written.second;
  };
  if (std::ranges::any_of(owner.written, differs)) overrule(entity, owner);
}

bool Owners::admit(Entity entity, const Receipt& write) {
  const auto found = owners_.find(entity);
  if (found == owners_.end()) return false;
  OwnerState& owner = found->second;
  notice_server_writes(entity, owner);
  const Receipt& last = owner.receipt;
  return write.client == last.client && write.epoch == last.epoch && write.write > last.write;
}

void Owners::refused(Entity entity, const Receipt& write) {
  OwnerState& owner = owners_.at(entity);
  overrule(entity, owner);
  owner.receipt.write = write.write;
}

void Owners::taken(Entity entity, const Receipt& write, std::span<const ValueEntry> entries) {
  due_.insert(entity);
  owners_.at(entity).receipt = write;
  for (const ValueEntry& entry : entries) {
    const Component& component = *entry.kind->component;
    if (!entry.kind->plan->is_exact()) assign_to_fit(owners_.at(entity).proposed[&component], as_chars(entry.bytes));
    const void* now = find_value(world_.core(), entity, component);
    if (now != nullptr) assign_to_fit(owners_.at(entity).written[&component], as_key(codec_.encode(component, now)));
  }
}

ByteSpan Owners::last_proposed(Entity entity, const Component& component) const {
  const auto& proposed = owners_.at(entity).proposed;
  const auto found = proposed.find(&component);
  return found != proposed.end() ? as_byte_span(found->second) : ByteSpan();
}

void Owners::issue_receipts(Shadow& shadow, const Kind& receipt) {
  if (!owners_.empty()) {
    for (const std::uint32_t index : shadow.changes().changed) {
      const ShadowEntity& changed = *shadow.slot(index);
      if (changed.identity.authority != net::server_authority) due_.insert(changed.entity);
    }
  }
  for (const Entity entity : due_) {
    const auto found = owners_.find(entity);
    if (found == owners_.end()) continue;
    notice_server_writes(entity, found->second);
    shadow.store(*shadow.find(entity), receipt, std::as_bytes(std::span(&found->second.receipt, 1)));
  }
  due_.clear();
}

}  // namespace quire::detail::replication

// What restores, loads and copies do to authority and visibility.
#pragma once

#include <map>
#include <vector>

#include "net/interest.hpp"
#include "net/packet.hpp"
#include "net/world_link.hpp"

namespace quire::detail::replication {

/// One entity's visibility, kept on it so that snapshots and files hold it.
struct Audience {
  /// The Server whose clients these are.
  std::uint64_t server = 0;
  std::vector<ClientId> hidden{};
  std::vector<ClientId> shown{};

  friend bool operator==(const Audience&, const Audience&) = default;
};
QUIRE_COMPONENT(Audience, "quire::audience", (server, hidden, shown), pooled, uncounted);

class StoredSettings {
 public:
  explicit StoredSettings(WorldLink world);
  StoredSettings(const StoredSettings&) = delete;
  StoredSettings& operator=(const StoredSettings&) = delete;
  ~StoredSettings() = default;

  /// The interest must stay where it is until its client is removed.
  void add_client(ClientId client, Interest& interest) { interests_.emplace(client, &interest); }
  void remove_client(ClientId client) noexcept { interests_.erase(client); }

  void set_visible(ClientId client, Entity entity, bool visible);
  /// Gives the interests what restores and loads have brought back. What they hide stays hidden.
  void catch_up();

 private:
  struct Call {
    ClientId client;
    Entity entity;
    bool visible;
  };

  [[nodiscard]] bool is_replacing() const { return world_.core().replacement != nullptr; }
  void follow_identities();
  void follow_audiences();
  void apply(const Call& call);
  void merge(Entity entity);

  WorldLink world_;
  std::uint64_t id_;
  std::map<ClientId, Interest*> interests_;
  /// The entities whose Audience a restore or a load has changed.
  std::vector<Entity> returned_;
  /// Those that hooks made meanwhile.
  std::vector<Call> late_calls_;
  /// What the entities that a load has taken away had, for those that it brings back.
  std::map<Entity, NetworkIdentity> owned_;
  std::vector<Connection> hooks_;
};

}  // namespace quire::detail::replication

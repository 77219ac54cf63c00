// What restores, loads, regions and copies do to authority and visibility.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "core/access/world_ref.hpp"
#include "net/server/interest.hpp"
#include "net/wire/packet.hpp"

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

/// The Server whose clients the authorities in a world name. A resource, so that a snapshot holds it beside them.
struct AuthorityIssuer {
  std::uint64_t server = 0;
};
QUIRE_COMPONENT(AuthorityIssuer, "quire::authority_issuer", (server), resource_only, transient);

class StoredSettings {
 public:
  explicit StoredSettings(WorldRef world);
  StoredSettings(const StoredSettings&) = delete;
  StoredSettings& operator=(const StoredSettings&) = delete;

  /// The interest must stay where it is until its client is removed.
  void add_client(ClientId client, Interest& interest) { interests_.emplace(client, &interest); }
  void remove_client(ClientId client) noexcept { interests_.erase(client); }

  void set_visible(ClientId client, Entity entity, bool visible);
  /// The clients for which the entity itself is set to hidden. Good until the world changes.
  [[nodiscard]] std::span<const ClientId> hidden_from(Entity entity) const;
  /// Gives the interests what restores and loads have brought back. What they hide stays hidden. Takes
  /// back the authority that came with a snapshot from another Server.
  void catch_up();

 private:
  struct VisibilityCall {
    ClientId client;
    Entity entity;
    bool visible;
  };

  [[nodiscard]] bool is_replacing() const { return detail::is_replacing(world_.core()); }
  void take_back_authority();
  void check_issuer();
  void sweep_ended();
  void sweep_owned_away();
  void forget_predecessor(Entity entity);
  void follow_identities();
  void follow_audiences();
  void apply(const VisibilityCall& call);
  void merge(Entity entity);

  WorldRef world_;
  std::uint64_t id_;
  std::uint64_t restores_;
  std::map<ClientId, Interest*> interests_;
  /// The entities that had settings when they lost their identity. After a restore or a load, a new entity may get such
  /// an id.
  std::set<Entity> ended_;
  /// The entities whose Audience a restore or a load has changed.
  std::vector<Entity> returned_;
  /// The calls of set_visible that hooks made during a restore or a load.
  std::vector<VisibilityCall> late_calls_;
  /// What the entities that a load has taken away had, for those that it brings back.
  std::map<Entity, NetworkIdentity> owned_;
  /// The clients that had authority over entities when those were detached.
  std::map<Entity, ClientId> owned_away_;
  std::size_t owned_away_after_sweep_ = 0;
  std::vector<Connection> hooks_;
};

}  // namespace quire::detail::replication

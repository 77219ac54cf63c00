// Brings the shadow up to date from the world's change logs.
#pragma once

#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "core/access/world_ref.hpp"
#include "net/server/owners.hpp"
#include "net/server/shadow.hpp"

namespace quire::detail::replication {

/// A resource, so that a restore rewinds it and a replay gives the same ids.
struct LastNetworkId {
  NetworkId id = 0;
};
QUIRE_COMPONENT(LastNetworkId, "quire::last_network_id", (id), resource_only, transient);

class ShadowUpdater {
 public:
  using IsClient = FunctionRef<bool(ClientId)>;

  ShadowUpdater(WorldRef world, const KindCatalog& catalog, ValueCodec& codec, Shadow& shadow);

  /// After one that an exception has cut short, it reads the whole world.
  void run(IsClient is_client);
  /// Has the next run look for entities whose authority is gone.
  void client_left() noexcept { client_left_ = true; }

  [[nodiscard]] Owners& owners() noexcept { return owners_; }

 private:
  struct KindReader {
    const Kind* kind;
    UntypedQuery changed;
    UntypedWatch holders;
  };

  [[nodiscard]] KindReader make_reader(const Kind& kind) const;
  void add_readers();
  /// The entities whose identities may have changed, with the ids that the world has for them.
  using Claims = std::vector<std::pair<Entity, NetworkId>>;

  [[nodiscard]] Claims read_claims(bool all);
  void settle_claims(Claims& claims, IsClient is_client);
  void read_identities(IsClient is_client, bool all);
  [[nodiscard]] bool is_taken(NetworkId id, Entity claimant) const;
  void admit(Entity entity, NetworkId id);
  void store_all(ShadowEntity& entity);
  void read_every_value();
  void release(ShadowEntity& entity);
  void settle_identity(ShadowEntity& entity, IsClient is_client);
  void read_values(KindReader& reader);
  void read_resources();
  void store(ShadowEntity& entity, const Kind& kind, const void* value);
  void store_rounded(ShadowEntity& entity, const Kind& kind, ByteSpan value);
  void store_links(ShadowEntity& entity, const Kind& kind);
  void follow_targets();

  WorldRef world_;
  const KindCatalog& catalog_;
  ValueCodec& codec_;
  Shadow& shadow_;
  KindReader identities_;
  std::vector<KindReader> readers_;
  /// A kind stays here while its plugin is away, since no query may name it then.
  std::vector<const Kind*> without_reader_;
  std::size_t kinds_read_ = first_defined_kind;
  std::unordered_set<NetworkId> ids_;
  /// The ids of the entities that have left in regions, which no copy may take meanwhile.
  std::unordered_map<NetworkId, Entity> away_;
  std::size_t away_after_sweep_ = 0;
  /// The entities that have lost their identity in this run, and live on.
  std::vector<Entity> withdrawn_;
  bool interrupted_ = false;
  bool client_left_ = false;
  Owners owners_;
  std::vector<std::pair<const Entity*, const void*>> batch_;
  Bytes bytes_;
};

}  // namespace quire::detail::replication

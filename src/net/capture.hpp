// Brings the shadow up to date from the world's change logs.
#pragma once

#include <optional>
#include <unordered_set>
#include <vector>

#include "net/owners.hpp"
#include "net/shadow.hpp"
#include "net/world_link.hpp"

namespace quire::detail::replication {

class Capture {
 public:
  using IsClient = FunctionRef<bool(ClientId)>;

  Capture(WorldLink world, const Catalog& catalog, ValueCodec& codec, Shadow& shadow);

  void run(IsClient is_client);
  /// Has the next run look for entities whose authority is gone.
  void client_left() noexcept { client_left_ = true; }

  [[nodiscard]] Owners& owners() noexcept { return owners_; }

 private:
  struct Reader {
    const Kind* kind;
    UntypedQuery changed;
    UntypedWatch holders;
  };

  [[nodiscard]] Reader make_reader(const Kind& kind) const;
  void read_identities(IsClient is_client);
  void admit(Entity entity, NetworkId id);
  void release(ShadowEntity& entity);
  void settle_identity(ShadowEntity& entity, IsClient is_client);
  void read_values(Reader& reader);
  void read_resources();
  void store(ShadowEntity& entity, const Kind& kind, const void* value);

  WorldLink world_;
  const Catalog& catalog_;
  ValueCodec& codec_;
  Shadow& shadow_;
  Reader identities_;
  std::vector<Reader> readers_;
  std::size_t kinds_read_ = first_defined_kind;
  std::unordered_set<NetworkId> ids_;
  NetworkId last_id_ = 0;
  bool client_left_ = false;
  Owners owners_;
  std::vector<std::pair<Entity, const void*>> batch_;
  Bytes links_;
};

}  // namespace quire::detail::replication

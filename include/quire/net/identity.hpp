#pragma once

#include <cstdint>

#include "quire/core/describe.hpp"

namespace quire {
namespace net {

/// Names an entity on the server and on every client. 0 is none.
using NetworkId = std::uint64_t;
/// Names a client of one Server. Ids start at 1 and are never reused.
using ClientId = std::uint32_t;

/// The authority of an entity that no client may write.
inline constexpr ClientId server_authority = 0;

}  // namespace net

/// Makes an entity replicate. Its replicas carry it too.
struct NetworkIdentity {
  /// Set by the next Server::send, which also gives a new one to a copy of an entity.
  net::NetworkId id = 0;
  /// The client that may write the entity's replicated components, and that gets its owner_only ones.
  net::ClientId authority = net::server_authority;

  friend bool operator==(const NetworkIdentity&, const NetworkIdentity&) = default;
};
QUIRE_COMPONENT(NetworkIdentity, "quire::network_identity", (id, authority), replicated, debuggable);

}  // namespace quire

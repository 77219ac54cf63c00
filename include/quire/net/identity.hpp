#pragma once

#include <cstdint>

#include "quire/core/describe.hpp"
#include "quire/core/saved_value.hpp"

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
  /// The client that gets the entity's owner_only components, and may write those that the server has opened. It
  /// means nothing to another Server, so files and prefabs do not carry it.
  net::ClientId authority = net::server_authority;

  friend bool operator==(const NetworkIdentity&, const NetworkIdentity&) = default;
};
QUIRE_COMPONENT(NetworkIdentity, "quire::network_identity", (id, QUIRE_SKIP(authority)), replicated, debuggable,
                version(1, [](NetworkIdentity& /*identity*/, const SavedValue& old) {
                  static_cast<void>(old["authority"].as<net::ClientId>());  // read, so that it is no loss
                }));

}  // namespace quire

#pragma once

#include <quire/net.hpp>
#include <quire/scene.hpp>

#include <memory>

#ifdef ARENA_HAS_INSPECT
#include <quire/inspect.hpp>
#endif

namespace arena {

/// Prints the inspector's address, and serves it for as long as the result lives. `server` is null on a client.
inline quire::Result<std::shared_ptr<void>> open_inspector([[maybe_unused]] quire::GameWorld& game,
                                                           [[maybe_unused]] const quire::net::Server* server) {
#ifdef ARENA_HAS_INSPECT
  auto inspector = quire::inspect::serve(game, {.title = server != nullptr ? "arena server" : "arena client"});
  if (!inspector) return inspector.error();
  if (server != nullptr) inspector->show_traffic(*server);
  return std::shared_ptr<void>(std::make_shared<quire::inspect::Inspector>(*std::move(inspector)));
#else
  return quire::Error(quire::ErrorCode::not_found, "--inspect needs a build with quire::inspect");
#endif
}

}  // namespace arena

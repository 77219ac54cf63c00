#pragma once

#include "quire/schedule/schedule.hpp"

namespace quire::net {

/// Adds the system "quire::net::receive" to Stage::input, which calls `transport.receive()`, and "quire::net::send" to
/// Stage::network_sync, which calls `transport.send()`. Both run alone. The transport must stay where it is for as
/// long as the schedule runs them.
template <class Transport>
void install(Schedule& schedule, Transport& transport) {
  schedule.add(Stage::input, "quire::net::receive", [&transport](World& /*world*/) { transport.receive(); });
  schedule.add(Stage::network_sync, "quire::net::send", [&transport](World& /*world*/) { transport.send(); });
}

}  // namespace quire::net

// What servers, clients and transports share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "quire/core/component.hpp"

namespace quire {
namespace net {

enum class Channel : std::uint8_t {
  reliable,    ///< The transport must deliver each packet once, and in order.
  unreliable,  ///< The transport may lose, repeat and reorder packets.
};

/// No packet of either channel is longer.
inline constexpr std::size_t max_packet_size = 1200;
/// The longest encoding of an entity, of all resources together, or of a message, that a server may send.
inline constexpr std::size_t max_server_payload = std::size_t{16} << 20;
/// The longest encoding of a write or a message that a client may send.
inline constexpr std::size_t max_client_payload = std::size_t{1} << 20;

/// As quire::precision, for a type whose description you cannot edit.
struct Precision {
  /// `path` is a component's name, alone or with fields, as in "quire::transform.rotation".
  Precision(std::string_view path, double size) : name(path), step(size) {}
  Precision(std::string_view component, std::string_view field, double size)
      : Precision(std::string(component).append(field.empty() ? "" : ".").append(field), size) {}

  std::string name;
  double step;
};

/// Counts for one end of a link, since it was made.
struct Traffic {
  std::uint64_t packets_sent = 0;
  std::uint64_t bytes_sent = 0;
  /// Includes the refused packets.
  std::uint64_t packets_received = 0;
  std::uint64_t bytes_received = 0;
  /// Malformed, oversized or unauthorised.
  std::uint64_t packets_refused = 0;
  /// Packets that a server sent and that were not acknowledged in time.
  std::uint64_t packets_lost = 0;
  /// Messages that could not be sent or decoded, and unreliable ones that overflowed the unread ones.
  std::uint64_t messages_dropped = 0;
};

}  // namespace net

namespace detail {

template <class T>
ComponentId message_type() {
  static_assert(Described<T>, "quire: a message needs a description. Write QUIRE_FIELDS(Type, (members)) after it");
  return ComponentId::of<T>();
}

template <class T>
auto put_into(std::optional<T>& result) {
  return [&result](void* value) { result.emplace(std::move(*static_cast<T*>(value))); };
}

template <class T>
auto append_to(std::vector<T>& messages) {
  return [&messages](void* message) { messages.push_back(std::move(*static_cast<T*>(message))); };
}

}  // namespace detail
}  // namespace quire

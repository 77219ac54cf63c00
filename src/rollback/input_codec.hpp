// A player's input for one tick, as packets and replay files hold it.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "net/wire/packet.hpp"
#include "net/wire/value_codec.hpp"
#include "quire/rollback/inputs.hpp"

namespace quire::detail::rolling {

using replication::malformed;
using replication::Tick;

/// Ticks from outside may be no higher, so that sums of them cannot overflow.
inline constexpr Tick highest_tick = Tick{1} << 60;

/// One player tells the others, among its inputs, that another plays from a later tick on.
struct Joining {
  std::size_t player = 0;
  /// How often that place has been taken since the start.
  std::uint64_t life = 0;
  /// The last tick of its earlier player, and the last that it stays empty for.
  Tick vacated = 0;
  Tick absent_until = 0;
};

struct TickInput {
  [[nodiscard]] bool plays_as(const TickInput& other) const noexcept {
    return present == other.present && bytes == other.bytes;
  }

  bool present = false;
  std::string bytes{};
  std::optional<Joining> joining{};
};

class InputCodec {
 public:
  InputCodec(const InputType& type, std::size_t players) : type_(type), players_(players) {}

  [[nodiscard]] std::size_t players() const noexcept { return players_; }
  [[nodiscard]] std::uint64_t layout() const { return replication::layout_hash(type_.input.type()); }
  /// A null input stands for the default. One that is too long, or that its own Codec refuses, is a failure.
  [[nodiscard]] TickInput encode(const void* input);
  /// Puts one tick's inputs into the world's resource.
  void show(World& world, std::span<const TickInput> inputs);

  /// `previous` is null for the first of a run.
  static void write(Bytes& out, const TickInput& input, const TickInput* previous);
  [[nodiscard]] Result<TickInput> read(ByteReader& in, const TickInput* previous);

 private:
  [[nodiscard]] Result<replication::OwnedValue> decode(const TickInput& input);

  InputType type_;
  std::size_t players_;
  replication::ValueCodec codec_;
};

}  // namespace quire::detail::rolling

// Bodies of any length over the reliable channel, cut into packets and put together again.
#pragma once

#include "net/packet.hpp"

namespace quire::detail::replication {

class StreamWriter {
 public:
  void send(Header header, ByteSpan body, Emit emit);
  [[nodiscard]] std::uint64_t packets() const noexcept { return packets_; }

 private:
  Packet packet_;
  std::uint64_t packets_ = 0;
};

class StreamReader {
 public:
  /// With `skips_refused`, the stream goes on after a body that was refused.
  StreamReader(std::size_t longest, bool skips_refused) : longest_(longest), skips_refused_(skips_refused) {}

  /// Calls `use` if the packet ends a body.
  Result<void> take(const Header& header, ByteSpan part, FunctionRef<Result<void>(ByteSpan body)> use);
  [[nodiscard]] std::uint64_t packets() const noexcept { return packets_; }

 private:
  Bytes parts_;
  std::uint64_t packets_ = 0;
  std::size_t longest_;
  bool skips_refused_;
};

}  // namespace quire::detail::replication

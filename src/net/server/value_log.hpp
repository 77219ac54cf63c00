// The values that the last ticks have replaced: the bases of differences, and what clients were drawing.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "core/types/numbers.hpp"
#include "core/types/values.hpp"
#include "net/wire/packet.hpp"
#include "quire/core/detail/compiler.hpp"

namespace quire::detail::replication {

/// One value of one entity, from a tick until its next change.
struct ValueVersion {
  /// For `past`: it had no value before, or what it had was not kept.
  static constexpr std::uint32_t first = UINT32_MAX;
  static constexpr std::uint32_t unkept = UINT32_MAX - 1;

  ByteSpan bytes{};
  Tick changed = 0;
  /// Where the version before it lies in the log of the tick `changed`.
  std::uint32_t past = first;
  bool present = false;
};

class ValueLog {
 public:
  ValueLog(Tick ticks, std::size_t bytes) : ticks_(ticks), most_bytes_(bytes), logs_(std::bit_ceil(ticks + 1)) {}

  /// Starts the log of the next tick, and drops the oldest ones. Without `keeps`, it drops all and takes no more.
  void advance(Tick tick, bool keeps) noexcept;
  /// Returns where it lies.
  [[nodiscard]] std::uint32_t keep(const ValueVersion& version) {
    TickLog& log = logs_[newest_ & (logs_.size() - 1)];
    const std::size_t end = log.used + sizeof(Head) + version.bytes.size();
    if (end > log.bytes.size() && !grow(log, end)) return ValueVersion::unkept;
    const Head head{version.changed, version.past,
                    version.present ? static_cast<std::uint32_t>(version.bytes.size()) : absent};
    std::memcpy(&log.bytes[log.used], &head, sizeof(head));
    if (!version.bytes.empty())
      copy_small(&log.bytes[log.used + sizeof(head)], version.bytes.data(), version.bytes.size());
    return static_cast<std::uint32_t>(std::exchange(log.used, end));
  }

  /// Makes a version the one before it. False if that is no longer known. Its bytes are good until the next keep.
  [[nodiscard]] bool step_back(ValueVersion& version) const noexcept {
    if (version.past == ValueVersion::first) {
      version = {};
      return true;
    }
    if (version.past == ValueVersion::unkept || version.changed < oldest_) return false;
    const std::byte* at = logs_[version.changed & (logs_.size() - 1)].bytes.data() + version.past;
    const auto head = load_as<Head>(at);
    version = {{at + sizeof(Head), head.size != absent ? head.size : 0}, head.changed, head.past, head.size != absent};
    return true;
  }
  [[gnu::always_inline]] void fetch_before(const ValueVersion& version) const noexcept {
    if (version.past < ValueVersion::unkept && version.changed >= oldest_)
      QUIRE_DETAIL_PREFETCH(logs_[version.changed & (logs_.size() - 1)].bytes.data() + version.past);
  }
  /// Makes a version the one that held at a tick. False if that is no longer known.
  [[nodiscard]] bool go_back(ValueVersion& version, Tick tick) const noexcept {
    while (version.changed > tick) {
      if (!step_back(version)) return false;
    }
    return true;
  }

 private:
  struct Head {
    Tick changed;
    std::uint32_t past;
    std::uint32_t size;
  };
  struct TickLog {
    Bytes bytes;
    std::size_t used = 0;
  };
  static constexpr std::uint32_t absent = UINT32_MAX;

  [[nodiscard]] bool grow(TickLog& log, std::size_t size);

  Tick ticks_;
  std::size_t most_bytes_;
  std::vector<TickLog> logs_;
  Tick oldest_ = 1;
  Tick newest_ = 0;
  /// Of the logs before the newest.
  std::size_t bytes_ = 0;
  bool keeps_ = false;
};

}  // namespace quire::detail::replication

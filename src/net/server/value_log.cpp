#include "net/server/value_log.hpp"

#include <algorithm>

namespace quire::detail::replication {

void ValueLog::advance(Tick tick, bool keeps) noexcept {
  const auto log_of = [&](Tick at) -> TickLog& { return logs_[at & (logs_.size() - 1)]; };
  const std::size_t usual = log_of(newest_).used;
  bytes_ += log_of(newest_).bytes.size();
  Bytes spare;
  for (; oldest_ < tick && (!keeps || tick - oldest_ >= ticks_ || bytes_ > most_bytes_); ++oldest_) {
    bytes_ -= log_of(oldest_).bytes.size();
    spare = std::exchange(log_of(oldest_), {}).bytes;
  }
  newest_ = tick;
  keeps_ = keeps;
  if (keeps && spare.size() <= 2 * usual) log_of(tick).bytes = std::move(spare);
}

bool ValueLog::grow(TickLog& log, std::size_t size) {
  const std::size_t most = std::min<std::size_t>(most_bytes_, ValueVersion::unkept);
  if (!keeps_ || size > most) return false;
  const std::size_t usual = logs_[(newest_ - 1) & (logs_.size() - 1)].used;
  log.bytes.resize(std::min(std::max(size + (size / 2), usual + (usual / 8)), most));
  return true;
}

}  // namespace quire::detail::replication

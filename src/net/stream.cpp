#include "net/stream.hpp"

#include <algorithm>

namespace quire::detail::replication {

void StreamWriter::send(Header header, ByteSpan body, Emit emit) {
  header.reliable = true;
  while (!body.empty()) {
    const ByteSpan part = body.first(std::min(body.size(), max_body_size));
    body = body.subspan(part.size());
    header.more = !body.empty();
    header.sequence = packets_++;
    packet_.clear();
    put_bytes(packet_.edit(), part);
    emit(Channel::reliable, packet_.seal(header));
  }
}

Result<void> StreamReader::take(const Header& header, ByteSpan part, FunctionRef<Result<void>(ByteSpan)> use) {
  if (widen(header.sequence, 24, packets_) != packets_) {
    return malformed("reliable packet ", header.sequence, " came where ", packets_,
                     " was due. The transport must deliver them once and in order, to a new or reset end");
  }
  // The slack is for what comes before the payload in a body.
  if (parts_.size() + part.size() > longest_ + max_body_size) {
    return Error(ErrorCode::limit_exceeded, text("a payload is longer than the limit of ", longest_, " bytes"));
  }
  const std::size_t before = parts_.size();
  if (header.more || before != 0) put_bytes(parts_, part);
  Result<void> used = header.more ? Result<void>() : use(before != 0 ? ByteSpan(parts_) : part);
  if (!used && !skips_refused_) {
    parts_.resize(before);
    return used;
  }
  if (!header.more) parts_ = Bytes();
  ++packets_;
  return used;
}

}  // namespace quire::detail::replication

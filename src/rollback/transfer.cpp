#include "rollback/transfer.hpp"

#include <algorithm>

namespace quire::detail::rolling {

bool OutgoingTransfer::take(const PieceReceipt& receipt) noexcept {
  if (receipt.name != name_ || receipt.first_missing > sent_.size()) return false;
  const auto first = static_cast<std::size_t>(receipt.first_missing);
  const std::size_t before = newly_arrived_;
  for (std::size_t piece = first_missing_; piece < std::min(first + piece_window, sent_.size()); ++piece) {
    if ((piece < first || receipt.arrived[piece - first]) && std::exchange(sent_[piece], arrived) != arrived)
      ++newly_arrived_;
  }
  while (!is_done() && sent_[first_missing_] == arrived) ++first_missing_;
  return newly_arrived_ != before;
}

void OutgoingTransfer::send(std::uint64_t now, std::uint64_t round_trip, bool has_queue,
                            FunctionRef<void(const Piece&)> visit) {
  constexpr double most_at_once = 64;
  const auto arrivals = static_cast<double>(std::exchange(newly_arrived_, 0));
  credit_ = std::min(credit_ + (has_queue ? 0.1 + (0.75 * arrivals) : 1 + (2 * arrivals)), most_at_once);
  const std::size_t end = std::min(first_missing_ + piece_window, sent_.size());
  for (std::size_t piece = first_missing_; piece < end && credit_ >= 1; ++piece) {
    if (sent_[piece] == arrived || (sent_[piece] != 0 && now - sent_[piece] < round_trip + (round_trip / 4) + 2))
      continue;
    sent_[piece] = now;
    credit_ -= 1;
    const ByteSpan rest = ByteSpan(bytes_).subspan(piece * piece_size);
    visit({name_, bytes_.size(), piece, rest.first(std::min(rest.size(), piece_size))});
  }
}

bool IncomingTransfer::take(const Piece& piece) {
  if (piece.name != name_ || piece.size != size_ || piece.number - first_missing_ >= piece_window) return false;
  const bool is_news = ahead_.try_emplace(piece.number, piece.bytes.begin(), piece.bytes.end()).second;
  for (; !ahead_.empty() && ahead_.begin()->first == first_missing_; ++first_missing_) {
    put_bytes(bytes, ahead_.begin()->second);
    ahead_.erase(ahead_.begin());
  }
  return is_news;
}

PieceReceipt IncomingTransfer::receipt() const noexcept {
  PieceReceipt receipt{name_, first_missing_, {}};
  for (const auto& [number, piece] : ahead_) receipt.arrived[static_cast<std::size_t>(number - first_missing_)] = true;
  return receipt;
}

}  // namespace quire::detail::rolling

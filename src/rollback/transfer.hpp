// A whole world on its way to one peer, over packets that may be lost.
#pragma once

#include <bitset>
#include <map>
#include <vector>

#include "rollback/input_codec.hpp"

namespace quire::detail::rolling {

inline constexpr std::size_t piece_size = 1024;
/// How far beyond the first missing piece others may be sent.
inline constexpr std::size_t piece_window = 512;

/// Tells one transfer to a peer from the next.
struct TransferName {
  /// Otherwise it is a world to compare, after a desync.
  bool is_keyframe = false;
  Tick tick = 0;

  friend bool operator==(const TransferName&, const TransferName&) = default;
};

struct Piece {
  TransferName name;
  /// Of the whole.
  std::uint64_t size = 0;
  std::uint64_t number = 0;
  ByteSpan bytes;
};

/// All pieces before `first_missing` have arrived, and of those from it on, the ones with a bit.
struct PieceReceipt {
  TransferName name;
  std::uint64_t first_missing = 0;
  std::bitset<piece_window> arrived;
};

class OutgoingTransfer {
 public:
  OutgoingTransfer(TransferName name, Bytes bytes)
      : name_(name), bytes_(std::move(bytes)), sent_((bytes_.size() + piece_size - 1) / piece_size) {}

  /// True if it is news.
  bool take(const PieceReceipt& receipt) noexcept;
  /// Visits the pieces for one send. Their number follows how many arrive, and falls while the link has a queue.
  void send(std::uint64_t now, std::uint64_t round_trip, bool has_queue, FunctionRef<void(const Piece&)> visit);
  [[nodiscard]] bool is_done() const noexcept { return first_missing_ == sent_.size(); }

 private:
  static constexpr std::uint64_t arrived = UINT64_MAX;

  TransferName name_;
  Bytes bytes_;
  /// For each piece, when it was last sent, or 0, or `arrived`.
  std::vector<std::uint64_t> sent_;
  std::size_t first_missing_ = 0;
  std::size_t newly_arrived_ = 0;
  double credit_ = 16;
};

/// Its memory follows what has arrived, whatever size the sender claims.
class IncomingTransfer {
 public:
  IncomingTransfer(TransferName name, std::uint64_t size) noexcept : name_(name), size_(size) {}

  [[nodiscard]] TransferName name() const noexcept { return name_; }
  /// True if it is news.
  bool take(const Piece& piece);
  [[nodiscard]] PieceReceipt receipt() const noexcept;
  [[nodiscard]] bool is_whole() const noexcept { return first_missing_ * piece_size >= size_; }

  /// What has arrived in one run from the start. Once it is whole, the caller may take it.
  Bytes bytes;

 private:
  TransferName name_;
  std::uint64_t size_;
  std::uint64_t first_missing_ = 0;
  std::map<std::uint64_t, Bytes> ahead_;
};

}  // namespace quire::detail::rolling

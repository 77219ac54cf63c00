// Replay files, as docs/replay-format.md specifies them.
#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "quire/schedule/schedule.hpp"
#include "rollback/keyframes.hpp"

namespace quire::detail::rolling {

inline constexpr std::uint32_t replay_format_version = 1;
inline constexpr std::size_t replay_header_size = 32;

[[nodiscard]] Bytes replay_header(std::uint64_t length, bool is_closed);

/// Appends blocks, each with a check that covers the one before.
struct ReplayBlocks {
  void add(std::uint8_t kind, ByteSpan body);

  Bytes bytes;
  std::uint32_t check = 0;
};

/// What a file says of the program that recorded it.
struct RecordedGame {
  std::size_t players = 0;
  float fixed_step = 0;
  std::uint64_t input_layout = 0;
  /// Those that steps run, in order. They only explain a tick that comes out differently.
  std::vector<std::string> systems{};

  [[nodiscard]] static RecordedGame of(Schedule& schedule, const InputCodec& codec);
};

class ReplayWriter {
 public:
  /// Puts a whole file, of one keyframe, in the place of any other.
  [[nodiscard]] static Result<ReplayWriter> create(const std::filesystem::path& path, const RecordedGame& game,
                                                   const Keyframe& first);

  void add_tick(std::span<const TickInput> inputs, std::uint64_t checksum);
  /// Of the last tick that was added.
  void add_keyframe(const Keyframe& keyframe);
  /// Writes what has been added, and only then counts it in the header. With `is_last`, it marks the file as closed.
  Result<void> flush(bool is_last);

 private:
  void end_ticks();

  std::filesystem::path path_;
  std::fstream file_;
  std::uint64_t length_ = 0;
  ReplayBlocks unwritten_;
  Bytes ticks_;
  std::vector<TickInput> previous_;
};

/// Keeps a file's inputs in memory, and reads its keyframes when they are wanted.
class ReplayReader {
 public:
  /// Checks every byte.
  [[nodiscard]] static Result<ReplayReader> open(const std::filesystem::path& path, const InputType& type);

  [[nodiscard]] const RecordedGame& game() const noexcept { return game_; }
  [[nodiscard]] Tick first_tick() const noexcept { return keyframes_.front().tick; }
  [[nodiscard]] Tick last_tick() const noexcept { return first_tick() + checksums_.size(); }
  /// For a tick above the first.
  [[nodiscard]] std::vector<TickInput> inputs_of(Tick tick) const;
  [[nodiscard]] bool has_checksum(Tick tick, std::uint64_t checksum) const noexcept {
    return checksums_[static_cast<std::size_t>(tick - first_tick() - 1)] == static_cast<std::uint32_t>(checksum);
  }
  /// The tick of the last keyframe up to one of the file's ticks.
  [[nodiscard]] Tick keyframe_before(Tick tick) const noexcept { return place_before(tick).tick; }
  [[nodiscard]] Result<Keyframe> read_keyframe_before(Tick tick);

 private:
  struct Place {
    Tick tick;
    std::uint64_t offset;
    /// That of the block before it.
    std::uint32_t check;
  };

  [[nodiscard]] const Place& place_before(Tick tick) const noexcept;
  Result<void> read_header();
  /// Moves `offset` and `check` past the block. The result is its kind and its body.
  Result<std::pair<std::uint8_t, Bytes>> read_block(std::uint64_t& offset, std::uint32_t& check);
  Result<void> read_blocks(const InputType& type);
  Result<void> read_game(ByteReader& in, const InputType& type);
  Result<void> read_ticks(ByteReader& in, InputCodec& codec);

  std::ifstream file_;
  std::uint64_t length_ = 0;
  RecordedGame game_;
  std::vector<Place> keyframes_;
  std::vector<std::uint32_t> checksums_;
  /// For each player, each input that differs from the one before, with its tick.
  std::vector<std::vector<std::pair<Tick, TickInput>>> changes_;
};

}  // namespace quire::detail::rolling

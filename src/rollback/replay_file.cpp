#include "rollback/replay_file.hpp"

#include <algorithm>

#include "save/files.hpp"
#include "schedule/runner.hpp"

namespace quire::detail::rolling {

namespace {

constexpr std::string_view replay_mark = "QUIREPLY";

/// A block's kind and size, and its check.
constexpr std::size_t block_start_size = 9;
constexpr std::size_t block_end_size = 4;
enum BlockKind : std::uint8_t { game_block = 1, keyframe_block, ticks_block };

/// Each check covers the one before, so blocks cannot change places.
std::uint32_t check_of_block(std::uint32_t previous, ByteSpan start_and_body) noexcept {
  const std::array<std::uint64_t, 2> both{previous, replication::hash_bytes(start_and_body)};
  return static_cast<std::uint32_t>(replication::hash_bytes(std::as_bytes(std::span(both))));
}

template <class... Parts>
Error damaged(const Parts&... how) {
  return {ErrorCode::corrupt, text("it is damaged: ", how...)};
}

}  // namespace

Bytes replay_header(std::uint64_t length, bool is_closed) {
  Bytes header;
  put_bytes(header, as_byte_span(replay_mark));
  put_fixed(header, replay_format_version);
  put_fixed(header, std::uint32_t{is_closed ? 1U : 0U});
  put_fixed(header, length);
  put_fixed(header, replication::hash_bytes(header));
  return header;
}

RecordedGame RecordedGame::of(Schedule& schedule, const InputCodec& codec) {
  RecordedGame game{codec.players(), schedule.options().fixed_step, codec.layout()};
  Runner& runner = schedule.runner();
  for (const System* system : runner.systems_in_order()) {
    if (!system->is_set() && runner.steps_run(system->stage)) game.systems.push_back(system->name);
  }
  return game;
}

Result<ReplayWriter> ReplayWriter::create(const std::filesystem::path& path, const RecordedGame& game,
                                          const Keyframe& first) {
  ReplayWriter writer;
  writer.path_ = path;
  writer.unwritten_.bytes.resize(replay_header_size);
  Bytes body;
  put_varint(body, game.players);
  put_fixed(body, game.fixed_step);
  put_fixed(body, game.input_layout);
  for (const std::string& name : game.systems) put_string(body, name);
  writer.unwritten_.add(game_block, body);
  writer.add_keyframe(first);
  writer.length_ = writer.unwritten_.bytes.size();
  std::ranges::copy(replay_header(writer.length_, false), writer.unwritten_.bytes.begin());
  if (const Result<void> made = replace_file(path, std::exchange(writer.unwritten_.bytes, {})); !made)
    return made.error();
  writer.file_.open(path, std::ios::binary | std::ios::in | std::ios::out);
  if (!writer.file_) return Error(ErrorCode::io, "it cannot be opened to add to it");
  return writer;
}

void ReplayBlocks::add(std::uint8_t kind, ByteSpan body) {
  make_room(bytes, block_start_size + body.size() + block_end_size);
  const std::size_t start = bytes.size();
  put_fixed(bytes, kind);
  put_fixed(bytes, std::uint64_t{body.size()});
  put_bytes(bytes, body);
  check = check_of_block(check, ByteSpan(bytes).subspan(start));
  put_fixed(bytes, check);
}

void ReplayWriter::add_tick(std::span<const TickInput> inputs, std::uint64_t checksum) {
  put_fixed(ticks_, static_cast<std::uint32_t>(checksum));
  for (std::size_t player = 0; player < inputs.size(); ++player)
    InputCodec::write(ticks_, {inputs[player].present, inputs[player].bytes},
                      previous_.empty() ? nullptr : &previous_[player]);
  previous_.assign(inputs.begin(), inputs.end());
}

void ReplayWriter::end_ticks() {
  if (!ticks_.empty()) unwritten_.add(ticks_block, ticks_);
  ticks_.clear();
}

void ReplayWriter::add_keyframe(const Keyframe& keyframe) {
  end_ticks();
  Bytes body;
  put_varint(body, keyframe.tick);
  put_fixed(body, keyframe.checksum);
  put_bytes(body, keyframe.bytes);
  unwritten_.add(keyframe_block, body);
}

Result<void> ReplayWriter::flush(bool is_last) {
  end_ticks();
  if (unwritten_.bytes.empty() && !is_last) return {};
  const auto write_at = [&](std::uint64_t offset, ByteSpan bytes) {
    file_.seekp(static_cast<std::streamoff>(offset));
    file_.write(reinterpret_cast<const char*>(bytes.data()), static_cast<std::streamsize>(bytes.size())).flush();
  };
  write_at(length_, unwritten_.bytes);
  length_ += std::exchange(unwritten_.bytes, {}).size();
  write_at(0, replay_header(length_, is_last));
  if (file_) return {};
  return Error(ErrorCode::io, text("cannot go on recording ", path_, ". The disk may be full"));
}

Result<ReplayReader> ReplayReader::open(const std::filesystem::path& path, const InputType& type) {
  ReplayReader reader;
  std::error_code unreadable;
  reader.length_ = std::filesystem::file_size(path, unreadable);
  if (unreadable) return Error(ErrorCode::io, unreadable.message());
  reader.file_.open(path, std::ios::binary);
  if (!reader.file_) return Error(ErrorCode::io, "it cannot be opened");
  if (const Result<void> read = reader.read_header(); !read) return read.error();
  if (const Result<void> read = reader.read_blocks(type); !read) return read.error();
  return reader;
}

Result<void> ReplayReader::read_header() {
  Bytes header(replay_header_size);
  file_.read(reinterpret_cast<char*>(header.data()), replay_header_size);
  ByteReader in(header);
  if (as_chars(in.take(replay_mark.size())) != replay_mark) return Error(ErrorCode::corrupt, "it is no replay file");
  const auto version = in.fixed<std::uint32_t>();
  const bool is_closed = in.fixed<std::uint32_t>() != 0;
  const auto length = in.fixed<std::uint64_t>();
  if (!file_ || in.fixed<std::uint64_t>() != replication::hash_bytes(ByteSpan(header).first(replay_header_size - 8)) ||
      version == 0)
    return damaged("its header is cut short, or fails its check");
  if (version > replay_format_version) {
    return Error(ErrorCode::too_new,
                 text("it is in replay format ", version, ", and this release reads up to ", replay_format_version));
  }
  // A file that is still being recorded may have grown since its size was taken, or have more than its header counts
  // yet.
  file_.seekg(0, std::ios::end);
  length_ = static_cast<std::uint64_t>(std::streamoff(file_.tellg()));
  if (length_ < length || (is_closed && length_ != length))
    return damaged("it has ", length_, " bytes, and not ", length);
  length_ = length;
  return {};
}

Result<std::pair<std::uint8_t, Bytes>> ReplayReader::read_block(std::uint64_t& offset, std::uint32_t& check) {
  Bytes block(block_start_size);
  const auto read_from = [&](std::size_t start) {
    file_.read(reinterpret_cast<char*>(block.data() + start), static_cast<std::streamsize>(block.size() - start));
  };
  file_.clear();
  if (file_.tellg() != static_cast<std::streamoff>(offset)) file_.seekg(static_cast<std::streamoff>(offset));
  read_from(0);
  ByteReader start(block);
  const auto kind = start.fixed<std::uint8_t>();
  const auto size = start.fixed<std::uint64_t>();
  const std::uint64_t left = length_ - offset;
  if (size > left || left - size < block_start_size + block_end_size)
    return damaged("the block at byte ", offset, " runs past its end");
  block.resize(block_start_size + static_cast<std::size_t>(size) + block_end_size);
  read_from(block_start_size);
  check = check_of_block(check, ByteSpan(block).first(block.size() - block_end_size));
  if (!file_ || check != ByteReader(ByteSpan(block).last(block_end_size)).fixed<std::uint32_t>())
    return damaged("the block at byte ", offset, " fails its check");
  offset += block.size();
  block.resize(block.size() - block_end_size);
  block.erase(block.begin(), block.begin() + block_start_size);
  return std::pair(kind, std::move(block));
}

Result<void> ReplayReader::read_game(ByteReader& in, const InputType& type) {
  game_ = {static_cast<std::size_t>(in.varint(rollback::max_players)), in.fixed<float>(), in.fixed<std::uint64_t>()};
  while (!in.at_end()) game_.systems.emplace_back(in.string());
  if (in.failed() || game_.players == 0) return damaged("what it says of its game makes no sense");
  changes_.resize(game_.players);
  if (game_.input_layout == replication::layout_hash(type.input.type())) return {};
  return Error(ErrorCode::incompatible,
               text("it is from other game code, whose input had other fields than ", type.input.name()));
}

Result<void> ReplayReader::read_ticks(ByteReader& in, InputCodec& codec) {
  while (!in.at_end()) {
    checksums_.push_back(in.fixed<std::uint32_t>());
    for (auto& changes : changes_) {
      const TickInput* previous = changes.empty() ? nullptr : &changes.back().second;
      Result<TickInput> input = codec.read(in, previous);
      if (!input) return damaged("at tick ", last_tick(), ", ", input.error().message());
      if (previous == nullptr || !input->plays_as(*previous)) changes.emplace_back(last_tick(), *std::move(input));
    }
  }
  return {};
}

Result<void> ReplayReader::read_blocks(const InputType& type) {
  std::optional<InputCodec> codec;
  std::uint32_t check = 0;
  for (std::uint64_t offset = replay_header_size; offset < length_;) {
    Place place{0, offset, check};
    const auto block = read_block(offset, check);
    if (!block) return block.error();
    ByteReader in(block->second);
    Result<void> read;
    if (block->first == game_block && !codec) {
      read = read_game(in, type);
      codec.emplace(type, game_.players);
    } else if (block->first == ticks_block && !keyframes_.empty()) {
      read = read_ticks(in, *codec);
    } else if (place.tick = in.varint(highest_tick); block->first == keyframe_block && codec && !in.failed() &&
                                                     (keyframes_.empty() || place.tick == last_tick())) {
      keyframes_.push_back(place);
    } else {
      return damaged("the block at byte ", place.offset, " is out of place");
    }
    if (!read) return read;
  }
  return keyframes_.empty() ? damaged("it has no keyframe") : Result<void>();
}

std::vector<TickInput> ReplayReader::inputs_of(Tick tick) const {
  std::vector<TickInput> inputs;
  inputs.reserve(changes_.size());
  for (const auto& changes : changes_)
    inputs.push_back((std::ranges::upper_bound(changes, tick, {}, &std::pair<Tick, TickInput>::first) - 1)->second);
  return inputs;
}

const ReplayReader::Place& ReplayReader::place_before(Tick tick) const noexcept {
  return *(std::ranges::upper_bound(keyframes_, tick, {}, &Place::tick) - 1);
}

Result<Keyframe> ReplayReader::read_keyframe_before(Tick tick) {
  Place place = place_before(tick);
  const auto block = read_block(place.offset, place.check);
  if (!block) return block.error();
  ByteReader in(block->second);
  in.varint();
  const auto checksum = in.fixed<std::uint64_t>();
  return Keyframe{place.tick, checksum, {in.rest().begin(), in.rest().end()}};
}

}  // namespace quire::detail::rolling

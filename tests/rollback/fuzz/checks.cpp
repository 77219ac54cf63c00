#include "rollback/fuzz/checks.hpp"

#include <deque>
#include <fstream>

#include "rollback/game.hpp"
#include "rollback/replay_file.hpp"
#include "rollback/session_packet.hpp"
#include "support/files.hpp"
#include "support/fuzz_edit.hpp"

namespace fuzz {

using quire::detail::ByteReader;
using quire::detail::Bytes;
using quire::detail::ByteSpan;
using rollback_test::Input;
namespace rolling = quire::detail::rolling;

// Two players, of whom one goes out of step and later leaves, a late player and a spectator.
std::size_t check_session(ByteSpan input) {
  struct Side : rollback_test::Game {
    explicit Side(int number)
        : Game(3), session(schedule, {.players = 3, .local = number, .absent = {2}, .late = number == 2}) {}
    quire::rollback::Session<Input> session;
  };
  std::deque<Side> sides;
  for (int number = 0; number < 4; ++number) sides.emplace_back(number);
  sides[1].cheats_at = 5;
  ByteReader in(input);
  const int first_edited = in.fixed<std::uint8_t>() % 16;
  std::size_t refused = 0;
  for (int round = 0; round < 20; ++round) {
    if (round == 1 || round == 2) static_cast<void>(sides[0].session.admit(round + 1));
    if (round == 14) sides[0].session.remove(1);
    for (Side& side : sides) {
      const int from = side.session.options().local;
      side.session.advance(rollback_test::pressed(from, side.session.tick()));
      side.session.send([&](int to, ByteSpan packet) {
        Bytes edited = round >= first_edited ? edit(packet, in) : Bytes(packet.begin(), packet.end());
        if (edited.size() >= sizeof(std::uint32_t)) rolling::seal_session_packet(edited);
        quire::rollback::Session<Input>& receiver = sides[static_cast<std::size_t>(to)].session;
        if (receiver.receive(from, edited)) return;
        ++refused;
        static_cast<void>(receiver.receive(from, packet));
      });
    }
  }
  for (const Side& side : sides) require(static_cast<bool>(side.world.validate()), "a world is not valid");
  return refused;
}

void check_replay(ByteSpan input) {
  using namespace quire::detail;
  static const std::string sound = [] {
    std::ifstream file(QUIRE_FIXTURES "/version1.replay", std::ios::binary);
    return std::string(std::istreambuf_iterator<char>(file), {});
  }();
  ByteReader in(input);
  ByteReader blocks(as_byte_span(sound).subspan(rolling::replay_header_size));
  rolling::ReplayBlocks edited;
  while (!blocks.at_end()) {
    const auto kind = blocks.fixed<std::uint8_t>();
    edited.add(kind, edit(blocks.take(blocks.fixed<std::uint64_t>()), in));
    blocks.fixed<std::uint32_t>();
  }
  const auto path = support::temporary_path();
  std::ofstream(path, std::ios::binary) << as_chars(rolling::replay_header(
                                               rolling::replay_header_size + edited.bytes.size(), true))
                                        << as_chars(edited.bytes);
  rollback_test::Game viewer(0);
  if (auto replay = quire::rollback::Replay::open<Input>(viewer.schedule, path)) {
    static_cast<void>(replay->seek(replay->last_tick()));
    static_cast<void>(replay->seek(replay->first_tick() + 3));
  }
  std::filesystem::remove(path);
  require(static_cast<bool>(viewer.world.validate()), "a world is not valid");
}

}  // namespace fuzz

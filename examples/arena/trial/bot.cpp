#include <quire/save.hpp>

#include "interrupt.hpp"
#include "online/autopilot.hpp"
#include "online/keys.hpp"
#include "online/player.hpp"
#include "trial/trial.hpp"
#include "trial/view.hpp"

namespace arena {
namespace {

/// A bot runs this far ahead of the server's word and then waits, so it predicts as if over a slow line.
constexpr std::size_t bot_lead = 8;
/// After this it repeats its inputs. Much less, and many bots would keep the server too busy to tick.
constexpr std::chrono::milliseconds longest_wait{16};

void send_report(Player& player, bool tamper) {
  player.client().rewind();
  if (auto* hull = player.game().get_mut<Hull>(player.ship()); hull != nullptr && tamper) hull->points += 1;
  Report report{{}, player.foresight().checked, player.foresight().right};
  *quire::save_memory(view_of(player.game(), [](Entity /*entity*/, quire::ComponentId /*component*/) { return true; }),
                      report.view);
  player.client().send_message(report);
}

}  // namespace

quire::Result<void> run_bot(const Options& options) {
  Player player(autopilot);
  if (quire::Result<void> joined = player.join(route_to_server(options, options.name)); !joined) return joined;

  std::optional<Audit> asked;
  player.game().add_system(quire::Stage::input, "answer audit", [&](quire::World&) {
    for (const Audit& audit : player.client().messages<Audit>()) asked = audit;
    if (!asked || player.client().confirmed_tick() < asked->tick) return;
    send_report(player, options.tamper);
    asked.reset();
  });

  for (std::uint64_t steps = 0; interrupted == 0 && (options.ticks == 0 || steps < options.ticks);) {
    const bool flies = player.link().state() == quire::net::ConnectionState::connected && player.lead() < bot_lead;
    if (!flies) player.link().receive(longest_wait);
    steps += player.frame(flies ? step : 0);
    if (const auto& error = player.link().error()) return *error;
  }
  return {};
}

}  // namespace arena

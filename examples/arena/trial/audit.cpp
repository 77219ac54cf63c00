#include <quire/codec.hpp>
#include <quire/save.hpp>

#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <map>

#include "interrupt.hpp"
#include "online/inputs.hpp"
#include "trial/trial.hpp"
#include "trial/view.hpp"

namespace arena {
namespace {

using quire::net::ClientId;

std::map<ClientId, Report> gather_reports(Host& host) {
  quire::net::Server& server = host.server();
  // Paused ticks still send, so what was lost is made good.
  host.game().schedule().pause();
  host.game().tick();
  for (const ClientId client : server.clients()) server.send_message(client, Audit{server.tick()});

  std::map<ClientId, Report> reports;
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (reports.size() < host.seats().size() && std::chrono::steady_clock::now() < deadline && interrupted == 0) {
    host.listen(std::chrono::milliseconds(2));
    host.game().tick();
    for (const ClientId client : server.clients()) {
      for (Report& report : server.messages<Report>(client)) reports[client] = std::move(report);
    }
  }
  return reports;
}

bool judge(Host& host, ClientId client, const char* name, const Report& report) {
  quire::World due = view_of(host.game(), [&](Entity entity, quire::ComponentId component) {
    return host.server().visible(client, entity, component);
  });
  quire::World seen;
  if (const auto loaded = quire::load_memory(seen, report.view); !loaded) {
    std::printf("%s sent a bad report: %s\n", name, loaded.error().message().c_str());
    return false;
  }
  forgive_rounding(due, seen);
  if (const auto difference = quire::first_difference(due, seen)) {
    std::printf("%s disagrees (the server is on the left): %s\n", name, difference->message.c_str());
    return false;
  }
  std::printf("%s agrees on %zu of the %zu entities, and predicted its ship right %" PRIu64 " times of %" PRIu64 "\n",
              name, due.size(), host.game().size(), report.right_predictions, report.predictions);
  return true;
}

}  // namespace

std::size_t audit(Host& host) {
  const std::map<ClientId, Report> reports = gather_reports(host);
  std::size_t agree = 0;
  for (const auto& [client, seat] : host.seats()) {
    if (!reports.contains(client)) {
      std::printf("%s did not report\n", seat.name.c_str());
    } else if (judge(host, client, seat.name.c_str(), reports.at(client))) {
      ++agree;
    }
  }
  return agree;
}

}  // namespace arena

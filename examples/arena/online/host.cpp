#include "online/host.hpp"

#include <quire/codec.hpp>
#include <quire/save.hpp>

#include <algorithm>
#include <cctype>
#include <cinttypes>
#include <cstdio>

#include "game/game.hpp"
#include "game/mods.hpp"
#include "game/pilots.hpp"
#include "inspector.hpp"
#include "online/inputs.hpp"

namespace arena {
namespace {

using quire::net::ClientId;
using quire::net::JoinRequest;

void announce(const char* verb, const std::string& file, const quire::World& world) {
  std::printf("%s %s: wave %d, %zu entities, checksum %016" PRIx64 "\n", verb, file.c_str(),
              world.resource<Match>()->wave, world.size(), quire::checksum(world));
}

quire::Result<void> check_save(const std::string& file) {
  quire::World world;
  if (const auto loaded = quire::load_file(world, file); !loaded) return loaded.error();
  if (world.resource<Match>() != nullptr && world.resource<Countdown>() != nullptr &&
      world.resource<Seed>() != nullptr) {
    return {};
  }
  return quire::Error(quire::ErrorCode::incompatible, file + " holds no match. Make one with --save");
}

}  // namespace

quire::Result<void> Host::open(const Options& options) {
  quiet_ = options.soak;
  quire::Result<void> outcome = set_up_match(options);
  if (outcome) outcome = set_up_link(options);
  if (!outcome || !options.inspect) return outcome;
  quire::Result<std::shared_ptr<void>> inspector = open_inspector(game_, &server_);
  if (!inspector) return inspector.error();
  inspector_ = *std::move(inspector);
  return {};
}

quire::Result<void> Host::set_up_match(const Options& options) {
  // Mods first, since prefabs and saves may hold their components.
  quire::Result<std::shared_ptr<void>> mods = load_mods(game_.schedule(), std::filesystem::path(options.data) / "mods");
  if (!mods) return mods.error();
  mods_ = *std::move(mods);
  quire::Result<Hangar> hangar = Hangar::load(options.data);
  if (!hangar) return hangar.error();
  install_rules(game_, *std::move(hangar), server_);
  if (!options.load.empty()) return load(options.load);
  start_match(game_, options.seed);
  return {};
}

quire::Result<void> Host::set_up_link(const Options& options) {
  const quire::Result<quire::net::Identity> identity = server_identity(options);
  if (!identity) return identity.error();
  auto link = quire::net::EnetServer::listen(
      server_,
      {.address = options.address,
       .port = static_cast<std::uint16_t>(options.port),
       .max_clients = most_pilots,
       .timeout = patience,
       .accept = [this](const JoinRequest& request) { return admit(Login::from(request.token)); },
       .on_join = [this](ClientId client, const JoinRequest& request) { seat(client, Login::from(request.token)); },
       .on_leave = [this](ClientId client) { unseat(client); },
       .simulated_loss = options.loss,
       .identity = *identity,
       .simulated_latency = std::chrono::milliseconds(options.latency),
       .simulated_jitter = std::chrono::milliseconds(options.jitter)});
  if (!link) return link.error();
  link_ = *std::move(link);
  std::printf("Listening on %s, port %d\nFingerprint: %s\n", options.address.c_str(), port(), fingerprint().c_str());

  quire::net::install(game_.schedule(), *link_);
  game_.add_system(quire::Stage::input, "take inputs", [this](quire::World&) { take_inputs(); });
  // Pilots know where each other are, however far apart.
  const auto show_ships = [this](quire::World& world) {
    world.query<quire::With<Pilot>, quire::AnyOf<Pilot, quire::Disabled>>().each(
        [&](Entity ship) { server_.set_visible(pilots_, ship, !world.has<Docked>(ship)); });
  };
  game_.add_system(quire::Stage::network_sync, "show ships", show_ships).before("quire::net::send");
  return game_.schedule().build();
}

quire::Result<void> Host::save(const std::string& file) {
  if (const auto saved = quire::save_file(game_, file); !saved) return saved.error();
  announce("Saved", file, game_);
  return {};
}

quire::Result<void> Host::load(const std::string& file) {
  // On a world of its own first, since any file that loads would replace the match.
  if (quire::Result<void> fit = check_save(file); !fit) return fit;
  if (const auto loaded = quire::load_file(game_, file); !loaded) return loaded.error();
  announce("Loaded", file, game_);
  game_.query<quire::With<Helm>>().each([&](Entity ship) { dock(game_, ship); });
  for (auto& [client, taken] : seats_) give_ship(client, taken);
  return {};
}

void Host::listen(std::chrono::milliseconds wait) {
  link_->receive(wait);
  take_inputs();
}

quire::Result<void> Host::admit(const Login& login) const {
  const std::string& name = login.name;
  const auto plain = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '-'; };
  if (name.empty() || name.size() > 12 || !std::ranges::all_of(name, plain)) {
    return quire::Error(quire::ErrorCode::invalid_argument,
                        "a name is 1 to 12 of the letters a to z, digits or dashes");
  }
  if (std::ranges::any_of(seats_, [&](const auto& entry) { return entry.second.name == name; })) {
    return quire::Error(quire::ErrorCode::already_exists, name + " is already flying. Choose another --name");
  }
  if (login.secret.empty()) return quire::Error(quire::ErrorCode::invalid_argument, "a secret must follow the name");
  if (!may_fly(login)) {
    return quire::Error(quire::ErrorCode::forbidden,
                        "the ship of " + name + " is kept for its pilot. Use their --keys, or choose another --name");
  }
  return {};
}

bool Host::may_fly(const Login& login) const {
  const auto* claim = game_.get<Claim>(find_ship(game_, login.name));
  return claim == nullptr || claim->secret == login.secret;
}

void Host::give_ship(ClientId client, Seat& taken) {
  if (may_fly(taken)) {
    taken.ship = board(game_, taken.name, client);
    game_.set(taken.ship, Claim{taken.secret});
    server_.set_view<Transform>(client, taken.ship, sight, "translation");
    server_.set_priority(client, taken.ship, 8);
    // No one else draws what its turrets have chosen.
    for (const Entity turret : game_.sources<quire::ChildOf>(taken.ship))
      server_.set_audience<Turret>(turret, taken.crew);
  } else {
    taken.ship = {};
    server_.remove_client(client);
  }
}

void Host::seat(ClientId client, const Login& login) {
  const bool returns = static_cast<bool>(find_ship(game_, login.name));
  Seat& taken = seats_[client] = {login, {}, server_.add_audience()};
  for (const quire::net::AudienceId audience : {pilots_, taken.crew}) server_.join(audience, client);
  give_ship(client, taken);
  played_ = true;
  if (quiet_) return;
  std::printf("%s %s at tick %" PRIu64 " with %d points\n", login.name.c_str(), returns ? "is back" : "joins",
              server_.tick(), game_.get<Pilot>(taken.ship)->score);
}

void Host::unseat(ClientId client) {
  const Seat left = seats_.extract(client).mapped();
  dock(game_, left.ship);
  server_.remove_audience(left.crew);
  if (!quiet_) std::printf("%s leaves\n", left.name.c_str());
}

void Host::take_inputs() {
  for (auto& [client, taken] : seats_) {
    // A mod or the inspector may have despawned the ship.
    if (!game_.has<Orders>(taken.ship)) give_ship(client, taken);
    for (const Inputs& inputs : server_.messages<Inputs>(client)) {
      // No one is hit where they were more than half a second ago, whatever a client claims.
      constexpr double longest_lag = 30;
      const auto now = static_cast<double>(server_.tick() + 1);
      Orders& orders = *game_.get_mut<Orders>(taken.ship);
      orders.take(inputs.first, inputs.controls);
      orders.lag = static_cast<float>(std::clamp(now - server_.seen_tick(client).value_or(now), 0.0, longest_lag));
    }
  }
}

}  // namespace arena

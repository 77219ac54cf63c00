#pragma once

#include <quire/net_enet.hpp>

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "game/components.hpp"
#include "online/keys.hpp"
#include "options.hpp"

namespace arena {

/// The server: a match, and the clients that play in it. Tick its game to run it.
class Host {
 public:
  struct Seat : Login {
    Entity ship;
    /// This client alone.
    quire::net::AudienceId crew;
  };

  Host() = default;
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;

  /// Starts or loads a match, and listens. Call it once, before anything else.
  quire::Result<void> open(const Options& options);

  quire::Result<void> save(const std::string& file);
  /// Those who are playing carry on in their ships of the file. One whose name is another's there must leave.
  quire::Result<void> load(const std::string& file);

  /// Takes in what has arrived, as each tick does, after waiting up to `wait` if nothing has.
  void listen(std::chrono::milliseconds wait);

  [[nodiscard]] quire::GameWorld& game() { return game_; }
  [[nodiscard]] quire::net::Server& server() { return server_; }
  [[nodiscard]] std::uint16_t port() const { return link_->port(); }
  [[nodiscard]] std::string fingerprint() const { return link_->fingerprint(); }
  [[nodiscard]] const std::map<quire::net::ClientId, Seat>& seats() const { return seats_; }
  /// Whether anyone has ever joined.
  [[nodiscard]] bool played() const { return played_; }

 private:
  quire::Result<void> set_up_match(const Options& options);
  quire::Result<void> set_up_link(const Options& options);
  [[nodiscard]] quire::Result<void> admit(const Login& login) const;
  [[nodiscard]] bool may_fly(const Login& login) const;
  void give_ship(quire::net::ClientId client, Seat& taken);
  void seat(quire::net::ClientId client, const Login& login);
  void unseat(quire::net::ClientId client);
  void take_inputs();

  // A match is too small to gain from more threads.
  quire::GameWorld game_{quire::ScheduleOptions{.threads = 1, .fixed_step = step}};
  // The transport's clock says when a client is gone, since a trial's ticks are far shorter than real ones.
  quire::net::Server server_{game_,
                             {.timeout_ticks = 100'000, .visible_by_default = false, .precision = transform_precision}};
  quire::net::AudienceId pilots_ = server_.add_audience();
  std::optional<quire::net::EnetServer> link_;
  std::map<quire::net::ClientId, Seat> seats_;
  std::shared_ptr<void> mods_;
  std::shared_ptr<void> inspector_;
  bool quiet_ = false;
  bool played_ = false;
};

}  // namespace arena

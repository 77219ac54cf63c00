#pragma once

#include <quire/net_enet.hpp>

#include <deque>
#include <functional>
#include <optional>

#include "game/flight.hpp"

namespace arena {

/// A client: the part of the match that it can see, with its own ship predicted.
class Player {
 public:
  /// Asked once in each step. The ship may be null.
  using Steering = std::function<Controls(const quire::World& world, Entity ship)>;

  /// How often the server has put the ship where it was predicted to be.
  struct Foresight {
    std::uint64_t checked = 0;
    std::uint64_t right = 0;
  };

  explicit Player(Steering steering);
  Player(const Player&) = delete;
  Player& operator=(const Player&) = delete;

  /// Call it once, before the first frame.
  quire::Result<void> join(const quire::net::EnetClientOptions& route);

  /// Returns how many steps it ran.
  std::size_t frame(float seconds);

  [[nodiscard]] quire::GameWorld& game() { return game_; }
  [[nodiscard]] quire::net::Client& client() { return client_; }
  [[nodiscard]] quire::net::EnetClient& link() { return *link_; }
  /// Null until it has arrived.
  [[nodiscard]] Entity ship() const { return ship_; }
  /// How many steps the ship is ahead of the server's word.
  [[nodiscard]] std::size_t lead() const { return unconfirmed_.size(); }
  [[nodiscard]] Foresight foresight() const { return foresight_; }

 private:
  struct Guess {
    Controls controls;
    /// Where the ship was first shown after it.
    std::optional<vec2> outcome{};
  };

  void steer();
  void predict();
  void forget_confirmed();
  void send_inputs();

  Steering steering_;
  quire::GameWorld game_{quire::ScheduleOptions{.threads = 1, .fixed_step = step}};
  quire::net::Client client_{game_};
  std::optional<quire::net::EnetClient> link_;
  Entity ship_;
  std::deque<Guess> unconfirmed_;
  std::uint32_t first_unconfirmed_ = 1;
  Foresight foresight_;
};

}  // namespace arena

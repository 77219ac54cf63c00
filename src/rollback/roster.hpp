// Who plays, and each player's inputs as far as they are known.
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "rollback/input_codec.hpp"

namespace quire::detail::rolling {

enum class Standing : std::uint8_t {
  playing,
  /// Its own packets no longer count, and the others are passing round what each has of its inputs.
  leaving,
  absent
};

/// What one peer knows of one player's place.
struct PlaceReport {
  std::uint64_t life = 0;
  Standing standing = Standing::playing;
  /// The last tick whose input it has.
  Tick known = 0;
  /// The last tick of the last player who has left it.
  Tick vacated = 0;
};

/// Each place has an input for every tick, which for a vacant one says that the player is absent.
class Roster {
 public:
  /// Starts afresh, with every place playing and the inputs known up to that tick.
  void start(std::size_t players, Tick tick);

  [[nodiscard]] std::size_t size() const noexcept { return places_.size(); }
  [[nodiscard]] const PlaceReport& operator[](std::size_t player) const noexcept { return places_[player].report; }
  /// The last tick for which every input is known.
  [[nodiscard]] Tick known() const noexcept;
  /// The first tick whose input it still has.
  [[nodiscard]] Tick oldest(std::size_t player) const noexcept;
  /// Beyond those that are known, it guesses that the last one goes on.
  [[nodiscard]] const TickInput& at(std::size_t player, Tick tick) const noexcept;

  /// Adds a player's next input, and takes in the joining that it may have.
  void push(std::size_t player, TickInput input);
  void forget_before(Tick tick) noexcept;

  void set_absent(std::size_t player) noexcept;
  void begin_leaving(std::size_t player) noexcept;
  /// Makes absent those who are leaving, if every other player has reported that, with the same last input. No one can
  /// then learn of a later one. `reports` has null for a player who has not been heard, and for this one.
  void agree_on_leavers(std::size_t local, std::span<const std::vector<PlaceReport>* const> reports) noexcept;
  /// For a late player, who has so far taken every input from its host.
  void copy_standings(std::span<const PlaceReport> host) noexcept;
  /// Adds the inputs of vacant places, as far as it is sure that no one joins.
  void fill_vacancies();
  [[nodiscard]] Tick absent_until(std::size_t player) const noexcept { return places_[player].absent_until; }

 private:
  struct Place {
    PlaceReport report;
    std::deque<TickInput> inputs;
    Tick absent_until = 0;
  };

  std::vector<Place> places_;
};

}  // namespace quire::detail::rolling

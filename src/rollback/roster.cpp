#include "rollback/roster.hpp"

#include <algorithm>

namespace quire::detail::rolling {

void Roster::start(std::size_t players, Tick tick) {
  places_.assign(players, {{.known = tick}, std::deque<TickInput>(1)});
}

Tick Roster::known() const noexcept {
  Tick tick = highest_tick;
  for (const Place& place : places_) tick = std::min(tick, place.report.known);
  return tick;
}

// The first of the list stands in for a guess, and is never sent.
Tick Roster::oldest(std::size_t player) const noexcept {
  return places_[player].report.known + 2 - places_[player].inputs.size();
}

const TickInput& Roster::at(std::size_t player, Tick tick) const noexcept {
  const Place& place = places_[player];
  const Tick back = place.report.known - std::min(place.report.known, tick);
  return place.inputs[place.inputs.size() - 1 - static_cast<std::size_t>(back)];
}

void Roster::push(std::size_t player, TickInput input) {
  const std::optional<Joining> joining = input.joining;
  places_[player].inputs.push_back(std::move(input));
  const Tick tick = ++places_[player].report.known;
  // No honest peer leaves a place empty for longer than a rollback and a delay, and a far tick would fill the memory.
  constexpr Tick longest_notice = 256;
  if (!joining || joining->player == player || joining->absent_until > tick + longest_notice) return;
  Place& place = places_[joining->player];
  if (joining->life <= place.report.life) return;
  place.report = {joining->life, Standing::playing, place.report.known, joining->vacated};
  place.absent_until = joining->absent_until;
}

void Roster::forget_before(Tick tick) noexcept {
  for (std::size_t player = 0; player < size(); ++player) {
    while (places_[player].inputs.size() > 1 && oldest(player) < tick) places_[player].inputs.pop_front();
  }
}

void Roster::set_absent(std::size_t player) noexcept {
  PlaceReport& report = places_[player].report;
  report.standing = Standing::absent;
  report.vacated = report.known;
}

void Roster::begin_leaving(std::size_t player) noexcept {
  Standing& standing = places_[player].report.standing;
  if (standing == Standing::playing) standing = Standing::leaving;
}

void Roster::agree_on_leavers(std::size_t local, std::span<const std::vector<PlaceReport>* const> reports) noexcept {
  const auto agrees = [](const PlaceReport& theirs, const Place& place) {
    const PlaceReport& ours = place.report;
    const Tick last = theirs.standing == Standing::absent ? theirs.vacated : theirs.known;
    return theirs.life == ours.life &&
           (ours.standing != Standing::leaving || (theirs.standing != Standing::playing && last == ours.known));
  };
  for (std::size_t other = 0; other < size(); ++other) {
    if (other == local || places_[other].report.standing != Standing::playing) continue;
    if (reports[other] == nullptr || !std::ranges::equal(*reports[other], places_, agrees)) return;
  }
  for (std::size_t player = 0; player < size(); ++player) {
    if (places_[player].report.standing == Standing::leaving) set_absent(player);
  }
}

void Roster::copy_standings(std::span<const PlaceReport> host) noexcept {
  for (std::size_t player = 0; player < size(); ++player) {
    PlaceReport& report = places_[player].report;
    if (host[player].life >= report.life)
      report = {host[player].life, host[player].standing, report.known, host[player].vacated};
  }
}

// A joining is among the inputs of one who plays, and takes effect after their tick.
void Roster::fill_vacancies() {
  const auto fill = [](Place& place, Tick until) {
    for (; place.report.known >= place.report.vacated && place.report.known < until; ++place.report.known)
      place.inputs.emplace_back();
  };
  std::optional<Tick> sure;
  for (Place& place : places_) {
    fill(place, place.absent_until);
    const PlaceReport& report = place.report;
    if (report.standing != Standing::absent || report.known < report.vacated)
      sure = std::min(sure.value_or(highest_tick), report.known);
  }
  for (Place& place : places_) {
    if (place.report.standing == Standing::absent) fill(place, sure.value_or(0));
  }
}

}  // namespace quire::detail::rolling

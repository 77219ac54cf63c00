#include "net/ledger.hpp"

#include <algorithm>

namespace quire::detail::replication {

void Ledger::expire(Tick now) {
  constexpr Tick before_any_answer = 30;
  const Tick patience = latest_answered_ == 0 ? before_any_answer : round_trip_ + (round_trip_ / 4) + 2;
  while (!untimed_.empty() && now - untimed_.front() > longest_round_trip) untimed_.pop_front();
  for (; !flights_.empty(); flights_.pop_front(), ++first_sequence_) {
    const Flight& flight = flights_.front();
    if (!flight.debts) continue;
    if (now - flight.sent < patience) break;
    for (const Debt& debt : *flight.debts) owe(debt);
    ++lost_;
  }
}

Tick Ledger::settled(Tick now) const noexcept {
  Tick oldest = ages_.empty() ? now : ages_.begin()->first;
  for (const Flight& flight : flights_) {
    if (flight.debts) oldest = std::min(oldest, flight.oldest);
  }
  return oldest - 1;
}

bool Ledger::acknowledge(std::uint64_t first, std::uint64_t end) {
  bool any = false;
  for (std::uint64_t sequence = std::max(first, first_sequence_); sequence < end; ++sequence) {
    any = std::exchange(flights_[sequence - first_sequence_].debts, nullptr) != nullptr || any;
  }
  for (std::uint64_t sequence = next_sequence() - untimed_.size(); sequence < end; ++sequence, untimed_.pop_front()) {
    if (sequence >= first && !first_answered_) first_answered_ = untimed_.front();
  }
  return any;
}

void Ledger::time_round_trip(Tick sent, Tick now) noexcept {
  // A client with long frames answers several ticks at once, and the first of them has waited longest.
  const Tick earliest = std::min(sent, std::exchange(first_answered_, std::nullopt).value_or(sent));
  if (sent <= latest_answered_) return;
  latest_answered_ = sent;
  // It rises at once and falls slowly, since too short a guess sends everything twice.
  const Tick sample = std::min(now - earliest, longest_round_trip);
  round_trip_ = std::max(sample, ((7 * round_trip_) + sample) / 8);
}

void Ledger::owe(const Debt& debt) {
  const auto [entry, is_new] = owed_.try_emplace(debt.index, debt.since);
  if (is_new) {
    queue_.push_back(debt.index);
  } else if (debt.since < entry->second) {
    uncount(std::exchange(entry->second, debt.since));
  } else {
    return;
  }
  ++ages_[debt.since];
}

void Ledger::pop_owed() {
  uncount(owed_.extract(queue_.front()).mapped());
  queue_.pop_front();
}

void Ledger::uncount(Tick since) {
  const auto age = ages_.find(since);
  if (--age->second == 0) ages_.erase(age);
}

}  // namespace quire::detail::replication

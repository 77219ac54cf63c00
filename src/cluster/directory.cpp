#include "cluster/directory.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

namespace quire::detail::clustering {

namespace {

int keeper_of(GlobalId id, const Ranks& ranks) noexcept {
  return static_cast<int>(scramble_bits(id.value) % static_cast<std::uint64_t>(ranks.size()));
}

}  // namespace

Result<std::vector<int>> ask_about(Ranks& ranks, std::span<const GlobalId> ids, FunctionRef<int(std::size_t)> whom,
                                   FunctionRef<int(int, GlobalId)> answer) {
  std::vector<int> answers;
  std::map<int, std::vector<std::size_t>> asked;
  const Result<Mail> questions = ranks.trade([&](Mail& mail) {
    answers.resize(ids.size());
    for (std::size_t i = 0; i < ids.size(); ++i) {
      const int rank = whom(i);
      asked[rank].push_back(i);
      put_fixed(mail[rank], ids[i]);
    }
    return Result<void>();
  });
  if (!questions) return questions.error();
  const Result<Mail> replies = ranks.trade([&](Mail& mail) {
    for (const auto& [from, bytes] : *questions) {
      for (ByteReader in(bytes); !in.at_end();) put_fixed(mail[from], answer(from, in.fixed<GlobalId>()));
    }
    return Result<void>();
  });
  if (!replies) return replies.error();
  for (const auto& [from, bytes] : *replies) {
    ByteReader in(bytes);
    for (const std::size_t i : asked[from]) answers[i] = in.fixed<int>();
  }
  return answers;
}

Result<void> Directory::update(Ranks& ranks, const Roster& roster) {
  std::vector<GlobalId> owned;
  const Result<Mail> changes = ranks.trade([&](Mail& mail) {
    roster.for_each([&](const Member& member) {
      if (!member.is_ghost) owned.push_back(member.id);
    });
    std::ranges::sort(owned);
    for (const bool is_here : {false, true}) {
      std::vector<GlobalId> changed;
      std::ranges::set_difference(is_here ? owned : announced_, is_here ? announced_ : owned,
                                  std::back_inserter(changed));
      for (const GlobalId id : changed) {
        Bytes& out = mail[keeper_of(id, ranks)];
        put_fixed(out, id);
        put_varint(out, is_here ? 1 : 0);
      }
    }
    return Result<void>();
  });
  if (!changes) return changes.error();
  return ranks.together([&]() -> Result<void> {
    std::vector<Entry> come;
    std::vector<Entry> gone;
    for (const auto& [from, bytes] : *changes) {
      for (ByteReader in(bytes); !in.at_end();) {
        const auto id = in.fixed<GlobalId>();
        (in.flag() ? come : gone).emplace_back(id, from);
      }
    }
    std::ranges::sort(come);
    std::ranges::sort(gone);
    std::vector<Entry> kept;
    std::ranges::set_difference(entries_, gone, std::back_inserter(kept));
    entries_.resize(kept.size() + come.size());
    std::ranges::merge(kept, come, entries_.begin());
    announced_ = std::move(owned);
    const auto repeated = std::ranges::adjacent_find(entries_, {}, &Entry::first);
    return repeated != entries_.end() ? repeated_id_error(repeated->first) : Result<void>();
  });
}

Result<std::vector<int>> Directory::locate(Ranks& ranks, const Roster& roster, std::span<const GlobalId> ids) {
  if (const Result<void> updated = update(ranks, roster); !updated) return updated.error();
  const auto whom = [&](std::size_t i) { return keeper_of(ids[i], ranks); };
  return ask_about(ranks, ids, whom, [&](int /*asker*/, GlobalId id) {
    const auto known = std::ranges::lower_bound(entries_, id, {}, &Entry::first);
    return known != entries_.end() && known->first == id ? known->second : unknown_rank;
  });
}

}  // namespace quire::detail::clustering

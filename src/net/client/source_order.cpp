// Keeping a target's sources, such as a parent's children, in the server's order.
#include <algorithm>

#include "net/client/replicas.hpp"
#include "net/wire/link_list.hpp"

namespace quire::detail::replication {

std::optional<std::uint64_t> Replicas::sequence_of(Entity source, const Kind& kind) const {
  const Replica* replica = find_local(source);
  if (replica == nullptr) return std::nullopt;
  const auto list = std::ranges::find(replica->values, &kind, &ReplicaValue::kind);
  if (list == replica->values.end()) return std::nullopt;
  std::optional<std::uint64_t> sequence;
  ByteReader in(as_byte_span(list->confirmed));
  read_links(in, kind, [&](const WireLink& link) { sequence = link.sequence; });
  return sequence;
}

// Most new links are the target's newest, and then there is nothing to sort.
void Replicas::note_source(const Replica& replica, const ReplicaValue& value, Entity target) {
  const Kind& kind = *value.kind;
  const LinkView links(world_.core(), *kind.component->relation);
  const Entity last = links.last(target, LinkEnd::target);
  const std::optional<std::uint64_t> before = sequence_of(last, kind);
  const bool is_new = links.first(replica.local, LinkEnd::source) != target;
  if (last && !(is_new && before && before < sequence_of(replica.local, kind))) unsorted_.emplace(target, kind.number);
}

void Replicas::order_sources() {
  for (; !unsorted_.empty(); unsorted_.erase(unsorted_.begin())) {
    const auto [target, number] = *unsorted_.begin();
    if (!world_->alive(target)) continue;
    const Kind& kind = *catalog_.kinds()[number];
    // The client's own sources keep their places.
    std::vector<Entity> sources;
    std::vector<std::size_t> places;
    std::vector<std::pair<std::uint64_t, Entity>> sent;
    LinkView(world_.core(), *kind.component->relation).for_each(target, LinkEnd::target, [&](Entity source) {
      if (const std::optional<std::uint64_t> sequence = sequence_of(source, kind)) {
        places.push_back(sources.size());
        sent.emplace_back(*sequence, source);
      }
      sources.push_back(source);
    });
    if (std::ranges::is_sorted(sent)) continue;
    std::ranges::sort(sent);
    for (std::size_t i = 0; i < places.size(); ++i) sources[places[i]] = sent[i].second;
    reorder_sources(world_.core(), *kind.component->relation, sources);
  }
}

}  // namespace quire::detail::replication

// Checking that all ranks run the same simulation.
#include <bit>
#include <cstring>
#include <map>
#include <string>

#include "cluster/node.hpp"
#include "core/access/value_source.hpp"
#include "core/base/support.hpp"
#include "core/types/layout.hpp"
#include "core/types/registry/process.hpp"

namespace quire::detail::clustering {

namespace {

using TypeHashes = std::map<std::string, std::uint64_t, std::less<>>;

/// Quire's own types are left out, since a rank meets some of those only when it first uses them.
TypeHashes hashes_of_types() {
  TypeHashes hashes;
  for (const ComponentId id : ComponentId::all()) {
    const Component& component = *id.component();
    if (!component.described || component.relation != nullptr || component.attributes.external ||
        component.name.starts_with("quire::")) {
      continue;
    }
    const Attributes& is = component.attributes;
    const std::string layout = text(layout_of_type(*component.type, Compared::meaning), int{is.exclusive},
                                    int{is.acyclic}, int{is.cascade}, int{is.symmetric}, int{is.transient});
    hashes[component.name] = hash_bytes(as_byte_span(layout));
  }
  return hashes;
}

Bytes encode_hashes(const TypeHashes& hashes) {
  Bytes bytes;
  for (const auto& [name, hash] : hashes) {
    put_string(bytes, name);
    put_fixed(bytes, hash);
  }
  return bytes;
}

Result<void> compare_with_first_rank(ByteSpan first) {
  const auto differs = [](std::string_view name, std::string_view how) {
    return Error(ErrorCode::incompatible,
                 text("the ranks have different schemas: ", name, how, ". Run the same program on every rank"));
  };
  TypeHashes own = hashes_of_types();
  for (ByteReader in(first); !in.at_end();) {
    const std::string_view name = in.string();
    const auto found = own.find(name);
    if (found == own.end()) return differs(name, " is described on rank 0 and not here");
    if (found->second != in.fixed<std::uint64_t>()) return differs(name, " is described otherwise on rank 0");
    own.erase(found);
  }
  if (!own.empty()) return differs(own.begin()->first, " is described here and not on rank 0");
  return {};
}

}  // namespace

Result<void> check_ranks_ready(Node& node) {
  const Result<Votes> hashes = node.ranks.vote([&](Votes& votes) -> Result<void> {
    if (catch_up(node.roster.core()))
      return Error(ErrorCode::busy,
                   "a loop or a hook is running. Call it between ticks, or from a system that takes a World&");
    set_resources(node);
    if (node.mistake) return *std::exchange(node.mistake, std::nullopt);
    if (const std::size_t met = process().registry.size(); met != node.schema.second || process().registry.any_stale())
      node.schema = {hash_bytes(encode_hashes(hashes_of_types())), met};
    votes[0] = static_cast<std::int64_t>(node.schema.first >> 1);
    votes[1] = INT64_MAX - votes[0];
    return try_refresh_all_values(node.roster.core());
  });
  if (!hashes) return hashes.error();
  if ((*hashes)[0] == INT64_MAX - (*hashes)[1]) return {};
  Bytes first = encode_hashes(hashes_of_types());
  node.ranks.broadcast(first, 0);
  return node.ranks.together([&] { return compare_with_first_rank(first); });
}

Result<void> check_same_options(Node& node) {
  Bytes own(sizeof(Box));
  std::memcpy(own.data(), &node.space.box, sizeof(Box));
  for (const bool is_periodic : node.space.periodic) put_varint(own, is_periodic ? 1 : 0);
  put_varint(own, std::bit_cast<std::uint64_t>(node.space.reach));
  put_string(own, node.space.position.component.name());
  for (const ComponentId listed : node.options.ghost_components) put_string(own, listed.name());
  Bytes first = own;
  node.ranks.broadcast(first, 0);
  return node.ranks.together([&]() -> Result<void> {
    if (own == first) return {};
    return Error(ErrorCode::invalid_argument,
                 "the options or the position differ from rank 0's. Give all ranks the same");
  });
}

}  // namespace quire::detail::clustering

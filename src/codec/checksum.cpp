#include "quire/codec/checksum.hpp"

#include <numeric>
#include <unordered_map>
#include <vector>

#include "codec/fact_sum.hpp"
#include "core/access/ids.hpp"
#include "core/access/kept_state.hpp"
#include "core/access/value_source.hpp"
#include "core/access/world_ref.hpp"
#include "core/types/layout.hpp"

namespace quire {
namespace detail {
namespace {

/// The sum of each chunk of a world, so that only those that were written are hashed again.
class ChunkSums {
 public:
  /// `now` is at the present, or new if these sums will not be used again.
  std::uint64_t update(const Core& core, BlockCursor now) {
    now_ = now;
    if (std::exchange(loads_, load_count(core)) != loads_) {
      pools_.clear();
      relations_.clear();
    }
    std::uint64_t sum = of_pages(core);
    for (const PoolView& pool : pools_of(core)) {
      if (pool.component->relation == nullptr && is_in_checksums(*pool.component))
        sum += of_pool(core, *pool.component);
    }
    for (const Component* tag : relation_tags(core)) {
      if (is_in_checksums(*tag)) sum += of_relation(*tag, LinkView(core, *tag));
    }
    // A pointer to a resource may be written at any time.
    for (const Component* resource : resource_types(core)) {
      const Entity nobody;
      if (is_in_checksums(*resource)) sum += hasher_.of_values(*resource, &nobody, find_resource(core, *resource), 1);
    }
    return sum;
  }

 private:
  struct Sums {
    /// Null for ids.
    const Component* component = nullptr;
    bool is_kept = true;
    std::uint32_t rows = 0;
    BlockCursor cursor{};
    std::vector<std::uint64_t> chunks{};
    /// For links.
    std::uint64_t edits = 0;
  };

  static void assign(Sums& sums, const Component* component) {
    if (sums.component != component) sums = {component, component == nullptr || !changes_unwritten(*component->type)};
  }

  std::uint64_t of_block(Sums& sums, const Component* component, const Block& block) {
    assign(sums, component);
    const std::uint32_t resized_from =
        sums.rows != block.used ? std::min(sums.rows, block.used) / chunk_rows : UINT32_MAX;
    sums.chunks.resize(chunks_for(block.used));
    std::uint64_t sum = 0;
    for (std::uint32_t chunk = 0; chunk < sums.chunks.size(); ++chunk) {
      if (!sums.is_kept || chunk >= resized_from || sums.cursor.rows_changed(block, chunk) ||
          sums.cursor.values_changed(block, chunk)) {
        sums.chunks[chunk] = hasher_.of_chunk(component, block, chunk);
      }
      sum += sums.chunks[chunk];
    }
    sums.rows = block.used;
    sums.cursor = now_;
    return sum;
  }

  std::uint64_t of_pages(const Core& core) {
    pages_.resize(block_limit(core, nullptr));
    std::uint64_t sum = 0;
    for (std::uint32_t page = 1; page < pages_.size(); ++page) {
      std::vector<Sums>& columns = pages_[page];
      std::size_t next = 0;
      for_each_block_of_page(core, page, [&](const Component* component, const Block& block) {
        if (component != nullptr && !is_in_checksums(*component)) return;
        if (next == columns.size()) columns.emplace_back();
        sum += of_block(columns[next++], component, block);
      });
      if (next == 0) std::vector<Sums>().swap(columns);
    }
    return sum;
  }

  std::uint64_t of_pool(const Core& core, const Component& component) {
    std::vector<Sums>& blocks = pools_[&component];
    blocks.resize(block_limit(core, &component));
    std::uint64_t sum = 0;
    for (std::uint32_t number = 0; number < blocks.size(); ++number)
      sum += of_block(blocks[number], &component, block_at(core, &component, number));
    return sum;
  }

  std::uint64_t of_relation(const Component& tag, const LinkView& links) {
    Sums& sums = relations_[&tag];
    assign(sums, &tag);
    std::vector<bool> is_due(sums.is_kept ? sums.chunks.size() : 0);
    is_due.resize(links.chunks(), true);
    links.for_each_changed_chunk(sums.edits, sums.cursor, [&](std::uint32_t chunk) { is_due[chunk] = true; });
    sums.chunks.resize(links.chunks());
    for (std::uint32_t chunk = 0; chunk < links.chunks(); ++chunk) {
      if (is_due[chunk]) sums.chunks[chunk] = hasher_.of_links(tag, links, chunk);
    }
    sums.edits = links.edits();
    sums.cursor = now_;
    return std::accumulate(sums.chunks.begin(), sums.chunks.end(), std::uint64_t{0});
  }

  FactHasher hasher_;
  BlockCursor now_;
  std::uint64_t loads_ = 0;
  std::vector<std::vector<Sums>> pages_;
  std::unordered_map<const Component*, std::vector<Sums>> pools_;
  std::unordered_map<const Component*, Sums> relations_;
};

}  // namespace
}  // namespace detail

std::uint64_t checksum(const World& world) {
  using detail::ChunkSums, detail::FactHasher;
  detail::Core& core = world.core();
  refresh_all_values(core);
  // A loop stamps its rows before it writes them, and its new entities are in no page.
  if (is_busy(core)) {
    const std::vector<Entity> unplaced = detail::IdTable(core).extras().unplaced;
    return FactHasher::finish(ChunkSums().update(core, {}) +
                              FactHasher::of_ids(unplaced.data(), static_cast<std::uint32_t>(unplaced.size())));
  }
  std::uint64_t sum = 0;
  const auto make = []() -> std::shared_ptr<void> { return std::make_shared<ChunkSums>(); };
  use_kept_state(core, detail::KeptFor::checksums, make, [&](void* kept) {
    ChunkSums& sums = *static_cast<ChunkSums*>(kept);
    detail::OnExit start_afresh([&] { sums = ChunkSums(); });
    detail::BlockCursor now;
    now.advance(core);
    sum = sums.update(core, now);
    start_afresh.dismiss();
  });
  return FactHasher::finish(sum);
}

}  // namespace quire

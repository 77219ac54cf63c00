#include "save/save_cache.hpp"

#include <algorithm>
#include <utility>

#include "core/access/save_support.hpp"
#include "core/types/layout.hpp"
#include "save/gather.hpp"

namespace quire::detail {

class SaveCache::Loan {
 public:
  explicit Loan(std::shared_ptr<std::atomic<std::size_t>> loans) noexcept : loans_(std::move(loans)) { ++*loans_; }
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() { --*loans_; }

  std::vector<std::shared_ptr<const Bytes>> held;

 private:
  std::shared_ptr<std::atomic<std::size_t>> loans_;
};

/// Encodes the ids or the values of a world's block, a chunk at a time.
class SaveCache::Source {
 public:
  /// For ids.
  Source() = default;
  Source(const Component& component, Encoder& encoder)
      : component_(&component),
        encoder_(&encoder),
        size_(component.size),
        is_plain_(component.size != 0 && encoder.is_plain(*component.type)) {}

  [[nodiscard]] bool has_values() const noexcept { return component_ != nullptr; }

  [[nodiscard]] bool changed(const BlockCursor& cursor, std::uint32_t chunk) const noexcept {
    return cursor.rows_changed(block, chunk) || (has_values() && cursor.values_changed(block, chunk));
  }

  /// Good until the next call.
  Result<ByteSpan> encode(std::uint32_t chunk) {
    const std::uint32_t start = chunk * chunk_rows;
    const std::byte* array = has_values() ? block.values : reinterpret_cast<const std::byte*>(block.ids);
    const Block part{.used = std::min(block.used - start, chunk_rows),
                     .values = array + (start * size_),
                     .present = block.present != nullptr ? block.present + (start / 64) : nullptr};
    if (is_plain_ && part.present == nullptr) return ByteSpan(part.values, part.used * size_);
    scratch_.clear();
    Result<void> status;
    part.for_each_run([&](std::uint32_t first, std::uint32_t count) {
      const std::byte* values = part.values + (first * size_);
      if (is_plain_) {
        put_bytes(scratch_, values, count * size_);
      } else if (status) {
        status = encode_to_load(*encoder_, component_->name, *component_->type, values, count, scratch_);
      }
    });
    if (!status) return status.error();
    return ByteSpan(scratch_);
  }

  Block block;

 private:
  const Component* component_ = nullptr;
  Encoder* encoder_ = nullptr;
  std::size_t size_ = sizeof(Entity);
  bool is_plain_ = true;
  Bytes scratch_;
};

bool SaveCache::takes(const Component& component) {
  return component.original == nullptr && !changes_unwritten(*component.type);
}

std::shared_ptr<const SaveCache::Loan> SaveCache::begin(const Core& core, BlockCursor now) {
  core_ = &core;
  now_ = now;
  ++saves_;
  const std::uint64_t replacements = restore_count(core) + load_count(core);
  if (std::exchange(replacements_, replacements) != replacements) {
    extras_.reset();
    links_.clear();
  }
  may_overwrite_ = *loans_ == 0;
  auto loan = std::make_shared<Loan>(loans_);
  loan->held.reserve(entries_.size());
  loan_ = loan.get();
  return loan;
}

void SaveCache::end() {
  if (loan_->held.size() == entries_.size()) return;
  std::erase_if(entries_, [&](const auto& entry) { return entry.second.last_save != saves_; });
}

Result<void> SaveCache::update(Entry& entry, Source& source) const {
  const std::uint32_t chunks = chunks_for(source.block.used);
  const auto is_stale = [&](std::uint32_t chunk) {
    return chunk >= entry.chunks || source.changed(entry.cursor, chunk);
  };
  // Chunks are overwritten in place for as long as they keep their sizes.
  std::uint32_t current = 0;
  for (; chunks == entry.chunks && current < chunks; ++current) {
    if (!is_stale(current)) continue;
    if (!may_overwrite_) break;
    const Result<ByteSpan> fresh = source.encode(current);
    if (!fresh) return fresh.error();
    if (fresh->size() != entry.chunk(current).size()) break;
    std::ranges::copy(*fresh, entry.chunk(current).begin());
  }
  if (current == chunks) return {};

  Entry next{.bytes = std::make_shared<Bytes>(), .cursor = now_, .chunks = chunks};
  if (entry.bytes) next.bytes->reserve(entry.bytes->size());
  for (std::uint32_t chunk = 0; chunk < chunks; ++chunk) {
    const Result<ByteSpan> part =
        chunk >= current && is_stale(chunk) ? source.encode(chunk) : ByteSpan(entry.chunk(chunk));
    if (!part) return part.error();
    if (chunk == 0 && !entry.bytes) next.bytes->reserve(part->size() * chunks);
    put_bytes(*next.bytes, *part);
    next.starts[chunk + 1] = next.bytes->size();
  }
  entry = std::move(next);
  return {};
}

Result<ByteSpan> SaveCache::lend(const Component* component, std::uint32_t number, Source& source) {
  source.block = block_at(*core_, component, number);
  if (source.block.used == 0) return ByteSpan();
  const std::uint64_t column = component != nullptr ? std::uint64_t{component->index} + 1 : 0;
  Entry& entry = entries_[(column << 32) | (number << 1) | (source.has_values() ? 1U : 0U)];
  if (const Result<void> updated = update(entry, source); !updated) return updated.error();
  entry.cursor = now_;
  entry.last_save = saves_;
  return ByteSpan(*loan_->held.emplace_back(entry.bytes));
}

std::vector<std::span<const Entity>> SaveCache::ids(const Component* component, std::span<const std::uint32_t> blocks) {
  std::vector<std::span<const Entity>> pieces;
  pieces.reserve(blocks.size());
  Source source;
  for (const std::uint32_t number : blocks) {
    const ByteSpan bytes = *lend(component, number, source);
    pieces.emplace_back(reinterpret_cast<const Entity*>(bytes.data()), bytes.size() / sizeof(Entity));
  }
  return pieces;
}

Result<void> SaveCache::add_values(const Component& component, std::span<const std::uint32_t> blocks, Encoder& encoder,
                                   std::vector<ByteSpan>& pieces) {
  pieces.reserve(pieces.size() + blocks.size());
  Source source(component, encoder);
  for (const std::uint32_t number : blocks) {
    const Result<ByteSpan> bytes = lend(&component, number, source);
    if (!bytes) return bytes.error();
    pieces.push_back(*bytes);
  }
  return {};
}

IdTable::Extras SaveCache::extras() {
  if (!extras_ || ids_changed(*core_, extras_cursor_)) extras_ = IdTable(*core_).extras();
  extras_cursor_ = now_;
  return *extras_;
}

std::vector<LinkEnds> SaveCache::links(const Component& tag) {
  const LinkView view(*core_, tag);
  Links& known = links_[&tag];
  if (known.in_order.empty() || known.edits != view.edits()) known = {view.edits(), view.in_order()};
  return known.in_order;
}

}  // namespace quire::detail

// The entities of each key, in a hash table.
#include <algorithm>
#include <atomic>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <utility>
#include <vector>

#include "core/index/key_code.hpp"
#include "core/index/kinds.hpp"

namespace quire {
namespace detail {
namespace {

class ValueIndex final : public IndexState {
 public:
  struct Bucket {
    std::uint64_t code = 0;
    /// Null for a scalar key, which its code stands for.
    std::shared_ptr<const void> key;
    /// By rising index. Lookups share it, so it is copied before a change if any still do.
    std::shared_ptr<std::vector<Entity>> list;
    std::uint32_t count = 0;
    std::atomic<bool> has_pending = false;
    /// The indices that have come or gone since the list was last put in order.
    std::vector<std::uint32_t> pending;
    /// The next of the same code.
    std::unique_ptr<Bucket> next;
  };

  using IndexState::IndexState;

  [[nodiscard]] Bucket* find(const void* sought) {
    const std::optional<std::uint64_t> code = code_of(key(), sought);
    return code ? find(*code, sought) : nullptr;
  }

  [[nodiscard]] EntityList list_of(Bucket& bucket) {
    if (bucket.has_pending.load(std::memory_order_acquire)) [[unlikely]] {
      const std::scoped_lock lock(mutex());
      if (!bucket.pending.empty()) merge_pending(bucket);
    }
    return EntityList(bucket.list);
  }

  [[nodiscard]] std::size_t size() const noexcept override { return size_; }
  [[nodiscard]] std::size_t bytes() const noexcept override {
    constexpr std::size_t bucket_overhead = 96;
    return nodes_.bytes() + (size_ * sizeof(Entity)) + (buckets_.size() * (sizeof(Bucket) + bucket_overhead));
  }

 private:
  struct Node {
    Entity entity;
    Bucket* bucket = nullptr;
  };

  [[nodiscard]] bool has_key(const Bucket& bucket, const void* sought) const {
    return !bucket.key || key().equal(bucket.key.get(), sought);
  }

  [[nodiscard]] Bucket* find(std::uint64_t code, const void* sought) const {
    const auto found = buckets_.find(code);
    Bucket* bucket = found != buckets_.end() ? found->second.get() : nullptr;
    while (bucket != nullptr && !has_key(*bucket, sought)) bucket = bucket->next.get();
    return bucket;
  }

  Bucket& add_bucket(std::uint64_t code, const void* value) {
    auto made = std::make_unique<Bucket>();
    made->code = code;
    if (key().copy != nullptr) made->key = key().copy(value);
    made->list = std::make_shared<std::vector<Entity>>();
    std::unique_ptr<Bucket>& first = buckets_[code];
    made->next = std::move(first);
    return *(first = std::move(made));
  }

  void remove_bucket(const Bucket& bucket) noexcept {
    const auto entry = buckets_.find(bucket.code);
    std::unique_ptr<Bucket>* owner = &entry->second;
    while (owner->get() != &bucket) owner = &(*owner)->next;
    *owner = std::move((*owner)->next);
    if (!entry->second) buckets_.erase(entry);
  }

  /// Has no branch that depends on the entities.
  static std::vector<Entity>::iterator place_in(std::vector<Entity>& list, std::uint32_t index) noexcept {
    auto first = list.begin();
    std::ptrdiff_t length = std::ssize(list);
    for (; length > 1; length -= length / 2) first += first[(length / 2) - 1].index() < index ? length / 2 : 0;
    return first + (length == 1 && first->index() < index ? 1 : 0);
  }

  /// Leaves the list alone until a lookup, which reads it anyway, so that a change costs the same in any bucket.
  void note(Bucket& bucket, std::uint32_t index) {
    constexpr std::size_t slack = 8;
    if (bucket.pending.size() > bucket.count + slack) merge_pending(bucket);
    bucket.pending.push_back(index);
    bucket.has_pending.store(true, std::memory_order_relaxed);
  }

  [[nodiscard]] Entity member_at(const Bucket& bucket, std::uint32_t index) const noexcept {
    const Node node = nodes_.get(index);
    return node.bucket == &bucket ? node.entity : Entity{};
  }

  void edit_in_place(Bucket& bucket) {
    std::vector<Entity>& list = *bucket.list;
    // A search would miss the cache at each step.
    for (std::size_t i = 0; i < std::min<std::size_t>(list.size(), 256); i += cache_line / sizeof(Entity))
      QUIRE_DETAIL_PREFETCH(&list[i]);
    for (const std::uint32_t index : bucket.pending) {
      const auto place = place_in(list, index);
      const Entity member = member_at(bucket, index);
      if (place != list.end() && place->index() == index) {
        member ? void(*place = member) : void(list.erase(place));
      } else if (member) {
        list.insert(place, member);
      }
    }
  }

  void merge_pending(Bucket& bucket) {
    constexpr std::size_t few = 8;
    bucket.pending.size() <= few&& bucket.list.use_count() == 1 ? edit_in_place(bucket) : merge_into_copy(bucket);
    bucket.pending.clear();
    bucket.has_pending.store(false, std::memory_order_release);
  }

  void merge_into_copy(Bucket& bucket) {
    std::ranges::sort(bucket.pending);
    bucket.pending.erase(std::unique(bucket.pending.begin(), bucket.pending.end()), bucket.pending.end());
    auto merged = std::make_shared<std::vector<Entity>>();
    merged->reserve(bucket.count);
    auto rest = bucket.list->begin();
    for (const std::uint32_t index : bucket.pending) {
      const auto place =
          std::ranges::lower_bound(rest, bucket.list->end(), index, {}, [](Entity one) { return one.index(); });
      merged->insert(merged->end(), rest, place);
      rest = place + (place != bucket.list->end() && place->index() == index ? 1 : 0);
      if (const Entity member = member_at(bucket, index)) merged->push_back(member);
    }
    merged->insert(merged->end(), rest, bucket.list->end());
    bucket.list = std::move(merged);
  }

  void prefetch(std::uint32_t index) const noexcept override { QUIRE_DETAIL_PREFETCH(nodes_.find(index)); }

  void put(Entity entity, const void* value) override {
    const std::optional<std::uint64_t> code = code_of(key(), value);
    Node& node = nodes_.at(entity.index());
    if (code && node.entity == entity && node.bucket->code == *code && has_key(*node.bucket, value)) return;
    erase(entity.index());
    if (!code) return;
    Bucket* known = find(*code, value);
    Bucket& bucket = known != nullptr ? *known : add_bucket(*code, value);
    note(bucket, entity.index());
    node = {entity, &bucket};
    ++bucket.count;
    ++size_;
  }

  void erase(std::uint32_t index) override {
    Bucket* bucket = nodes_.get(index).bucket;
    if (bucket == nullptr) return;
    if (bucket->count == 1) {
      remove_bucket(*bucket);
    } else {
      note(*bucket, index);
      --bucket->count;
    }
    nodes_[index] = {};
    --size_;
  }

  void finish_update(std::size_t erased) override {
    if (erased != 0) nodes_.note_unused(erased, [](const Node& node) { return !node.entity; });
  }

  void clear() noexcept override {
    // One by one, since a long chain would use up the stack.
    for (auto& [code, first] : buckets_) {
      while (first) first = std::move(first->next);
    }
    buckets_.clear();
    nodes_.clear();
    size_ = 0;
  }

  std::unordered_map<std::uint64_t, std::unique_ptr<Bucket>> buckets_;
  SparseArray<Node> nodes_;
  std::size_t size_ = 0;
};

}  // namespace

std::shared_ptr<IndexState> make_value_index(Core& core, const IndexKey& key) {
  return std::make_shared<ValueIndex>(core, key);
}

}  // namespace detail

EntityList UntypedIndex::find(const void* key) const {
  auto& index = static_cast<detail::ValueIndex&>(current());
  detail::ValueIndex::Bucket* bucket = index.find(key);
  return bucket != nullptr ? index.list_of(*bucket) : EntityList();
}

std::size_t UntypedIndex::count(const void* key) const {
  const detail::ValueIndex::Bucket* bucket = static_cast<detail::ValueIndex&>(current()).find(key);
  return bucket != nullptr ? bucket->count : 0;
}

}  // namespace quire

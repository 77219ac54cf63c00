#include "core/query/ordering.hpp"

#include <algorithm>

#include "core/observe/observed_stores.hpp"

#include "core/query/ghosts.hpp"

namespace quire::detail {

void Ordering::mark(Entity entity, Mark mark) {
  Mark& own = marks_.at(entity.index());
  if (own == Mark::none) marked_.push_back(entity.index());
  own = std::max(own, mark);
}

void Ordering::update(Plan& plan) {
  const OnExit tidy([&] {
    for (const std::uint32_t index : marked_) marks_[index] = Mark::none;
    marked_.clear();
    arrivals_.clear();
  });
  // If the comparison throws, the next pass starts from nothing.
  OnExit start_again([&] {
    entities_.clear();
    diff_.clear();
    revision_ = 0;
    forget();
  });
  if (revision_ == 0) rows_ = RunBuffer(plan.sources().size());
  find_new_keys(plan);
  if (const std::uint64_t revision = plan.revision(); std::exchange(revision_, revision) != revision) {
    diff_.update(plan, [&](Entity entity) { mark(entity, Mark::gone); }, [&](const Entity& id) { add_arrival(id); });
  }
  if (!marked_.empty()) take_out_marked();
  if (!arrivals_.empty()) merge_arrivals(plan);
  if (!marked_.empty() || !arrivals_.empty() || entities_.empty()) rows_changed(plan);
  start_again.dismiss();
}

void Ordering::take_out_marked() {
  const auto is_marked = [&](Entity entity) { return marks_.get(entity.index()) != Mark::none; };
  Entity* const entities = entities_.data();
  Entity* const end = entities + entities_.size();
  Entity* kept = std::find_if(entities, end, is_marked);
  for (Entity* first = kept; first != end;) {
    if (marks_[first->index()] == Mark::rekeyed)
      add_arrival(*rows_[static_cast<std::size_t>(first - entities)].run().ids());
    Entity* const last = std::find_if(++first, end, is_marked);
    const RunRef rows = rows_.runs().begin();
    rows_.overwrite(static_cast<std::size_t>(kept - entities), {rows + static_cast<std::size_t>(first - entities),
                                                                rows + static_cast<std::size_t>(last - entities)});
    kept = std::copy(std::exchange(first, last), last, kept);
  }
  entities_.resize(static_cast<std::size_t>(kept - entities));
  rows_.resize(entities_.size());
}

void Ordering::merge_arrivals(const Plan& plan) {
  // A merge sort stays within bounds even if the comparison is inconsistent, as it is on a NaN.
  const auto in_order = [&](const Key& left, const Key& right) {
    return left.entity != right.entity && before(left, right);
  };
  if (!std::ranges::is_sorted(arrivals_, in_order)) std::ranges::stable_sort(arrivals_, in_order);
  std::size_t unmoved = entities_.size();
  entities_.resize(unmoved + arrivals_.size());
  rows_.resize(entities_.size());
  Entity* const entities = entities_.data();
  for (std::size_t waiting = arrivals_.size(); waiting != 0; --waiting) {
    const Key& arrival = arrivals_[waiting - 1];
    const auto is_earlier = [&](Entity entity) { return before(key_of(entity), arrival); };
    const auto place =
        static_cast<std::size_t>(std::partition_point(entities, entities + unmoved, is_earlier) - entities);
    std::copy_backward(entities + place, entities + unmoved, entities + unmoved + waiting);
    rows_.overwrite(place + waiting, {rows_.runs().begin() + place, rows_.runs().begin() + unmoved});
    entities[place + waiting - 1] = arrival.entity;
    static_cast<void>(plan.fetch(arrival.entity, rows_[place + waiting - 1]));
    rows_[place + waiting - 1].set_rows(arrival.id, 1);
    unmoved = place;
  }
}

namespace {

/// Visits by a component's values, and among equals by index.
class KeyOrdering final : public Ordering {
 public:
  KeyOrdering(ObservedStores& stores, const Component& key, Function<bool(const void*, const void*)> less)
      : stores_(stores),
        key_(key),
        less_(std::move(less)),
        changed_(stores.whole, even_if_ghost({Term{key.id(), TermKind::changed},
                                              Term{ComponentId::of<Disabled>(), TermKind::read, true}})) {}

  [[nodiscard]] std::unique_ptr<Ordering> clone() const override {
    return std::make_unique<KeyOrdering>(changed_.plan().live_stores(), key_, less_);
  }

 private:
  void find_new_keys(Plan& /*plan*/) override {
    Loop loop(changed_);
    for (const RunRef run : loop) {
      for (const Entity entity : run.entities()) rekey(entity);
    }
    loop.finish();
  }

  [[nodiscard]] Key key_of(Entity entity) override { return {entity, stores_.find(entity, key_)}; }

  [[nodiscard]] bool before(const Key& left, const Key& right) const override {
    return left.entity.index() < right.entity.index() ? !less_(right.value, left.value)
                                                      : less_(left.value, right.value);
  }

  ObservedStores& stores_;
  const Component& key_;
  Function<bool(const void*, const void*)> less_;
  QueryHandle changed_;
};

/// Visits by depth, which is the longest way up, and within one depth in the plan's own order.
class DepthOrdering final : public Ordering {
 public:
  explicit DepthOrdering(const Component& relation) : tag_(relation) {}

  [[nodiscard]] std::unique_ptr<Ordering> clone() const override { return std::make_unique<DepthOrdering>(tag_); }
  [[nodiscard]] Runs runs() const noexcept override { return joined_.runs(); }

 private:
  using Ends = std::array<Entity, 2>;

  void find_new_keys(Plan& plan) override {
    stores_ = plan.stores();
    driver_ = plan.driving_pool();
    relation_ = stores_->relations.find(tag_);
    if (relation_ == nullptr || relation_->edits() == edits_) return;
    const std::vector<Link>& links = relation_->slots();
    const std::size_t known = seen_links_.size();
    seen_links_.resize(std::max(known, links.size()));
    for (std::size_t first = 0; first < seen_links_.size(); first += chunk_rows) {
      const std::size_t end = std::min(first + chunk_rows, seen_links_.size());
      if (end <= std::min(known, links.size()) && relation_->versions()[first >> chunk_bits] <= edits_) continue;
      for (std::size_t slot = first; slot != end; ++slot) {
        const Ends now = slot < links.size() && links[slot].is_active() ? links[slot].ends : Ends{};
        const Ends was = std::exchange(seen_links_[slot], now);
        if (was == now) continue;
        forget_depths_from(was[side(LinkEnd::source)]);
        forget_depths_from(now[side(LinkEnd::source)]);
      }
    }
    seen_links_.resize(links.size());
    edits_ = relation_->edits();
  }

  /// No depth is known below one that is not, so the walk stops there.
  void forget_depths_from(Entity top) {
    for (stack_.assign(1, top); !stack_.empty();) {
      const Entity entity = stack_.back();
      stack_.pop_back();
      if (depths_.get(entity.index()) == 0) continue;
      depths_[entity.index()] = 0;
      rekey(entity);
      relation_->for_each(entity, LinkEnd::target, [&](Entity source) { stack_.push_back(source); });
    }
  }

  [[nodiscard]] Key key_of(Entity entity) override {
    return {.entity = entity,
            .depth = depth_of(entity),
            .rank = driver_ != nullptr ? driver_->position(entity)
                                       : stores_->pages.rank(stores_->entities[entity].location)};
  }

  [[nodiscard]] bool before(const Key& left, const Key& right) const override {
    return std::pair(left.depth, left.rank) < std::pair(right.depth, right.rank);
  }

  void rows_changed(Plan& plan) override {
    if (joined_.bytes() == 0) joined_ = RunBuffer(plan.sources().size());
    joined_.clear();
    for (const RunRef row : rows_.runs()) plan.append_row(joined_, row);
  }

  void forget() noexcept override {
    depths_.clear();
    seen_links_.clear();
    edits_ = 0;
  }

  std::uint32_t depth_of(Entity entity) {
    if (const std::uint32_t known = depths_.get(entity.index())) return known;
    if (relation_ == nullptr) return depths_.at(entity.index()) = 1;
    stack_.assign(1, entity);
    while (!stack_.empty()) {
      const Entity top = stack_.back();
      const std::size_t height = stack_.size();
      std::uint32_t deepest = 0;
      if (depths_.get(top.index()) == 0) {
        relation_->for_each(top, LinkEnd::source, [&](Entity target) {
          deepest = std::max(deepest, depths_.get(target.index()));
          if (depths_.get(target.index()) == 0) stack_.push_back(target);
        });
        if (stack_.size() != height) continue;
        depths_.at(top.index()) = deepest + 1;
      }
      stack_.pop_back();
    }
    return depths_[entity.index()];
  }

  const Component& tag_;
  const ObservedStores* stores_ = nullptr;
  const Relation* relation_ = nullptr;
  const SparseSet* driver_ = nullptr;
  /// The relation's slots, and its edits(), when it was last looked at.
  std::vector<Ends> seen_links_;
  std::uint64_t edits_ = 0;
  /// By index. A root has depth 1, and 0 means not known yet.
  SparseArray<std::uint32_t> depths_;
  std::vector<Entity> stack_;
  /// The rows, with neighbours in memory made into one run.
  RunBuffer joined_;
};

}  // namespace

std::unique_ptr<Ordering> order_by_key(ObservedStores& stores, const Component& key,
                                       Function<bool(const void*, const void*)> less) {
  return std::make_unique<KeyOrdering>(stores, key, std::move(less));
}

std::unique_ptr<Ordering> order_parents_first(const Component& relation) {
  if (!relation.attributes.acyclic)
    fail(text("parents_first needs an acyclic relation. Describe ", relation.name, " with quire::acyclic"));
  return std::make_unique<DepthOrdering>(relation);
}

}  // namespace quire::detail

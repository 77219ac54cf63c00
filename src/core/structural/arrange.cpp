#include "core/structural/arrange.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "core/types/values.hpp"

namespace quire::detail {
namespace {

using PagePlan = ArrangedPage<const Component*>;

Error misfit(std::string_view why) { return {ErrorCode::corrupt, text("its pages do not fit its entities: ", why)}; }

bool may_be_on_entities(const Component& type) noexcept {
  return !type.attributes.resource_only && !type.described_as_relation();
}

bool are_columns(std::vector<const Component*> types) {
  std::ranges::sort(types);
  return std::ranges::adjacent_find(types) == types.end() &&
         std::ranges::all_of(types, [](const Component* type) { return !type->pooled && may_be_on_entities(*type); });
}

/// Makes every page beside the old ones, and only then moves the values.
class Arranger {
 public:
  Arranger(Core& core, std::span<const Entity> ids) noexcept : core_(core), ids_(ids) {}
  Arranger(const Arranger&) = delete;
  Arranger& operator=(const Arranger&) = delete;
  ~Arranger() {
    for (const Page& page : made_) core_.pages.discard(page);
  }

  Result<void> run(const WorldArrangement& arrangement) {
    made_.reserve(arrangement.pages.size());
    std::set<std::uint32_t> taken;
    for (const PagePlan& plan : arrangement.pages) {
      if (plan.id == 0 || plan.id > max_pages / 2 || !taken.insert(plan.id).second) return misfit("an id is wrong");
      if (Result<void> added = add_page(plan); !added) return added;
    }
    if (!ids_.empty()) return misfit("there are too few rows");
    std::vector<const PagePlan*> by_position;
    by_position.reserve(arrangement.pages.size());
    for (const PagePlan& plan : arrangement.pages) by_position.push_back(&plan);
    std::vector<const PagePlan*> by_open_position = by_position;
    std::ranges::stable_sort(by_position, {}, &PagePlan::position);
    std::ranges::stable_sort(by_open_position, std::greater{}, &PagePlan::open_position);
    std::map<Archetype*, std::size_t> counts;
    for (const Page& page : made_) page.archetype->pages.reserve(std::bit_ceil(++counts[page.archetype]));

    replace_pages(arrangement);
    for (const PagePlan* plan : by_position) {
      Page& page = core_.pages[plan->id];
      page.position = static_cast<std::uint32_t>(page.archetype->pages.size());
      page.archetype->pages.push_back(plan->id);
    }
    for (const PagePlan* plan : by_open_position) {
      Page& page = core_.pages[plan->id];
      if (!page.full()) page.next_open = std::exchange(page.archetype->open_page, plan->id);
    }
    core_.pages.set_next_order(arrangement.next_order);
    core_.pages.recount();
    return {};
  }

 private:
  Result<void> add_page(const PagePlan& plan) {
    if (!are_columns(plan.archetype) || !are_columns(plan.masked)) return misfit("a column is repeated or not paged");
    std::vector<const Component*> own = plan.archetype;
    std::ranges::sort(own, {}, &Component::index);
    Archetype& archetype = core_.archetypes.archetype(own);
    if (plan.capacity > core_.archetypes.page_rows()) {
      return Error(ErrorCode::incompatible, "it is of a world with larger pages. Use the same WorldOptions::page_rows");
    }
    if (!std::has_single_bit(plan.capacity) || plan.used > plan.capacity ||
        plan.live.size() != (plan.capacity + 63U) / 64 || plan.masked.size() > UINT8_MAX + own.size()) {
      return misfit("a size is wrong");
    }
    std::vector<PageStore::ColumnShape> shapes;
    shapes.reserve(own.size() + plan.masked.size());
    for (const Component* type : own) shapes.push_back({type, false});
    for (const Component* type : plan.masked) {
      if (const std::uint32_t column = archetype.column(*type); column != no_column) {
        shapes[column].masked = true;
      } else {
        core_.column_wanted(*type);
        shapes.push_back({type, true});
      }
    }
    core_.pages.reserve_ids(plan.id + 1);
    Page& page = made_.emplace_back(core_.pages.make_page(plan.id, archetype, plan.capacity, shapes));
    page.order = plan.order;
    page.used = plan.used;
    page.age = plan.age;
    for (std::uint32_t row = 0; row < plan.used; ++row) {
      if ((plan.live[row >> 6] & bit(row)) == 0) continue;
      if (Result<void> filled = fill_row(page, row); !filled) return filled;
    }
    return {};
  }

  Result<void> fill_row(Page& page, std::uint32_t row) {
    if (ids_.empty()) return misfit("there are too many rows");
    const Entity entity = page.ids[row] = ids_.front();
    ids_ = ids_.subspan(1);
    page.live[row >> 6] |= bit(row);
    if (page.live[row >> 6] == ~std::uint64_t{0}) page.open_words &= ~bit(row >> 6);
    ++page.count;
    std::size_t unplaced = 0;
    core_.for_each_paged(entity, [&](const Component& /*type*/) { ++unplaced; });
    for (const Column& column : page.all_columns()) {
      const bool has = core_.find(entity, column.component()) != nullptr;
      if (!has && column.mask == nullptr) return misfit(text(entity, " lacks ", column.component().name));
      unplaced -= has ? 1 : 0;
      if (!has || column.mask == nullptr) continue;
      column.mask[row >> 6] |= bit(row);
      ++column.masked_count();
    }
    return unplaced == 0 ? Result<void>() : misfit(text(entity, " has a component that its page lacks"));
  }

  void replace_pages(const WorldArrangement& arrangement) noexcept {
    PageStore& pages = core_.pages;
    for (std::size_t i = 0; i < made_.size(); ++i) {
      const Page& page = made_[i];
      for (std::uint32_t row = page.next_row(0); row < page.used; row = page.next_row(row + 1)) {
        const Location from = core_.entities[page.ids[row]].location;
        for (const Column& column : page.all_columns()) {
          const Component& type = column.component();
          if (column.has(row) && type.size != 0) relocate(type, column.value(row), pages.value(from, type));
        }
        core_.entities.place(page.ids[row], location_of(arrangement.pages[i].id, row));
      }
    }
    for (std::uint32_t id = 1; id < pages.limit(); ++id) {
      Archetype* archetype = pages[id].archetype;
      if (archetype == nullptr) continue;
      archetype->pages.clear();
      archetype->open_page = 0;
      pages.replace(id, Page{});
    }
    for (std::size_t i = 0; i < made_.size(); ++i) pages.replace(arrangement.pages[i].id, made_[i]);
    made_.clear();
  }

  Core& core_;
  /// Those that have no row yet.
  std::span<const Entity> ids_;
  std::vector<Page> made_;
};

template <class T>
void append_once(std::vector<T*>& list, T* item) {
  if (std::ranges::find(list, item) == list.end()) list.push_back(item);
}

}  // namespace

WorldArrangement arrangement_of(const Core& core) {
  std::vector<std::uint32_t> open_positions(core.pages.limit());
  core.archetypes.for_each([&](const Archetype& archetype) {
    std::uint32_t next = 0;
    for (std::uint32_t id = archetype.open_page; id != 0; id = core.pages[id].next_open) open_positions[id] = next++;
  });
  WorldArrangement arrangement{.next_order = core.pages.next_order()};
  for (const std::uint32_t id : core.pages.in_order()) {
    const Page& page = core.pages[id];
    PagePlan& plan = arrangement.pages.emplace_back(PagePlan{id, page.order, page.position, open_positions[id],
                                                             page.capacity, page.used, page.age, page.archetype->listed,
                                                             page.archetype->components});
    for (const Column& column : page.all_columns()) {
      if (column.mask != nullptr) plan.masked.push_back(&column.component());
    }
    plan.live.assign(page.live, page.live + page.words());
  }
  for (const SparseSet* pool : core.pools.all()) arrangement.pools.push_back(&pool->component());
  for (const Relation* relation : core.relations.all()) arrangement.relations.push_back(&relation->tag());
  return arrangement;
}

Result<void> arrange_pages(Core& core, std::span<const Entity> ids, const WorldArrangement& arrangement) {
  return Arranger(core, ids).run(arrangement);
}

ArrangedLists::ArrangedLists(Core& core, const WorldArrangement& arrangement) : core_(core), arrangement_(arrangement) {
  for (const Component* type : arrangement.pools) {
    if (type->pooled && may_be_on_entities(*type)) append_once(pools_, &core.pools.ensure(*type));
  }
  for (const Component* tag : arrangement.relations) {
    if (tag->relation == nullptr && !tag->attributes.resource_only)
      append_once(relations_, &core.relations.ensure(*tag));
  }
  for (Relation* relation : core.relations.all()) append_once(relations_, relation);
}

void ArrangedLists::commit() noexcept {
  core_.pools.list_first(pools_);
  if (relations_.size() == core_.relations.all().size()) core_.relations.swap_order(relations_);
  core_.pages.forget_noted();
  std::vector<Archetype*>& to_pack = core_.pages.to_pack();
  for (Archetype* archetype : to_pack) archetype->listed = false;
  to_pack.clear();
  for (const PagePlan& plan : arrangement_.pages) {
    Archetype* archetype = core_.pages[plan.id].archetype;
    if (plan.listed && !std::exchange(archetype->listed, true)) to_pack.push_back(archetype);
  }
}

}  // namespace quire::detail

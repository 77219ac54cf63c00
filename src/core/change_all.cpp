// Changes to every match of a query. Where whole archetypes match, their pages are relabelled and no row moves.
#include <algorithm>

#include "core/changes_now.hpp"

namespace quire::detail {
namespace {

/// Runs the query, which advances its cursor, but counts nothing as written.
void collect(const QueryHandle& query, Scratch<Entity>& matches) {
  Loop loop(query, Loop::Writes::ignored);
  for (const Cell* run = loop.begin(); run != loop.end(); run += query.plan().stride()) {
    matches.insert(matches.end(), run[0].ids, run[0].ids + run[1].rows);
  }
  loop.finish();
}

bool can_relabel(const Plan& plan, const QueryHandle& query, const Bundle& bundle) {
  // Whether a pool has a say in a domain depends on which pools exist, and the order of rows must not.
  return query.state() == nullptr && plan.domains().empty() && plan.matches_whole_archetypes() && !bundle.any_pooled &&
         std::ranges::none_of(bundle.components, &Component::described_as_relation);
}

/// Runs the hooks of the bundle's components that the edge's source has, or with `present` false lacks.
void run_hooks(Core& core, HookKind kind, std::span<const std::uint32_t> pages, const Bundle& bundle, const Edge& edge,
               bool present) {
  if (!core.observers.any_hooks()) return;
  SmallArray<const Component*> components(bundle.size());
  for (std::size_t i = 0; i < bundle.size(); ++i) {
    components[i] = (edge.items[i].from != no_column) == present ? bundle.components[i] : nullptr;
  }
  for (const std::uint32_t id : pages) {
    const Page& page = core.pages[id];
    page.for_each_row([&](std::uint32_t row) { core.observers.run_hooks(kind, page.ids[row], components); });
  }
}

void destroy_column(const Page& page, std::uint32_t column, std::uint32_t below = max_page_rows) noexcept {
  const Component& component = *page.archetype->components[column];
  if (component.trivial) return;
  page.for_each_run([&](std::uint32_t first, std::uint32_t count) {
    if (first < below) destroy_values(component, page.value(column, first, component.size), count);
  });
}

/// Fills the live rows of a column of raw memory. If a copy throws, none is left.
void construct_column(const Page& page, std::uint32_t column, const ComponentValue& value) {
  const Component& component = *value.component.component();
  if (component.trivial) {
    construct_copies(value, page.columns[column].data, page.used);
    return;
  }
  std::uint32_t reached = 0;
  OnExit undo([&] { destroy_column(page, column, reached); });
  page.for_each_run([&](std::uint32_t first, std::uint32_t count) {
    reached = first;
    construct_copies(value, page.value(column, first, component.size), count);
  });
  undo.dismiss();
}

void overwrite_column(Core& core, const Page& page, std::uint32_t column, const ComponentValue& value) {
  const Component& component = *value.component.component();
  page.for_each_run([&](std::uint32_t first, std::uint32_t count) {
    core.write_run(page.ids[first], count, component, 0);
    if (component.trivial) {
      construct_copies(value, page.value(column, first, component.size), count);
    } else {
      for (std::uint32_t row = first; row < first + count; ++row)
        assign(value, page.value(column, row, component.size));
    }
  });
}

void overwrite_present(Core& core, const Archetype& source, const Edge& edge, const ComponentValue* values) {
  for (std::size_t i = 0; i < edge.items.size(); ++i) {
    if (edge.items[i].from == no_column) continue;
    for (const std::uint32_t id : source.pages) overwrite_column(core, core.pages[id], edge.items[i].from, values[i]);
  }
}

void relabel_with(Core& core, Archetype& source, const Edge& edge, const ComponentValue* values) {
  PageStore::Relabelling relabelling(core.pages, source, *edge.target);
  const std::span<const Page> pages = relabelling.spare_pages();
  const std::size_t width = edge.items.size();
  std::size_t done = 0;
  OnExit undo([&] {
    for (std::size_t at = 0; at < done; ++at) {
      if (edge.items[at % width].from == no_column) destroy_column(pages[at / width], edge.items[at % width].to);
    }
  });
  for (; done < pages.size() * width; ++done) {
    const Edge::Item& item = edge.items[done % width];
    if (item.from == no_column) construct_column(pages[done / width], item.to, values[done % width]);
  }
  overwrite_present(core, source, edge, values);
  undo.dismiss();
  relabelling.commit();
}

void set_on_archetype(Core& core, Archetype& source, const Bundle& bundle, const ComponentValue* values) {
  const Edge& edge = core.archetypes.edge(source, bundle, false);
  const std::size_t page_count = source.pages.size();
  run_hooks(core, HookKind::replace, source.pages, bundle, edge, true);
  if (edge.target == &source) {
    overwrite_present(core, source, edge, values);
  } else {
    relabel_with(core, source, edge, values);
  }
  const auto pages = std::span<const std::uint32_t>(edge.target->pages).last(page_count);
  for (const Observed* observed : edge.target->observers) {
    if (source.has(*observed->component)) continue;
    for (const std::uint32_t id : pages) {
      const Page& page = core.pages[id];
      page.for_each_run([&](std::uint32_t first, std::uint32_t count) {
        observed->inserted(page.ids + first, location_of(id, first), count, count == page.count);
      });
    }
  }
  if (!core.observers.any_hooks()) return;
  run_hooks(core, HookKind::add, pages, bundle, edge, false);
  for (const std::uint32_t id : pages) {
    const Page& page = core.pages[id];
    page.for_each_row(
        [&](std::uint32_t row) { core.observers.run_hooks(HookKind::set, page.ids[row], bundle.components); });
  }
}

void remove_from_archetype(Core& core, Archetype& source, const Bundle& bundle) {
  const Edge& edge = core.archetypes.edge(source, bundle, true);
  if (edge.target == &source) return;
  PageStore::Relabelling relabelling(core.pages, source, *edge.target);
  run_hooks(core, HookKind::remove, source.pages, bundle, edge, true);
  relabelling.commit();
  for (const Page& page : relabelling.spare_pages()) {
    for (const Observed* observed : source.observers) {
      if (observed->watchers.empty() || edge.target->has(*observed->component)) continue;
      page.for_each_row([&](std::uint32_t row) { observed->membership_changed(page.ids[row]); });
    }
  }
  for (const Page& page : relabelling.spare_pages()) {
    for (const Edge::Item& item : edge.items) {
      if (item.from != no_column) destroy_column(page, item.from);
    }
  }
}

}  // namespace

std::size_t set_all_now(Core& core, const QueryHandle& query, const Bundle& bundle, const ComponentValue* values) {
  Plan& plan = plan_of(core, query);
  if (!can_relabel(plan, query, bundle)) {
    Scratch<Entity> matches;
    collect(query, matches);
    for (const Entity entity : matches) insert_now(core, entity, bundle, values, Insertion::set);
    return matches.size();
  }
  const std::size_t count = plan.count();
  Scratch<Archetype*> archetypes;
  plan.active_archetypes(archetypes);
  // Those that stay go first, or the pages that the others hand to them would be set twice.
  for (const bool staying : {true, false}) {
    for (Archetype* archetype : archetypes) {
      const bool stays =
          std::ranges::all_of(bundle.components, [&](const Component* named) { return archetype->has(*named); });
      if (stays == staying) set_on_archetype(core, *archetype, bundle, values);
    }
  }
  return count;
}

std::size_t remove_all_now(Core& core, const QueryHandle& query, const Bundle& bundle) {
  Plan& plan = plan_of(core, query);
  if (!can_relabel(plan, query, bundle)) {
    Scratch<Entity> matches;
    collect(query, matches);
    for (const Entity entity : matches) remove_now(core, entity, bundle);
    return matches.size();
  }
  const std::size_t count = plan.count();
  Scratch<Archetype*> archetypes;
  plan.active_archetypes(archetypes);
  for (Archetype* archetype : archetypes) remove_from_archetype(core, *archetype, bundle);
  return count;
}

std::size_t despawn_all_now(Core& core, const QueryHandle& query) {
  plan_of(core, query);
  Scratch<Entity> matches;
  collect(query, matches);
  for (const Entity entity : matches) {
    if (core.entities.find(entity) != nullptr) despawn_now(core, entity);  // a cascade may have taken it
  }
  return matches.size();
}

}  // namespace quire::detail

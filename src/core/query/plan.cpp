// Deciding which entities match a plan.
#include "core/query/plan.hpp"

#include <algorithm>

#include "core/query/ghosts.hpp"
#include "core/query/plan_rows.hpp"

namespace quire::detail {

namespace {

bool continues_clause(std::span<const Term> terms, std::size_t i) noexcept {
  return i != 0 && i < terms.size() && terms[i].kind == TermKind::any_of && terms[i - 1].kind == TermKind::any_of &&
         terms[i - 1].clause == terms[i].clause && terms[i - 1].depth == terms[i].depth;
}

/// The component that a term looks for.
const Component& subject_of(const Term& term) {
  const Component& named = component_of(term.component);
  if (term.has_column() && named.described_as_relation() && named.size != 0)
    fail(
        text(named.name, " is a relation, whose values are on its links. Write Related<R> as the term, and call link"));
  return named.as_filter();
}

}  // namespace

bool Plan::Clause::covers(const Component& component) const noexcept {
  return std::ranges::find_first_of(component.attributes.domains, domains) != component.attributes.domains.end();
}

Plan::Plan(ObservedStores& stores, std::span<const Term> terms, DomainFilters domains, ComponentId ghost)
    : stores_(&stores),
      pages_(static_cast<std::size_t>(std::ranges::count_if(terms, &Term::has_column))),
      terms_(terms.begin(), terms.end()),
      domains_(std::move(domains)) {
  for (std::size_t i = 0; i < terms.size();) {
    if (terms[i].is_joined()) {
      i = add_join(i);
      continue;
    }
    if (terms[i].kind == TermKind::any_of && !continues_clause(terms, i)) clauses_.emplace_back();
    add_term(terms[i++]);
  }
  for (const ComponentId hidden : {ComponentId::of<Disabled>(), ghost}) {
    if (hidden && !names_own(terms, hidden)) add_term({hidden, TermKind::without});
  }
  for (const std::vector<Domain>& filter : domains_) clauses_.push_back({.domains = filter});
  if (!domains_.empty()) named_bits_ = ~std::uint32_t{0};
  is_paged_ = !has_pooled_column_ && ignores_pools();
  for (RunBuffer* runs :
       {&row_runs_, &dense_.runs, &joined_[0].runs, &joined_[1].runs, &joined_rows_[0], &joined_rows_[1]})
    *runs = RunBuffer(sources_.size());
}

std::size_t Plan::add_join(std::size_t first) {
  const auto add = [&](const Component& component, const Term& term) {
    if (term.kind != TermKind::via)
      component.pooled ? joined_pools_.push_back({&component}) : void(joined_bits_ |= PageChange::bit_of(component));
    joins_.push_back({&component, term.kind, term.optional, term.reach, term.depth != 0, nullptr, sources_.size(),
                      joins_.size() + 1});
  };
  const Term term = terms_[first];
  const std::size_t own = joins_.size();
  std::size_t next = first + 1;
  add(subject_of(term), term);
  if (term.kind == TermKind::up) {
    const Component& relation = component_of(term.relation ? term.relation : ComponentId::of<ChildOf>());
    if (!relation.attributes.exclusive || !relation.attributes.acyclic)
      fail(text("a query goes up by ", relation.name, ", which is not both exclusive and acyclic. Use Via"));
    if (term.reach != Reach::self) joins_[own].relation = &relation;
    sources_.push_back({joins_[own].component, term.kind, term.optional});
  } else if (term.kind == TermKind::via) {
    joins_[own].relation = &component_of(term.component).link_type();
    const ComponentId disabled = ComponentId::of<Disabled>();
    bool names_disabled = false;
    while (next < terms_.size() && terms_[next].depth > term.depth) {
      names_disabled = names_disabled || terms_[next].component == disabled;
      next = add_join(next);
    }
    if (!names_disabled) add(*disabled.component(), {disabled, TermKind::without});
  } else {
    for (; continues_clause(terms_, next); ++next) add(subject_of(terms_[next]), terms_[next]);
  }
  joins_[own].end = joins_.size();
  return next;
}

void Plan::add_term(const Term& term) {
  const Component& component = subject_of(term);
  const std::uint32_t own_bit = component.pooled ? 0 : PageChange::bit_of(component);
  named_bits_ |= own_bit;
  reads_changes_ = reads_changes_ || term.kind == TermKind::changed || term.kind == TermKind::added;
  if (term.has_column()) {
    for (const Source& other : sources_) {
      const bool either_writes = term.writes() || Term{{}, other.kind}.writes();
      if (other.component == &component && either_writes && other.kind != TermKind::up) {
        fail(text("a query passes ", component.name, " twice, and writes it. Name it once"));
      }
    }
    sources_.push_back({&component, term.kind, term.optional});
    has_writes_ = has_writes_ || term.kind == TermKind::write;
    (component.pooled ? has_pooled_column_ : has_paged_column_) = true;
    if (term.optional) return;
  }
  const auto add_to = [&](std::vector<const Component*>& paged, std::vector<PoolFilter>& pooled) {
    if (!component.pooled) {
      paged.push_back(&component);
    } else if (std::ranges::find(pooled, &component, &PoolFilter::component) == pooled.end()) {
      pooled.push_back({&component});
    }
  };
  if (term.kind == TermKind::any_of) {
    add_to(clauses_.back().paged, clauses_.back().pooled);
  } else if (term.kind == TermKind::without) {
    add_to(excluded_, excluded_pools_);
  } else {
    add_to(required_, required_pools_);
    required_bits_ |= own_bit;
  }
}

void Plan::fail_without_world() {
  fail("a query or a watch was used after its world was destroyed. Keep the world alive, or drop the query");
}

bool Plan::matches(Entity entity) const noexcept {
  const Record* record = stores_->entities.find(entity);
  return record != nullptr && passes_page(record->location) && passes_pools(entity, record->location);
}

bool Plan::fetch(Entity entity, RunSlot run) const noexcept {
  const Record* record = stores_->entities.find(entity);
  if (record == nullptr) return false;
  const Location location = record->location;
  if (!passes_page(location) || !passes_pools(entity, location)) return false;
  run.set_rows(stores_->pages[page_of(location)].ids + row_of(location), 1);
  for (std::size_t i = 0; i < sources_.size(); ++i) run.set_column(i, value_of(sources_[i], entity, location));
  return true;
}

void Plan::append_row(RunBuffer& runs, RunRef row) const {
  const auto follows = [&](RunRef run) {
    if (run.ids() + run.size() != row.ids() || run.size() == max_page_rows) return false;
    for (std::size_t i = 0; i < sources_.size(); ++i) {
      const auto* column = static_cast<const std::byte*>(run.column(i));
      const std::size_t size = sources_[i].kind != TermKind::up ? sources_[i].component->size : 0;
      if ((column != nullptr ? column + (run.size() * size) : nullptr) != row.column(i)) return false;
    }
    // Two pages may happen to be neighbours in memory, and the runs must not depend on that.
    const Location location = stores_->entities[*row.ids()].location;
    const bool ids_are_paged = stores_->pages[page_of(location)].ids + row_of(location) == row.ids();
    return row_of(location) != 0 || (!ids_are_paged && !has_paged_column_);
  };
  if (runs.size() != 0 && follows(runs.back().run())) {
    runs.back().add_rows(1);
  } else {
    runs.add().assign(row);
  }
}

void Plan::make_room_for_pool(const Component& pooled) {
  make_room(pools_);
  for (Clause& clause : clauses_) {
    if (clause.covers(pooled)) make_room(clause.pooled);
  }
}

void Plan::add_pool(SparseSet& pool) noexcept {
  bool used = false;
  const auto resolve = [&](auto& entries) {
    for (auto& entry : entries) {
      if (entry.component != &pool.component()) continue;
      entry.pool = &pool;
      used = true;
    }
  };
  for (Clause& clause : clauses_) {
    if (clause.covers(pool.component())) {
      clause.pooled.push_back({&pool.component()});
      is_paged_ = false;
      cursor_.store(0, std::memory_order_relaxed);
    }
    resolve(clause.pooled);
  }
  resolve(sources_);
  resolve(required_pools_);
  resolve(excluded_pools_);
  resolve(joined_pools_);
  if (!used) return;
  pools_.push_back(&pool);
  pool.dependents().stale_flags.push_back(&stale_);
  stale_.store(true, std::memory_order_relaxed);
}

void Plan::withdraw() noexcept {
  for (SparseSet* pool : pools_) pool->dependents().stale_flags.pop_back();
}

bool Plan::ignores_pools() const noexcept {
  return required_pools_.empty() && excluded_pools_.empty() &&
         std::ranges::all_of(clauses_, [](const Clause& clause) { return clause.pooled.empty(); });
}

void Plan::detach() noexcept {
  stores_ = nullptr;
  pages_ = PageList(0);
  row_runs_ = dense_.runs = joined_[0].runs = joined_[1].runs = RunBuffer();
  joined_rows_ = {};
}

std::size_t Plan::bytes() const noexcept {
  return sizeof(Plan) + bytes_of(terms_) + pages_.bytes() + row_runs_.bytes() + bytes_of(row_starts_) +
         bytes_of(seen_ids_) + dense_.runs.bytes() + joined_[0].runs.bytes() + joined_[1].runs.bytes() +
         joined_rows_[0].bytes() + joined_rows_[1].bytes();
}

}  // namespace quire::detail

// Deciding which archetypes and entities match a plan.
#include "core/plan.hpp"

#include <algorithm>

#include "core/core.hpp"

namespace quire::detail {

bool Plan::Clause::covers(const Component& component) const {
  return std::ranges::find_first_of(component.attributes.domains, domains) != component.attributes.domains.end();
}

bool Plan::Clause::met_by(const Archetype& archetype) const {
  return std::ranges::any_of(paged, [&](const Component* component) { return archetype.has(*component); }) ||
         (!domains.empty() &&
          std::ranges::any_of(archetype.components, [&](const Component* component) { return covers(*component); }));
}

Plan::Plan(Core& core, std::span<const Term> terms, DomainFilters domains)
    : core_(&core), terms_(terms.begin(), terms.end()), domains_(std::move(domains)) {
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const bool continues_clause =
        i != 0 && terms[i - 1].kind == TermKind::any_of && terms[i - 1].clause == terms[i].clause;
    if (terms[i].kind == TermKind::any_of && !continues_clause) clauses_.emplace_back();
    add_term(terms[i]);
  }
  const ComponentId disabled = ComponentId::of<Disabled>();
  if (std::ranges::none_of(terms,
                           [&](const Term& term) { return term.component == disabled && term.kind != TermKind::up; })) {
    excluded_.push_back(disabled.component());
  }
  for (const std::vector<Domain>& filter : domains_) clauses_.push_back({.domains = filter});
}

void Plan::add_term(const Term& term) {
  const Component& component = component_of(term.component).as_filter();
  if (term.has_column()) {
    for (const Source& other : sources_) {
      const bool either_writes = term.writes() || Term{{}, other.kind}.writes();
      if (other.component == &component && either_writes && other.kind != TermKind::up && term.kind != TermKind::up) {
        fail(text("a query passes ", component.name, " twice, and writes it. Name it once"));
      }
    }
    sources_.push_back({&component, term.kind, term.optional});
    has_writes_ = has_writes_ || term.kind == TermKind::write;
    if (term.kind != TermKind::up) (component.pooled ? has_pooled_column_ : has_paged_column_) = true;
    if (term.optional || term.kind == TermKind::up) return;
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
  }
}

Core& Plan::live_core() const {
  if (core_ == nullptr)
    fail("a query or a watch was used after its world was destroyed. Keep the world alive, or drop the query");
  return *core_;
}

void Plan::consider(Archetype& archetype) {
  const auto has = [&](const Component* component) { return archetype.has(*component); };
  if (!std::ranges::all_of(required_, has) || std::ranges::any_of(excluded_, has) || matches_archetype(archetype))
    return;
  const auto ruled_out = [&](const Clause& clause) { return clause.pooled.empty() && !clause.met_by(archetype); };
  if (std::ranges::any_of(clauses_, ruled_out)) return;

  const auto details = static_cast<std::uint32_t>(details_.size());
  for (const Source& source : sources_)
    details_.push_back(source.kind != TermKind::up ? archetype.column(*source.component) : no_column);
  for (const Clause& clause : clauses_) details_.push_back(clause.met_by(archetype) ? 1 : 0);
  archetype.dependents.stale_flags.push_back(&stale_);
  matches_.push_back({&archetype, details});
  match_of_[archetype.id] = details;
  stale_.store(true, std::memory_order_relaxed);
}

void Plan::consider(SparseSet& pool) {
  bool used = false;
  const auto resolve = [&](auto& entries) {
    for (auto& entry : entries) {
      if (entry.component != &pool.component()) continue;
      entry.pool = &pool;
      used = true;
    }
  };
  bool widened = false;
  for (Clause& clause : clauses_) {
    if (clause.covers(pool.component())) {
      clause.pooled.push_back({&pool.component()});
      widened = true;
    }
    resolve(clause.pooled);
  }
  resolve(sources_);
  resolve(required_pools_);
  resolve(excluded_pools_);
  if (!used) return;
  pools_.push_back(&pool);
  pool.dependents().stale_flags.push_back(&stale_);
  stale_.store(true, std::memory_order_relaxed);
  if (widened) core_->archetypes.for_each([&](Archetype& archetype) { consider(archetype); });
}

void Plan::forget_dormant() {
  const std::size_t width = sources_.size() + clauses_.size();
  std::vector<Match> matches;
  std::vector<std::uint32_t> details;
  IdMap<std::uint32_t> match_of;
  for (const Match& match : matches_) {
    if (match.archetype->pages.empty()) continue;
    matches.push_back({match.archetype, static_cast<std::uint32_t>(details.size())});
    match_of[match.archetype->id] = matches.back().details;
    details.insert(details.end(), details_.begin() + match.details,
                   details_.begin() + static_cast<std::ptrdiff_t>(match.details + width));
  }
  matches_ = std::move(matches);
  details_ = std::move(details);
  match_of_ = std::move(match_of);
}

bool Plan::matches_whole_archetypes() const noexcept {
  return required_pools_.empty() && excluded_pools_.empty() &&
         std::ranges::all_of(clauses_, [](const Clause& clause) { return clause.pooled.empty(); });
}

void Plan::detach() noexcept {
  core_ = nullptr;
  cells_ = {};
}

std::size_t Plan::bytes() const noexcept {
  return sizeof(Plan) + bytes_of(cells_) + bytes_of(starts_) + bytes_of(terms_) + bytes_of(matches_) +
         bytes_of(details_) + match_of_.bytes();
}

std::shared_ptr<Plan> PlanCache::find(std::span<const Term> terms, const DomainFilters& domains) {
  std::uint64_t hash = domains.size();
  for (const Term& term : terms)
    hash = (hash * 1000003) + (std::uint64_t{component_of(term.component).index} * 16) +
           static_cast<std::uint64_t>(term.kind);
  const std::scoped_lock lock(core_.mutex);
  const auto [first, last] = by_hash_.equal_range(hash);
  for (auto entry = first; entry != last; ++entry) {
    if (std::ranges::equal(entry->second->terms(), terms) && entry->second->domains() == domains) return entry->second;
  }
  auto plan = std::make_shared<Plan>(core_, terms, domains);
  by_hash_.emplace(hash, plan);
  all_.push_back(plan.get());
  for (SparseSet* pool : core_.pools.all()) plan->consider(*pool);
  core_.archetypes.for_each([&](Archetype& archetype) { plan->consider(archetype); });
  return plan;
}

void PlanCache::archetype_made(Archetype& archetype) {
  for (Plan* plan : all_) plan->consider(archetype);
}

void PlanCache::pool_made(SparseSet& pool) {
  for (Plan* plan : all_) plan->consider(pool);
}

void PlanCache::forget_dormant() {
  for (Plan* plan : all_) plan->forget_dormant();
}

void PlanCache::detach() noexcept {
  for (Plan* plan : all_) plan->detach();
}

std::size_t PlanCache::heap_bytes() const noexcept {
  std::size_t bytes = 0;
  for (const Plan* plan : all_) bytes += plan->bytes();
  return bytes;
}

}  // namespace quire::detail

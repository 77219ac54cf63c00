#include "scene/rule_query.hpp"

#include <algorithm>

namespace quire::detail {

RuleQuery::RuleQuery(Core& core, const RuleSpec& spec)
    : core_(&core), query_(core, rewrite(spec)), run_(query_.plan().stride()) {}

std::vector<Term> RuleQuery::rewrite(const RuleSpec& spec) {
  const auto adds = [&](ComponentId component) {
    return std::ranges::count(spec.additions, component, &RuleSpec::Addition::component) != 0;
  };
  const auto names_disabled = [](const Term& term) { return term.component == ComponentId::of<Disabled>(); };
  std::vector<Term> given(spec.terms.begin(), spec.terms.end());
  if (adds(ComponentId::of<Disabled>()) && std::ranges::none_of(given, names_disabled)) {
    given.push_back({ComponentId::of<Disabled>(), TermKind::without});
  }
  sees_disabled_ = std::ranges::any_of(given, names_disabled);

  // The rule's own columns keep their places, so new ones go behind them.
  std::vector<Term> terms;
  std::vector<Term> behind;
  const auto columns = [](const std::vector<Term>& list) {
    return static_cast<std::size_t>(std::ranges::count_if(list, &Term::has_column));
  };
  auto clause = static_cast<std::uint16_t>(given.size());
  for (const Term& term : given) {
    const auto parking = std::ranges::find(spec.parkings, term.component, &RuleSpec::Parking::component);
    if (term.kind == TermKind::without && adds(term.component)) {
      barring_.push_back(term.component.component());
      if (names_disabled(term)) behind.push_back({term.component, TermKind::read, true});
    } else if (parking == spec.parkings.end() || term.kind == TermKind::up) {
      terms.push_back(term);
    } else if (term.kind == TermKind::any_of || term.kind == TermKind::without) {
      terms.push_back(term);
      terms.push_back({parking->parked, term.kind, false, term.clause});
    } else {
      if (term.has_column()) {
        stand_ins_.push_back({columns(terms), columns(given) + columns(behind)});
        terms.push_back({term.component, TermKind::read, true});
        behind.push_back({parking->parked, TermKind::read, true});
      }
      if (term.optional) continue;
      terms.push_back({term.component, TermKind::any_of, false, clause});
      terms.push_back({parking->parked, TermKind::any_of, false, clause++});
    }
  }
  terms.insert(terms.end(), behind.begin(), behind.end());
  return terms;
}

void RuleQuery::each_run(FunctionRef<void(const Cell*)> visit) {
  Loop loop(query_);
  for (const Cell* run = loop.begin(); run != loop.end(); run += run_.size()) {
    std::copy_n(run, run_.size(), run_.begin());
    for (const StandIn& stand_in : stand_ins_) {
      void*& column = run_[run_header + stand_in.column].column;
      if (column == nullptr) column = run[run_header + stand_in.parked_column].column;
    }
    visit(run_.data());
  }
  loop.finish();
}

bool RuleQuery::bars(Entity entity) const noexcept {
  return std::ranges::any_of(barring_, [&](const Component* added) { return core_->find(entity, *added) != nullptr; });
}

bool RuleQuery::overlooks(Entity entity) const noexcept {
  return !sees_disabled_ && core_->find(entity, *ComponentId::of<Disabled>().component()) != nullptr;
}

}  // namespace quire::detail

#include "core/watcher.hpp"

#include <algorithm>

#include "core/core.hpp"
#include "quire/core/watch.hpp"

namespace quire {
namespace detail {

Watcher::Watcher(Core& core, std::span<const Term> terms) {
  check_alone(core, "make a watch", "Take it as a parameter");
  std::vector<Term> filters;
  bool needs_a_component = false;
  for (Term term : terms) {
    if (term.kind == TermKind::up || term.kind == TermKind::changed || term.kind == TermKind::added) {
      fail(text("a watch cannot have an Up, Changed or Added term, as it does for ", term.component.name(),
                ". Use a query"));
    }
    if (term.has_column()) term.kind = term.optional ? TermKind::read : TermKind::with;
    needs_a_component = needs_a_component || term.kind == TermKind::with || term.kind == TermKind::any_of;
    filters.push_back(term);
    subjects_.push_back(&component_of(term.component).as_filter());
  }
  subjects_.push_back(ComponentId::of<Disabled>().component());
  if (!needs_a_component) subjects_.push_back(nullptr);
  std::ranges::sort(subjects_);
  subjects_.erase(std::unique(subjects_.begin(), subjects_.end()), subjects_.end());

  plan_ = core.plans.find(filters, {});
  plan_->for_each_entity([&](Entity entity) { notice(entity); });
  catch_up(core);
  for (const Component* subject : subjects_) core.observers.attach(subject, *this);
}

Watcher::~Watcher() {
  if (plan_->core() == nullptr) return;
  for (const Component* subject : subjects_) plan_->core()->observers.detach(subject, *this);
}

void Watcher::catch_up(Core& core) {
  make_room(entered_, noticed_.size());
  make_room(left_, noticed_.size());
  for (const std::uint32_t index : noticed_) {
    Slot& slot = slots_[index];
    slot.noticed = false;
    const Record* record = core.entities.at(index);
    Entity now = record != nullptr && !record->is_free() ? Entity::from_parts(index, record->generation()) : Entity{};
    if (!plan_->matches(now)) now = {};
    if (now == slot.member) continue;
    // Whoever asks for both lists must not be told that a stranger has left.
    if (slot.member && !(slot.unreported && asked_who_entered_)) left_.push_back(slot.member);
    slot.member = now;
    slot.unreported = static_cast<bool>(now);
    if (now && !std::exchange(slot.listed, true)) entered_.push_back(index);
  }
  noticed_.clear();

  // A user who only ever asks who entered must not pay for an endless list of those who left.
  constexpr std::ptrdiff_t kept_unasked = 65536;
  if (!asked_who_left_ && std::ssize(left_) > 2 * kept_unasked) left_.erase(left_.begin(), left_.end() - kept_unasked);
}

void Watcher::report(bool entered, FunctionRef<void(Entity)> callback) {
  Core& core = plan_->live_core();
  (entered ? asked_who_entered_ : asked_who_left_) = true;
  catch_up(core);
  Scope scope(core);
  // Each is taken off the list just before its call, so that an exception loses none of the others.
  if (entered) {
    std::ranges::sort(entered_, std::greater{});
    while (!entered_.empty()) {
      Slot& slot = slots_[entered_.back()];
      entered_.pop_back();
      slot.listed = false;
      if (std::exchange(slot.unreported, false)) callback(slot.member);
    }
  } else {
    std::ranges::sort(left_, std::greater{},
                      [](Entity entity) { return std::pair(entity.index(), entity.generation()); });
    left_.erase(std::unique(left_.begin(), left_.end()), left_.end());
    while (!left_.empty()) {
      const Entity entity = left_.back();
      left_.pop_back();
      if (slots_[entity.index()].member != entity) callback(entity);
    }
  }
  scope.finish();
}

std::size_t Watcher::bytes() const noexcept {
  return sizeof(Watcher) + slots_.bytes() + bytes_of(noticed_) + bytes_of(entered_) + bytes_of(left_);
}

}  // namespace detail

UntypedWatch::UntypedWatch(detail::Core& core, std::span<const detail::Term> terms)
    : watcher_(std::make_shared<detail::Watcher>(core, terms)) {}
UntypedWatch::UntypedWatch(UntypedWatch&&) noexcept = default;
UntypedWatch& UntypedWatch::operator=(UntypedWatch&&) noexcept = default;
UntypedWatch::~UntypedWatch() = default;

void UntypedWatch::report(bool entered, detail::FunctionRef<void(Entity)> callback) {
  const std::shared_ptr<detail::Watcher> watcher = watcher_;  // the callback may destroy this object
  if (!watcher) detail::fail("a watch was used after it was moved from");
  watcher->report(entered, callback);
}

}  // namespace quire

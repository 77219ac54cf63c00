#include "core/query/watcher.hpp"

#include <algorithm>

#include "core/access/world_ref.hpp"
#include "core/observe/observed_stores.hpp"
#include "core/types/registry/task.hpp"

#include "core/query/ghosts.hpp"

namespace quire::detail {

Watcher::Watcher(ObservedStores& stores, PlanCache& plans, std::span<const Term> terms) {
  check_alone(stores.whole, "make a watch", "Take it as a parameter");
  std::vector<Term> filters;
  std::vector<const Component*> subjects;
  bool needs_a_component = false;
  for (Term term : terms) {
    if (term.is_joined() || term.kind == TermKind::changed || term.kind == TermKind::added) {
      fail(text("a watch cannot have an Up, Inherited, Via, Changed or Added term, as it does for ",
                term.component.name(), ". Use a query"));
    }
    if (term.has_column()) term.kind = term.optional ? TermKind::read : TermKind::with;
    needs_a_component = needs_a_component || term.kind == TermKind::with || term.kind == TermKind::any_of;
    filters.push_back(term);
    subjects.push_back(&component_of(term.component).as_filter());
  }
  subjects.push_back(ComponentId::of<Disabled>().component());
  if (const ComponentId ghost = ghost_type()) subjects.push_back(ghost.component());
  if (!needs_a_component) subjects.push_back(nullptr);
  std::ranges::sort(subjects);
  subjects.erase(std::unique(subjects.begin(), subjects.end()), subjects.end());

  plan_ = plans.find(filters, {});
  catch_up(false);
  subjects_.reserve(subjects.size());
  OnExit undo([&] { detach(); });
  for (const Component* subject : subjects) subjects_.emplace_back(subject, stores.observers.attach(subject, *this));
  undo.dismiss();
}

void Watcher::detach() noexcept {
  if (budget_) budget_->used -= charged_;
  if (plan_->stores() == nullptr) return;
  for (const auto& [subject, place] : subjects_) plan_->stores()->observers.detach(subject, place);
}

const std::vector<Term>& Watcher::terms() const noexcept { return plan_->terms(); }

void Watcher::set_budget(std::shared_ptr<WatchBudget> budget) noexcept {
  budget_ = std::move(budget);
  charge_budget();
}

void Watcher::charge_budget() noexcept {
  if (!budget_) return;
  const std::size_t before = std::exchange(charged_, bytes());
  budget_->used += charged_ - before;
  if (budget_->used > budget_->limit) budget_->spent = true;
}

void Watcher::reserve(Entity entity) {
  if (slots_.find(entity.index()) != nullptr || over_budget()) return;
  slots_.at(entity.index());
  charge_budget();
}

Watcher::Slot* Watcher::make_slot(std::uint32_t index) noexcept {
  FirstException failed;
  failed.run([&] { reserve(Entity::from_parts(index, 0)); });
  lost_track_ = lost_track_ || static_cast<bool>(failed);
  return slots_.find(index);
}

// Only an index that has no slot can have been missed, so no departure was.
void Watcher::find_lost_track() {
  if (!lost_track_ || over_budget()) return;
  plan_->for_each_entity([&](Entity entity) {
    slots_.at(entity.index());
    notice(entity);
  });
  lost_track_ = false;
}

Entity Watcher::member_now(std::uint32_t index) const noexcept {
  const Record* record = plan_->stores()->entities.at(index);
  const Entity now =
      record != nullptr && !record->is_free() ? Entity::from_parts(index, record->generation()) : Entity{};
  return plan_->matches(now) ? now : Entity{};
}

void Watcher::catch_up(bool all_are_strangers) {
  find_lost_track();
  while (const std::uint32_t index = first_noticed_) {
    make_room(entered_);
    make_room(left_);
    Slot& slot = slots_[index];
    first_noticed_ = slot.next_noticed;
    slot.noticed = slot.behind = false;
    const Entity now = member_now(index);
    emptied_slots_ += now ? 0 : 1;
    if (now == slot.member) continue;
    // Whoever asks for both lists must not be told that a stranger has left.
    if (slot.member && !slot.unreported && !all_are_strangers) left_.push_back(slot.member);
    slot.member = now;
    slot.unreported = now && asked_who_entered_;
    if (slot.unreported && !std::exchange(slot.listed, true)) entered_.push_back(index);
  }
}

void Watcher::list_everyone() {
  make_room(entered_, plan_->count());
  plan_->for_each_entity([&](Entity entity) {
    Slot& slot = slots_[entity.index()];
    slot.unreported = true;
    if (!std::exchange(slot.listed, true)) entered_.push_back(entity.index());
  });
  reports_everyone_ = false;
}

void Watcher::set_departures_aside() {
  constexpr std::size_t block = 1024;
  if (left_.size() < block) return;
  left_earlier_.push_back(make_lasting<const std::vector<Entity>>(left_));
  left_.clear();
  // A user who only ever asks who entered must not pay for an endless list of those who left.
  const std::size_t limit = std::max<std::size_t>(65536, std::size_t{2} * slots_.block_limit() * slots_.block_size);
  std::size_t kept = 0;
  auto oldest = left_earlier_.end();
  while (oldest != left_earlier_.begin() && (asked_who_left_ || kept < limit)) kept += (*--oldest)->size();
  dropped_departures_ = dropped_departures_ || oldest != left_earlier_.begin();
  left_earlier_.erase(left_earlier_.begin(), oldest);
}

// The two reports take each entity off its list just before its call, so that an exception loses none of the others.
void Watcher::report_entered(FunctionRef<void(Entity)> callback) {
  catch_up(!asked_who_entered_);
  if (reports_everyone_) list_everyone();
  asked_who_entered_ = true;
  set_departures_aside();
  std::ranges::sort(entered_, std::greater{});
  while (!entered_.empty()) {
    Slot& slot = slots_[entered_.back()];
    entered_.pop_back();
    slot.listed = false;
    if (std::exchange(slot.unreported, false)) callback(slot.member);
  }
}

void Watcher::report_left(FunctionRef<void(Entity)> callback) {
  if (dropped_departures_) {
    fail(
        "a watch was first asked who left after it had stopped keeping that list, which had grown past 65,536 with "
        "nobody asking. Call left() from the start, as often as entered()");
  }
  asked_who_left_ = true;
  catch_up(false);
  for (; !left_earlier_.empty(); left_earlier_.pop_back()) {
    left_.insert(left_.end(), left_earlier_.back()->begin(), left_earlier_.back()->end());
  }
  std::ranges::sort(left_, std::greater{},
                    [](Entity entity) { return std::pair(entity.index(), entity.generation()); });
  left_.erase(std::unique(left_.begin(), left_.end()), left_.end());
  while (!left_.empty()) {
    const Entity entity = left_.back();
    left_.pop_back();
    if (slots_.get(entity.index()).member != entity) callback(entity);
  }
}

void Watcher::trim() noexcept {
  constexpr std::uint32_t period = 64;
  constexpr std::size_t least = 4096;
  // A restore or a load counts on the slots that it has reserved.
  if (++reports_ % period != 0 || plan_->stores()->replacing != nullptr) return;
  if (emptied_slots_ < std::max(least, slots_.bytes() / sizeof(Slot) / 2)) return;
  emptied_slots_ = 0;
  FirstException().run([&] {
    SparseArray<Slot> kept;
    slots_.for_each([&](std::uint32_t index, const Slot& slot) {
      if (slot.member || slot.noticed || slot.listed) kept.at(index) = slot;
    });
    slots_.swap(kept);
    entered_.shrink_to_fit();
    left_.shrink_to_fit();
  });
}

void Watcher::report(bool entered, FunctionRef<void(Entity)> callback) {
  Scope scope(plan_->live_stores().whole);
  trim();
  entered ? report_entered(callback) : report_left(callback);
  charge_budget();
  scope.finish();
}

WatchPlace Watcher::place(bool list_everyone) {
  const std::scoped_lock lock(place_mutex_);
  find_lost_track();
  WatchPlace place{terms(),
                   {},
                   list_everyone,
                   left_earlier_,
                   asked_who_entered_,
                   asked_who_left_,
                   reports_everyone_,
                   dropped_departures_,
                   budget_};
  if (!left_.empty()) place.left.push_back(make_lasting<const std::vector<Entity>>(left_));
  const auto add = [&](std::uint32_t index, const Slot& slot) {
    place.members.push_back({index, slot.member, slot.unreported});
  };
  if (list_everyone) {
    slots_.for_each([&](std::uint32_t index, const Slot& slot) {
      if (slot.member) add(index, slot);
    });
    return place;
  }
  for (const std::uint32_t index : entered_) {
    if (slots_[index].unreported) add(index, slots_[index]);
  }
  for (std::uint32_t index = first_noticed_; index != 0; index = slots_[index].next_noticed) {
    const Slot& slot = slots_[index];
    if (!slot.unreported && (slot.behind || slot.member != member_now(index))) add(index, slot);
  }
  std::ranges::sort(place.members, {}, &WatchPlace::Member::index);
  return place;
}

Watcher::Rewind Watcher::prepare(const WatchPlace& place) {
  find_lost_track();
  Rewind rewind{&place, {}, place.left};
  for (const WatchPlace::Member& member : place.members) {
    slots_.at(member.index);
    if (member.unreported) rewind.entered.push_back(member.index);
  }
  return rewind;
}

void Watcher::commit(Rewind& rewind) noexcept {
  const WatchPlace& place = *rewind.place;
  for (const std::uint32_t index : entered_) slots_[index].unreported = slots_[index].listed = false;
  if (place.lists_everyone) {
    // Every match is among the noticed, since only a load asks for this.
    for (std::uint32_t index = first_noticed_; index != 0; index = slots_[index].next_noticed)
      slots_[index].member = {};
  } else {
    while (const std::uint32_t index = first_noticed_) {
      first_noticed_ = slots_[index].next_noticed;
      slots_[index] = {member_now(index)};
    }
  }
  for (const WatchPlace::Member& member : place.members) {
    Slot& slot = slots_[member.index];
    slot.member = member.entity;
    slot.unreported = slot.listed = member.unreported;
    slot.behind = true;
    notice(Entity::from_parts(member.index, 0));
  }
  entered_.swap(rewind.entered);
  left_earlier_.swap(rewind.left);
  left_.clear();
  asked_who_entered_ = place.asked_who_entered;
  asked_who_left_ = place.asked_who_left;
  reports_everyone_ = place.reports_everyone;
  dropped_departures_ = place.dropped_departures;
}

std::size_t Watcher::bytes() const noexcept {
  std::size_t bytes = sizeof(Watcher) + slots_.bytes() + bytes_of(entered_) + bytes_of(left_);
  for (const auto& block : left_earlier_) bytes += bytes_of(*block);
  return bytes;
}

std::size_t Watcher::bytes_for_each_subject() const noexcept { return bytes() / subjects_.size(); }

}  // namespace quire::detail

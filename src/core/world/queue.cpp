#include "core/world/queue.hpp"

#include <algorithm>
#include <ranges>

#include "core/access/changes.hpp"
#include "core/world/core.hpp"

namespace quire::detail {
namespace {

/// Such a link replaces the one that its target has, so what is asked of the target later must wait behind it.
bool takes_over_target(const Command& command) noexcept {
  return command.kind == CommandKind::relate && command.relation->attributes.symmetric &&
         command.relation->attributes.exclusive && command.other.entity;
}

}  // namespace

void Queue::leave_noexcept() noexcept {
  if (!step_out()) return;
#ifdef __cpp_exceptions
  try {
    flush(std::uncaught_exceptions() == 0 ? Shortage::holds : Shortage::throws);
  } catch (...) {
    if (std::uncaught_exceptions() == 0) std::terminate();  // here, so that it can name the exception
  }
#else
  flush(Shortage::throws);
#endif
}

void Queue::close() noexcept {
  enter();
  closed_ = true;
  takes_short_ = false;
  short_.clear();
  next_short_ = 0;
  applied_ = pushed_;
  held_commands_ = 0;
  commands_.clear();
  sponsored_.clear();
}

std::exception_ptr Queue::attempt(Command& command) {
  const auto run = [&] { skipped_ += execute_queued(core_, command) ? 0U : 1U; };
  std::exception_ptr no_memory = catch_bad_alloc(run);
  if (!no_memory || command.spent) return no_memory;
  // Its caller was told that it would be made, so it is worth another try with whatever can be freed.
  empty_default_memory();
  return catch_bad_alloc(run);
}

void Queue::report(const std::exception_ptr& no_memory, Shortage shortage, FirstException& thrown) {
  if (!no_memory) return;
  if (shortage == Shortage::throws) {
    thrown.run([&] { std::rethrow_exception(no_memory); });
  } else if (!unreported_) {
    unreported_ = no_memory;
  }
}

Command Queue::ShortCommand::widen(ComponentValue& staged) const noexcept {
  if (value != nullptr) staged = ComponentValue::moved_from(component->id(), value);
  return {.kind = kind,
          .subject = {entity},
          .bundle = component != nullptr ? component->bundle : nullptr,
          .values = value != nullptr ? &staged : nullptr};
}

bool Queue::apply_next(Shortage shortage, FirstException& thrown) {
  const bool is_short = next_short_ != short_.size();
  ComponentValue staged;
  Command widened = is_short ? short_[next_short_++].widen(staged) : Command{};
  Command& command = is_short ? widened : *commands_.pop();
  ++applied_;
  std::exception_ptr no_memory;
  thrown.run([&] { no_memory = attempt(command); });
  if (no_memory && !command.spent) {
    if (shortage == Shortage::holds) {
      --applied_;
      is_short ? void(--next_short_) : commands_.put_back(command);
      return false;
    }
    ++skipped_;
  }
  report(no_memory, shortage, thrown);
  if (command.kind == CommandKind::place) release_if_unplaced(core_, command.subject.entity);
  if (!is_short) CommandList::dispose(command);
  return true;
}

void Queue::queue_through(std::shared_ptr<Sponsor> sponsor, FunctionRef<void()> work) {
  list_sponsored({{0, 0, std::move(sponsor)}}, work);
}

void Queue::list_sponsored(std::list<Sponsored> entry, FunctionRef<void()> work) {
  Sponsored& own = entry.front();
  own.before = pushed_;
  const OnExit list([&] {
    if (pushed_ == own.before) return;
    // This sponsor answers for any sponsor that its hooks have called, too.
    while (!sponsored_.empty() && sponsored_.back().before >= own.before) sponsored_.pop_back();
    own.last = pushed_;
    if (!sponsored_.empty() && sponsored_.back().sponsor == own.sponsor && sponsored_.back().last == own.before) {
      sponsored_.back().last = own.last;
    } else {
      sponsored_.splice(sponsored_.end(), entry);
    }
  });
  work();
}

void Queue::apply_sponsored() {
  const Sponsored due = sponsored_.front();
  std::list<Sponsored> entry;
  entry.splice(entry.end(), sponsored_, sponsored_.begin());
  const auto apply = [&] {
    FirstException thrown;
    while (applied_ < due.last) apply_next(Shortage::throws, thrown);
    thrown.rethrow();
  };
  (*due.sponsor)([&] { list_sponsored(std::move(entry), apply); });
}

void Queue::flush(Shortage shortage) {
  deepen(1 + (view_.depth() & held));
  FirstException thrown;
  report(std::exchange(unreported_, nullptr), shortage, thrown);
  takes_short_ = false;
  while (has_waiting()) {
    if (next_short_ != short_.size() && sponsored_.empty() && guard == nullptr) apply_short();
    if (!has_waiting()) break;
    if (!sponsored_.empty() && sponsored_.front().before <= applied_) [[unlikely]] {
      thrown.run([&] { apply_sponsored(); });
    } else if (!apply_next(shortage, thrown)) {
      break;
    }
  }
  held_commands_ = static_cast<std::size_t>(pushed_ - applied_);
  if (held_commands_ == 0) {
    commands_.clear();
    constexpr std::size_t always_kept = 4096;
    if (short_.capacity() > std::max(always_kept, 8 * short_.size())) short_ = std::vector<ShortCommand>();
    short_.clear();
    next_short_ = 0;
    takes_short_ = !closed_ && !unreported_;
    show_waiting(false);
    if (!awaited_plans_.empty()) awaited_plans_.clear();
  }
  if (!staged_.empty()) staged_ = decltype(staged_)(&default_memory());
  whole_query_commands_.clear();
  staged_links_.clear();
  indexed_needs_ = false;
  indexed_ = {nullptr, 0};
  deepen((held_commands_ != 0 || unreported_ ? held : 0) - 1);
  thrown.rethrow();
}

bool Queue::submit(Command& command) {
  if (closed_) return false;
  if (command.kind == CommandKind::instantiate) {
    // It queues its own parts if it must, and the commands behind it need its id now.
    return execute(core_, command);
  }
  if (!catch_up()) {
    if (command.kind == CommandKind::call) return execute(core_, command);
    Scope scope(core_);
    const bool applied = execute(core_, command);
    command.spent = true;
    scope.finish();
    return applied;
  }
  Command resolved = command;
  resolved.subject = {command.subject.resolve()};
  resolved.other = {command.other.resolve()};
  if (command.kind == CommandKind::spawn) {
    command.subject.entity = push_spawn(*command.bundle, command.values);
  } else if (!needs_live_subject(command.kind) || core_.entities.find(resolved.subject.entity) != nullptr) {
    push(resolved);
  } else {
    return false;
  }
  return true;
}

void Queue::make_room_to_note(const Command& command) {
  if (command.subject.entity) latest_.at(command.subject.entity.index());
  if (takes_over_target(command)) latest_.at(command.other.entity.index());
  if (command.query != nullptr) awaited_plans_.try_emplace(&plan_of(core_, *command.query), 0);
}

void Queue::note(Command& command) noexcept {
  command.cause = core_.cause;
  command.renews = core_.replacing != nullptr && core_.replacing->renews;
  core_.systems.note_command(command);
  const std::uint64_t number = ++pushed_;
  if (command.subject.entity) latest_[command.subject.entity.index()] = number;
  if (takes_over_target(command)) latest_[command.other.entity.index()] = number;
  if (command.query != nullptr) awaited_plans_.find(&command.query->plan())->second = number;
  if (command.kind == CommandKind::clear) latest_clear_ = number;
  if (command.kind == CommandKind::clear || command.query != nullptr) latest_of_many_ = number;
  show_waiting(true);
}

Command& Queue::push(const Command& command) {
  check_alone_to_change(core_);
  make_room_to_note(command);
  Command& pushed = commands_.push(command);
  note(pushed);
  return pushed;
}

void Queue::push_all(CommandList& commands) {
  check_alone_to_change(core_);
  for (const Command* command = commands.front(); command != nullptr; command = command->next)
    make_room_to_note(*command);
  for (Command* command = commands.front(); command != nullptr; command = command->next) note(*command);
  commands_.append(commands);
}

bool Queue::is_among_many(Entity entity) const noexcept {
  return latest_clear_ > applied_ || std::ranges::any_of(awaited_plans_, [&](const auto& awaited) {
           return awaited.second > applied_ && awaited.first->matches(entity);
         });
}

Queue::Staged& Queue::staged(Entity entity, const Component& component) {
  Staged& entry = staged_[(std::uint64_t{component.index} << 24) | entity.index()];
  if (entry.number <= applied_) entry = {0, const_cast<void*>(core_.find(entity, component))};
  return entry;
}

void Queue::index(const Command& command, std::uint64_t number) {
  if (command.kind == CommandKind::relate && command.values != nullptr) {
    staged_links_[link_key(*command.relation, command.subject.entity, command.other.entity)] = {number,
                                                                                                command.values->value};
  }
  if (!names_components(command)) return;
  indexed_needs_ = indexed_needs_ || command.bundle->has_needs;
  if (command.query != nullptr) {
    whole_query_commands_.push_back({&command, number});
    return;
  }
  if (core_.entities.find(command.subject.entity) == nullptr) return;
  for (std::size_t i = 0; i < command.bundle->size(); ++i) {
    Staged& entry = staged(command.subject.entity, *command.bundle->components[i]);
    const bool keeps_a_value = command.kind == CommandKind::add || command.kind == CommandKind::unpark;
    if (keeps_a_value && entry.value != nullptr) continue;
    const Component* parked = command.bundle->components[i]->parked;
    if (command.kind == CommandKind::park && entry.value != nullptr)
      staged(command.subject.entity, *parked) = {number, entry.value};
    if (command.kind == CommandKind::unpark) {
      entry = {number, parked != nullptr ? staged(command.subject.entity, *parked).value : nullptr};
      continue;
    }
    entry = {number, command.values != nullptr ? command.values[i].value : nullptr};
  }
}

void Queue::index_new_commands() {
  std::uint64_t number = std::max(indexed_.number, applied_);
  // The short ones have the numbers from applied_ + 1 on.
  for (std::size_t next = next_short_ + static_cast<std::size_t>(number - applied_); next < short_.size(); ++next) {
    ComponentValue value;
    index(short_[next].widen(value), ++number);
    indexed_ = {nullptr, number};
  }
  const bool resumes = indexed_.number > applied_ && indexed_.command != nullptr;
  for (const Command* command = resumes ? indexed_.command->next : commands_.front(); command != nullptr;
       command = command->next) {
    index(*command, ++number);
    indexed_ = {command, number};
  }
}

void* Queue::overwriting(Entity entity, const Component& component) {
  if (!has_waiting() || core_.find(entity, component) == nullptr || !has_waiting(entity)) return nullptr;
  index_new_commands();
  const Staged entry = staged(entity, component);
  return entry.number != 0 ? entry.value : nullptr;
}

Queue::LinkKey Queue::link_key(const Component& relation, Entity source, Entity target) noexcept {
  if (relation.attributes.symmetric && target < source) std::swap(source, target);
  return {relation.index, source, target};
}

void* Queue::overwriting(const Component& relation, Entity source, Entity target) {
  if (!has_waiting() || !(has_waiting(source) || has_waiting(target))) return nullptr;
  index_new_commands();
  const auto found = staged_links_.find(link_key(relation, source, target));
  return found != staged_links_.end() && found->second.number > applied_ ? found->second.value : nullptr;
}

void* Queue::ensure(Entity entity, const Component& component) {
  ComponentValue value = ComponentValue::default_of(component.id());
  if (has_waiting(entity)) {
    index_new_commands();
    const Staged entry = staged(entity, component);
    for (const auto& [command, number] : std::views::reverse(whole_query_commands_)) {
      if (number <= std::max(entry.number, applied_)) break;
      const auto& named = command->bundle->components;
      const auto at = std::ranges::find(named, &component);
      if (at == named.end() || !command->query->contains(entity)) continue;
      if (command->values != nullptr) value = command->values[at - named.begin()];
      return push({.kind = CommandKind::set, .subject = {entity}, .bundle = component.bundle, .values = &value})
          .values[0]
          .value;
    }
    if (entry.number != 0 && entry.value != nullptr) return entry.value;
    if (entry.number == 0 && entry.value != nullptr) return core_.lend(entity, component);
  } else if (void* live = core_.lend(entity, component)) {
    return live;
  }
  // An add would find the default that another component has brought along, and drop what the caller writes.
  const CommandKind kind = indexed_needs_ && has_waiting(entity) ? CommandKind::set : CommandKind::add;
  return push({.kind = kind, .subject = {entity}, .bundle = component.bundle, .values = &value}).values[0].value;
}

}  // namespace quire::detail

#include "core/queue.hpp"

#include "core/changes_now.hpp"
#include "core/core.hpp"

namespace quire::detail {
namespace {

bool needs_live_subject(CommandKind kind) {
  return kind != CommandKind::spawn && kind != CommandKind::clear && kind != CommandKind::set_all &&
         kind != CommandKind::remove_all && kind != CommandKind::despawn_all;
}

/// False if the command was skipped. All but a call need the world to be busy.
bool execute(Core& core, Command& command) {
  const Entity entity = command.subject.resolve();
  if (needs_live_subject(command.kind) && core.entities.find(entity) == nullptr) return false;
  switch (command.kind) {
    case CommandKind::spawn:
      command.subject.entity = core.entities.create(0);
      place_now(core, command.subject.entity, *command.bundle, command.values);
      break;
    case CommandKind::place:
      place_now(core, entity, *command.bundle, command.values);
      break;
    case CommandKind::despawn:
      despawn_now(core, entity);
      break;
    case CommandKind::set:
      insert_now(core, entity, *command.bundle, command.values, Insertion::set);
      break;
    case CommandKind::add:
      insert_now(core, entity, *command.bundle, command.values, Insertion::add);
      break;
    case CommandKind::remove:
      remove_now(core, entity, *command.bundle);
      break;
    case CommandKind::relate:
      if (!check_link(core, *command.relation, entity, command.other.resolve())) return false;
      relate_now(core, *command.relation, entity, command.other.resolve());
      break;
    case CommandKind::unrelate:
      if (core.entities.find(command.other.resolve()) == nullptr) return false;
      unrelate_now(core, *command.relation, entity, command.other.resolve());
      break;
    case CommandKind::set_all:
      set_all_now(core, *command.query, *command.bundle, command.values);
      break;
    case CommandKind::remove_all:
      remove_all_now(core, *command.query, *command.bundle);
      break;
    case CommandKind::despawn_all:
      despawn_all_now(core, *command.query);
      break;
    case CommandKind::clear:
      clear_now(core);
      break;
    case CommandKind::call:
      command.callback_type->invoke(command.callback, *core.owner, entity);
      break;
  }
  return true;
}

}  // namespace

void Queue::leave_noexcept() noexcept {
#ifdef __cpp_exceptions
  try {
    leave();
  } catch (...) {
    if (std::uncaught_exceptions() == 0) std::terminate();  // here, so that it can name the exception
  }
#else
  leave();
#endif
}

void Queue::close() noexcept {
  enter();
  closed_ = true;
}

void Queue::flush() {
  enter();
  FirstException thrown;
  while (Command* command = commands_.pop()) {
    ++applied_;
    thrown.run([&] { skipped_ += execute(core_, *command) ? 0U : 1U; });
    CommandList::dispose(*command);
  }
  commands_.clear();
  if (!staged_.empty()) staged_ = decltype(staged_)(&default_memory());
  whole_query_commands_.clear();
  depth_.fetch_sub(1, std::memory_order_relaxed);
  thrown.rethrow();
}

bool Queue::submit(Command& command) {
  if (closed_) return false;
  if (!busy()) {
    if (command.kind == CommandKind::call) return execute(core_, command);
    Scope scope(core_);
    const bool applied = execute(core_, command);
    scope.finish();
    return applied;
  }
  Command resolved = command;
  resolved.subject = {command.subject.resolve()};
  resolved.other = {command.other.resolve()};
  if (command.kind == CommandKind::spawn) {
    command.subject.entity = core_.entities.create(0);
    resolved.kind = CommandKind::place;
    resolved.subject = command.subject;
  } else if (needs_live_subject(command.kind) && core_.entities.find(resolved.subject.entity) == nullptr) {
    return false;
  }
  push(resolved);
  return true;
}

Command& Queue::push(const Command& command) {
  check_alone_to_change(core_);
  const Entity subject = command.subject.entity;
  // An entity whose values cannot be staged will never get a row.
  OnExit unspawn([&] {
    if (command.kind == CommandKind::place) core_.entities.release(subject, core_.entities[subject]);
  });
  if (subject) latest_.at(subject.index());
  Command& pushed = commands_.push(command);
  unspawn.dismiss();
  const std::uint64_t number = ++pushed_;
  const auto concerns = [&](Entity entity) { latest_.at(entity.index()) = number; };
  if (subject) concerns(subject);
  if (command.query != nullptr) plan_of(core_, *command.query).for_each_entity(concerns);
  if (command.kind == CommandKind::clear) {
    for (const Entity entity : core_.entities.live()) concerns(entity);
  }
  return pushed;
}

Queue::Staged& Queue::staged(Entity entity, const Component& component) {
  Staged& entry = staged_[(std::uint64_t{component.index} << 24) | entity.index()];
  if (entry.number <= applied_) entry = {0, const_cast<void*>(core_.find(entity, component))};
  return entry;
}

void Queue::index_new_commands() {
  const bool resumes = indexed_.number > applied_;
  std::uint64_t number = resumes ? indexed_.number : applied_;
  for (const Command* command = resumes ? indexed_.command->next : commands_.front(); command != nullptr;
       command = command->next) {
    indexed_ = {command, ++number};
    if (command->bundle == nullptr) continue;
    if (command->query != nullptr) {
      whole_query_commands_.push_back(indexed_);
      continue;
    }
    if (core_.entities.find(command->subject.entity) == nullptr) continue;
    for (std::size_t i = 0; i < command->bundle->size(); ++i) {
      Staged& entry = staged(command->subject.entity, *command->bundle->components[i]);
      if (command->kind == CommandKind::add && entry.value != nullptr) continue;
      entry = {number, command->values != nullptr ? command->values[i].value : nullptr};
    }
  }
}

void* Queue::ensure(Entity entity, const Component& component) {
  ComponentValue value = ComponentValue::default_of(component.id());
  if (has_waiting(entity)) {
    index_new_commands();
    const Staged entry = staged(entity, component);
    bool overtaken = false;
    for (const auto& [command, number] : whole_query_commands_) {
      const auto& named = command->bundle->components;
      const auto at = std::ranges::find(named, &component);
      if (number <= std::max(entry.number, applied_) || at == named.end() || !command->query->contains(entity))
        continue;
      overtaken = true;
      value =
          command->values != nullptr ? command->values[at - named.begin()] : ComponentValue::default_of(component.id());
    }
    if (overtaken)
      return push({.kind = CommandKind::set, .subject = {entity}, .bundle = component.bundle, .values = &value})
          .values[0]
          .value;
    if (entry.number != 0 && entry.value != nullptr) return entry.value;
    if (entry.number == 0 && entry.value != nullptr) return core_.write(entity, component);
  } else if (void* live = core_.write(entity, component)) {
    return live;
  }
  return push({.kind = CommandKind::add, .subject = {entity}, .bundle = component.bundle, .values = &value})
      .values[0]
      .value;
}

}  // namespace quire::detail

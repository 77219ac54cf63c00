#include "core/observers.hpp"

#include <algorithm>

#include "core/core.hpp"
#include "core/watcher.hpp"

namespace quire {
namespace detail {

bool Observed::active() const noexcept {
  return changed || added || !watchers.empty() ||
         std::ranges::any_of(hooks, [](const auto& list) { return !list.empty(); });
}

void Observed::inserted(const Entity* ids, Location first, std::uint32_t count, bool whole) const noexcept {
  if (changed) changed->mark(first, count, whole);
  if (added) added->mark(first, count, whole);
  for (Watcher* watcher : watchers) {
    for (std::uint32_t i = 0; i < count; ++i) watcher->notice(ids[i]);
  }
}

void Observed::membership_changed(Entity entity) const noexcept {
  for (Watcher* watcher : watchers) watcher->notice(entity);
}

void Observed::moved(Location from, Location to) const noexcept {
  if (changed) changed->carry(to, changed->version(from));
  if (added) added->carry(to, added->version(from));
}

void Observed::swapped(Location left, Location right) const noexcept {
  for (ChangeLog* log : {changed.get(), added.get()}) {
    if (log == nullptr) continue;
    const std::uint64_t was_left = log->version(left);
    log->carry(left, log->version(right));
    log->carry(right, was_left);
  }
}

void Observed::drop_page(std::uint32_t page) const noexcept {
  if (changed) changed->drop_page(page);
  if (added) added->drop_page(page);
}

Observed& Observers::ensure(const Component& component) {
  std::unique_ptr<Observed>& observed = observed_[component.index];
  if (!observed) {
    observed = std::make_unique<Observed>();
    observed->component = &component;
  }
  return *observed;
}

void Observers::link(Archetype& archetype) const {
  archetype.observers.clear();
  for (const Component* component : archetype.components) {
    Observed* observed = find(*component);
    if (observed != nullptr && observed->linked) archetype.observers.push_back(observed);
  }
  archetype.observed = !archetype.observers.empty() || !existence_watchers_.empty();
}

void Observers::link_all() {
  core_.archetypes.for_each([&](Archetype& archetype) { link(archetype); });
}

void Observers::relink(Observed& observed) {
  if (observed.linked == observed.active()) return;
  observed.linked = !observed.linked;
  if (!observed.component->pooled) {
    core_.archetypes.for_each([&](Archetype& archetype) {
      if (archetype.has(*observed.component)) link(archetype);
    });
  } else if (SparseSet* pool = core_.pools.find(*observed.component)) {
    pool->set_observers(observed.linked ? &observed : nullptr);
  }
}

ChangeLog& Observers::attach(const Component& component, bool additions, Cursor& cursor) {
  const std::scoped_lock lock(core_.mutex);
  Observed& observed = ensure(component);
  std::unique_ptr<ChangeLog>& log = additions ? observed.added : observed.changed;
  if (!log) log = std::make_unique<ChangeLog>(clock_);
  log->attach(cursor);
  relink(observed);
  return *log;
}

void Observers::detach(const Component& component, bool additions, Cursor& cursor) noexcept {
  const std::scoped_lock lock(core_.mutex);
  Observed& observed = *find(component);
  std::unique_ptr<ChangeLog>& log = additions ? observed.added : observed.changed;
  log->detach(cursor);
  if (!log->has_readers()) log.reset();
  relink(observed);
}

void Observers::attach(const Component* component, Watcher& watcher) {
  if (component == nullptr) {
    existence_watchers_.push_back(&watcher);
    link_all();
  } else {
    ensure(*component).watchers.push_back(&watcher);
    relink(*find(*component));
  }
}

void Observers::detach(const Component* component, Watcher& watcher) noexcept {
  if (component == nullptr) {
    std::erase(existence_watchers_, &watcher);
    link_all();
  } else {
    std::erase(find(*component)->watchers, &watcher);
    relink(*find(*component));
  }
}

void Observers::existence_changed(Entity entity) const noexcept {
  for (Watcher* watcher : existence_watchers_) watcher->notice(entity);
}

std::shared_ptr<Hook> Observers::connect(const Component& component, HookKind kind, World::HookFunction function) {
  if (!function) fail(text("an empty hook was connected to ", component.name, ". Pass a function"));
  Observed& observed = ensure(component);
  if (observed.rank == 0) observed.rank = next_rank_++;
  auto hook = std::make_shared<Hook>(Hook{std::move(function), &core_, &observed});
  observed.hooks_of(kind).push_back(hook);
  ++hook_count_;
  relink(observed);
  return hook;
}

void Observers::disconnect(Hook& hook) noexcept {
  hook.core = nullptr;
  --hook_count_;
  untidy_.push_back(hook.observed);
  if (running_ == 0) drop_disconnected();
}

void Observers::drop_disconnected() noexcept {
  while (!untidy_.empty()) {
    Observed& observed = *untidy_.back();
    untidy_.pop_back();
    // A hook may own other connections, so it must not be destroyed while its list is being edited.
    std::vector<std::shared_ptr<Hook>> dropped;
    for (auto& list : observed.hooks) {
      std::ranges::copy_if(list, std::back_inserter(dropped), [](const auto& hook) { return hook->core == nullptr; });
      std::erase_if(list, [](const auto& hook) { return hook->core == nullptr; });
    }
    relink(observed);
  }
}

void Observers::disconnect_all() noexcept {
  std::vector<std::shared_ptr<Hook>> dropped;
  observed_.for_each([&](std::uint32_t /*index*/, const std::unique_ptr<Observed>& observed) {
    for (auto& list : observed->hooks) {
      for (auto& hook : list) dropped.emplace_back(std::move(hook))->core = nullptr;
      list.clear();
    }
  });
  hook_count_ = 0;
  for (const auto& hook : dropped) hook->function = {};
}

void Observers::run_hooks_with(HookKind kind, Entity entity, std::span<const Component* const> components,
                               const void* const* values) {
  SmallArray<Observed*> hooked(components.size());
  std::size_t count = 0;
  for (const Component* component : components) {
    Observed* observed = component != nullptr ? find(*component) : nullptr;
    if (observed != nullptr && !observed->hooks_of(kind).empty()) hooked[count++] = observed;
  }
  if (count == 0) return;
  std::sort(hooked.begin(), hooked.begin() + count, [](const Observed* left, const Observed* right) {
    const bool by_name = left->component->described || right->component->described;
    return by_name ? named_before(*left->component, *right->component) : left->rank < right->rank;
  });

  ++running_;
  const OnExit done([&] {
    if (--running_ == 0) drop_disconnected();
  });
  for (Observed* observed : std::span(hooked.data(), count)) {
    const void* value = values != nullptr
                            ? values[std::ranges::find(components, observed->component) - components.begin()]
                            : core_.find(entity, *observed->component);
    const auto& list = observed->hooks_of(kind);
    // By index and up to the present size, because a hook may connect others.
    for (std::size_t i = 0, size = list.size(); i < size; ++i) {  // NOLINT(modernize-loop-convert)
      const Hook& hook = *list[i];
      if (hook.core != nullptr) hook.function(*core_.owner, entity, value);
    }
  }
}

std::size_t Observers::heap_bytes() const noexcept {
  std::size_t bytes = observed_.bytes();
  std::vector<const Watcher*> watchers(existence_watchers_.begin(), existence_watchers_.end());
  observed_.for_each([&](std::uint32_t /*index*/, const std::unique_ptr<Observed>& observed) {
    bytes += sizeof(Observed) + (observed->changed ? observed->changed->bytes() : 0) +
             (observed->added ? observed->added->bytes() : 0);
    watchers.insert(watchers.end(), observed->watchers.begin(), observed->watchers.end());
  });
  std::ranges::sort(watchers);
  watchers.erase(std::unique(watchers.begin(), watchers.end()), watchers.end());
  for (const Watcher* watcher : watchers) bytes += watcher->bytes();
  return bytes;
}

}  // namespace detail

void Connection::disconnect() noexcept {
  const std::shared_ptr<detail::Hook> hook = std::move(hook_);
  if (hook && hook->core != nullptr) hook->core->observers.disconnect(*hook);
}

bool Connection::connected() const noexcept { return hook_ && hook_->core != nullptr; }

}  // namespace quire

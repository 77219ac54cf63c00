// A system, and the compiled halves of its parameters and its builder.
#include "schedule/system.hpp"

#include "schedule/runner.hpp"

namespace quire {
namespace detail {

System::~System() {
  if (anchor->core == nullptr) return;
  for (const EventCursor& cursor : readers) cursor.channel->readers[cursor.reader] = {};
}

void System::run(Core& core, SpanTime& now) noexcept {
  started = now != SpanTime{} ? now : SpanClock::now();
  // One that runs alone may remove or replace a resource, and so looks it up at each use.
  for (ResourceSlot* slot : resources) {
    const Component& type = *slot->id.component();
    slot->value = runs_alone     ? nullptr
                  : slot->writes ? core.resources.write(type)
                                 : const_cast<void*>(core.resources.find(type));
  }
  ran = false;
  thrown.run([&] {
    for (const auto& condition : conditions) {
      if (!condition->call()) return;
    }
    ran = true;
    body->call();
  });
  now = ended = SpanClock::now();
  thread = std::this_thread::get_id();
}

void System::flush_events(const EventChannel* only) const {
  for (const EventSource* source : writers) {
    if (only == nullptr || source->channel == only) source->flush(source->outbox, *source->channel);
  }
}

UntypedOutbox* System::outbox_of(ComponentId event) const noexcept {
  const auto found = std::ranges::find(outboxes, event, &UntypedOutbox::type);
  return found != outboxes.end() ? found->get() : nullptr;
}

const EventCursor* System::inbox_of(ComponentId event) const noexcept {
  const auto found = std::ranges::find(inboxes, event, [](const EventCursor& own) { return own.channel->type->id(); });
  return found != inboxes.end() ? &*found : nullptr;
}

std::uint64_t System::next_serial() noexcept {
  static std::atomic<std::uint64_t> made{0};
  return made.fetch_add(1, std::memory_order_relaxed);
}

World& world_of(const Anchor& anchor) {
  if (anchor.core == nullptr) {
    fail("a schedule was used after its world was destroyed or assigned to. Keep the world, or make a new schedule");
  }
  return *anchor.core->owner;
}

void* ResourceSlot::find() const {
  World& world = world_of(*system->anchor);
  const void* found = world.core().resources.find(*id.component());
  return found != nullptr && writes ? world.core().resources.write(*id.component()) : const_cast<void*>(found);
}

void* ResourceSlot::require() const {
  void* found = find();
  if (found == nullptr) {
    fail(text("the system \"", system->name, "\" uses the resource ", id.name(),
              ", which the world does not have. Call set_resource first, or test the Res before using it"));
  }
  return found;
}

void send_events(EventChannel& channel, void* events, std::size_t count) { channel.sent.move_in(events, count); }

EventCursor::Stretch EventCursor::take_published() const {
  const std::size_t end = channel->published.size();
  if (channel->readers[reader].cursor >= end) return {nullptr, 0};
  const std::size_t first = std::exchange(channel->readers[reader].cursor, end);
  return {channel->published.at(first), end - first};
}

EventCursor::Stretch EventCursor::take_sent() const {
  const std::size_t published = channel->published.size();
  const std::size_t first =
      std::exchange(channel->readers[reader].cursor, published + channel->sent.size()) - published;
  return {channel->sent.at(first), channel->sent.size() - first};
}

std::size_t EventCursor::unread() const noexcept {
  const std::size_t end = channel->published.size() + (same_tick ? channel->sent.size() : 0);
  return end - std::min(channel->readers[reader].cursor, end);
}

World& SystemSetup::world() const { return world_of(*system_->anchor); }
const Anchor& SystemSetup::anchor() const noexcept { return *system_->anchor; }
const char* SystemSetup::name() const noexcept { return system_->name.c_str(); }
void SystemSetup::use_query(std::span<const Term> terms) const { system_->access.add_query(terms); }
void SystemSetup::use_world() const { system_->runs_alone = true; }
void SystemSetup::attach(Commands& commands) const { system_->commands.push_back(&commands); }

void SystemSetup::use_values(ComponentId id, bool writes, bool resource) const {
  system_->access.add(id, Access::Place::entities, writes);
  if (resource) system_->access.add(id, Access::Place::resource, writes);
}

void SystemSetup::attach(ResourceSlot& slot) const {
  slot.system = system_;
  system_->resources.push_back(&slot);
  system_->access.add(slot.id, Access::Place::resource, slot.writes);
}

// A writer fills only its own outbox. A SameTick reader empties the outboxes of earlier systems into the channel, so it
// is the one that counts as writing.
void SystemSetup::attach(ComponentId event, EventSource& source) const {
  source.channel = &world().core().events.ensure(component_of(event));
  system_->writers.push_back(&source);
  system_->access.add(event, Access::Place::events, false);
}

void SystemSetup::attach(ComponentId event, EventCursor& cursor) const {
  cursor.channel = &world().core().events.ensure(component_of(event));
  make_room(system_->readers);
  cursor.reader = cursor.channel->add_reader(system_->name);
  system_->readers.push_back(cursor);
  if (cursor.same_tick) system_->access.add(event, Access::Place::events, true);
}

const AccessDescriptor& SystemSetup::descriptor() const {
  if (!system_->descriptor) {
    fail(text("the system \"", system_->name, "\" takes an UntypedQuery. Give Schedule::add its AccessDescriptor"));
  }
  return *system_->descriptor;
}

}  // namespace detail

SystemBuilder::SystemBuilder(detail::System& system) noexcept : system_(&system), serial_(system.serial) {}

detail::System& SystemBuilder::edit() const {
  system_->runner.begin_edit();
  return *system_;
}

SystemBuilder SystemBuilder::before(std::string_view name) const {
  edit().before.emplace_back(name);
  return *this;
}

SystemBuilder SystemBuilder::after(std::string_view name) const {
  edit().after.emplace_back(name);
  return *this;
}

SystemBuilder SystemBuilder::main_thread() const {
  edit().main_thread = true;
  return *this;
}

SystemBuilder SystemBuilder::ignore_missing() const {
  edit().ignores_missing = true;
  return *this;
}

SystemBuilder SystemBuilder::alone() const {
  setup().use_world();
  return *this;
}

SystemBuilder SystemBuilder::sends(ComponentId event) const {
  detail::System& system = edit();
  if (system.outbox_of(event) != nullptr) return *this;
  system.outboxes.push_back(std::make_unique<detail::UntypedOutbox>(detail::component_of(event)));
  setup().attach(event, system.outboxes.back()->source);
  return *this;
}

SystemBuilder SystemBuilder::receives(ComponentId event) const {
  detail::System& system = edit();
  if (system.inbox_of(event) != nullptr) return *this;
  detail::EventCursor cursor;
  setup().attach(event, cursor);
  system.inboxes.push_back(cursor);
  return *this;
}

SystemBuilder SystemBuilder::reads(ComponentId id) const {
  setup().use_values(id, false, true);
  return *this;
}

SystemBuilder SystemBuilder::writes(ComponentId id) const {
  setup().use_values(id, true, true);
  return *this;
}

SystemBuilder SystemBuilder::uses(const AccessDescriptor& access) const {
  setup().use_query(access.terms());
  return *this;
}

SystemBuilder SystemBuilder::add_condition(std::unique_ptr<detail::SystemFunction> condition) const {
  edit().conditions.push_back(std::move(condition));
  return *this;
}

}  // namespace quire

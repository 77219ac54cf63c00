// The public front: finds mods by name, reads their files, and refuses calls that come at a bad time.
#include "quire/lua/mods.hpp"

#include <algorithm>
#include <fstream>
#include <system_error>

#include "core/access/world_ref.hpp"
#include "core/base/support.hpp"
#include "core/types/registry/plugin_callback.hpp"
#include "core/types/registry/task.hpp"
#include "guest/suggestion.hpp"
#include "lua/bindings/mod.hpp"
#include "quire/lua/annotations.hpp"
#include "schedule/runner.hpp"

namespace quire::detail::scripting {

class ModList {
 public:
  ModList(Schedule& schedule, lua::Options options) : host{schedule, std::move(options)} {
    auto& breakers = schedule.runner().cycle_breakers;
    std::erase_if(breakers, [](const auto& breaker) { return breaker.expired(); });
    breakers.push_back(cycle_breaker_);
  }

  [[nodiscard]] Mod* find(std::string_view name) const {
    const auto found = std::ranges::find(mods, name, &Mod::name);
    return found != mods.end() ? found->get() : nullptr;
  }

  [[nodiscard]] Error no_such_mod(std::string_view name) const {
    std::vector<std::string_view> names;
    names.reserve(mods.size());
    for (const auto& mod : mods) names.push_back(mod->name());
    return {ErrorCode::not_found, text("there is no mod ", in_quotes(name), suggestion(name, names))};
  }

  Result<void> check_idle() const {
    if (!host.schedule.running() && !host.in_turn && !is_busy(host.schedule.world().core())) return {};
    return Error(ErrorCode::busy, "mods cannot be loaded or unloaded during a tick, a loop, a hook or a mod's turn");
  }

  Result<void> load(std::string_view name, ModSource source) {
    if (Result<void> idle = check_idle(); !idle) return idle;
    if (name.empty()) return Error(ErrorCode::invalid_argument, "a mod needs a name");
    if (!source.path.empty()) {
      if (Result<void> read = read_script(source); !read) return read;
    }
    if (source.text.size() > lua::Mods::max_script_bytes) return too_long(name);
    if (Mod* known = find(name)) return known->load(std::move(source));
    auto mod = std::make_unique<Mod>(host, std::string(name));
    Result<void> loaded = mod->load(std::move(source));
    if (loaded) mods.push_back(std::move(mod));
    return loaded;
  }

  ModHost host;
  std::vector<std::unique_ptr<Mod>> mods;

 private:
  /// A system that the host adds after a load can make a cycle of the mod's order. That switches off the mod.
  void break_cycles() {
    const OnExit leave([this, before = std::exchange(host.in_turn, true)] { host.in_turn = before; });
    for (const auto& mod : mods) mod->set_ordered(false);
    const bool mods_are_to_blame = static_cast<bool>(host.schedule.check_cycles());
    for (const auto& mod : mods) {
      if (mod->script().failure) continue;
      mod->set_ordered(true);
      const Result<void> sorted = mods_are_to_blame ? host.schedule.check_cycles() : Result<void>();
      if (sorted) continue;
      mod->set_ordered(false);
      mod->script().drop_readers(host.schedule.world().core());
      mod->script().switch_off(sorted.error());
    }
  }

  static Error too_long(std::string_view name) {
    return {ErrorCode::limit_exceeded, text(name, ": a script may have ", lua::Mods::max_script_bytes, " bytes")};
  }

  static Result<void> read_script(ModSource& source) {
    const std::string shown = shown_path(source.path);
    std::error_code problem;
    const std::uintmax_t size = std::filesystem::file_size(source.path, problem);
    if (problem) {
      return Error(problem == std::errc::no_such_file_or_directory ? ErrorCode::not_found : ErrorCode::io,
                   text("cannot read ", shown, ": ", problem.message()));
    }
    if (size > lua::Mods::max_script_bytes) return too_long(shown);
    source.text.resize(size);
    std::ifstream file(source.path, std::ios::binary);
    if (file.read(source.text.data(), static_cast<std::streamsize>(size))) return {};
    return Error(ErrorCode::io, text("cannot read ", shown, ": ", std::generic_category().message(errno)));
  }

  std::shared_ptr<Function<void()>> cycle_breaker_ = std::make_shared<Function<void()>>([this] { break_cycles(); });
};

}  // namespace quire::detail::scripting

namespace quire::lua {

using detail::scripting::Mod;
using detail::scripting::ModList;

Mods::Mods(Schedule& schedule, Options options) : list_(std::make_unique<ModList>(schedule, std::move(options))) {}
Mods::Mods(Mods&& other) noexcept = default;
Mods& Mods::operator=(Mods&& other) noexcept = default;

Mods::~Mods() {
  if (list_ && list_->host.in_turn) detail::fail("a Mods was destroyed by one of its own mods. Let the turn end first");
}

ModList& Mods::list() const {
  if (!list_) detail::fail("a Mods was used after it was moved from");
  return *list_;
}

Result<void> Mods::load(std::string_view name, std::string_view source, const std::optional<Budget>& budget) {
  return list().load(name, {{}, std::string(source), budget.value_or(list().host.options.budget)});
}

Result<void> Mods::load_file(const std::filesystem::path& path, const std::optional<Budget>& budget) {
  using detail::scripting::shown_path;
  const std::string name = shown_path(path.stem());
  if (name.empty())
    return Error(ErrorCode::io, detail::text("cannot read \"", shown_path(path), "\": it is not a file"));
  const Mod* known = list().find(name);
  std::error_code ignored;
  if (known != nullptr && !known->source().path.empty() && known->source().path != path &&
      !std::filesystem::equivalent(known->source().path, path, ignored)) {
    return Error(ErrorCode::already_exists, detail::text("cannot load ", shown_path(path), ": the mod \"", name,
                                                         "\" is ", shown_path(known->source().path), ". Rename one"));
  }
  return list().load(name, {path, {}, budget.value_or(list().host.options.budget)});
}

Result<void> Mods::reload(std::string_view name) {
  const Mod* mod = list().find(name);
  return mod != nullptr ? list().load(name, mod->source()) : list().no_such_mod(name);
}

Result<void> Mods::unload(std::string_view name) {
  if (Result<void> idle = list().check_idle(); !idle) return idle;
  const Mod* unloaded = list().find(name);
  if (unloaded == nullptr) return list().no_such_mod(name);
  if (Result<void> free = unloaded->check_not_needed(nullptr); !free) return free;
  std::erase_if(list().mods, [&](const auto& mod) { return mod.get() == unloaded; });
  return {};
}

std::optional<ModStatus> Mods::status(std::string_view name) const {
  const Mod* mod = list().find(name);
  if (mod == nullptr) return std::nullopt;
  const detail::scripting::Script& script = mod->script();
  ModStatus status{mod->name(), script.failure, script.meter.memory(), script.meter.instructions(), {}};
  for (const auto& system : script.systems) status.systems.push_back(system.declaration.name);
  return status;
}

std::vector<std::string> Mods::names() const {
  std::vector<std::string> names;
  for (const auto& mod : list().mods) names.push_back(mod->name());
  return names;
}

void Mods::offer_function(std::string_view name, detail::HostFunction function, Reach reach) {
  const std::string title = detail::text("host.", name);
  list().host.functions[std::string(name)] = {title, detail::until_unload(std::move(function), title), reach};
}

void Mods::offer_prefab(std::string_view name, Prefab prefab) {
  list().host.prefabs.insert_or_assign(std::string(name), detail::scripting::WeighedPrefab(std::move(prefab)));
}

std::string Mods::annotations() const {
  std::vector<std::string> offered;
  for (const auto& [name, function] : list().host.functions) offered.push_back(name);
  return lua::annotations(offered);
}

Result<void> Mods::call_function(std::string_view mod, std::string_view function,
                                 std::span<const detail::TypedAddress> arguments, detail::TypedAddress result) {
  if (detail::Task::sharing(list().host.schedule.world().core()) != nullptr || list().host.in_turn)
    return Error(ErrorCode::busy, "a mod cannot be called from a mod's turn, or while other systems may be running");
  const Mod* found = list().find(mod);
  return found != nullptr ? found->script().call(function, arguments, result) : list().no_such_mod(mod);
}

}  // namespace quire::lua

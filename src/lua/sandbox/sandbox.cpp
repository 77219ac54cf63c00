#include "lua/sandbox/sandbox.hpp"

#include "lua/sandbox/weak_keys.hpp"

namespace quire::detail::scripting {
namespace {

void count_instructions(lua_State* state, lua_Debug* /*where*/) {
  const int counted = lua_gethookcount(state);
  catch_for_lua(state, [counted](lua_State* inner) {
    charge(inner, static_cast<std::uint64_t>(counted));
    return 0;
  });
  const int stride = sandbox_of(state).meter.stride();
  if (stride != counted) lua_sethook(state, &count_instructions, LUA_MASKCOUNT, stride);
}

/// Only running it can tell, since a program that links two builds of Lua may end up calling either.
bool errors_are_exceptions(lua_State* state) {
  bool thrown = false;
  const lua_CFunction fail_once = [](lua_State* inner) {
    auto* flag = static_cast<bool*>(lua_touserdata(inner, 1));
    try {
      return ::lua_error(inner);
    } catch (void*) {  // NOLINT(misc-throw-by-value-catch-by-reference): what Lua throws
      *flag = true;
      throw;
    }
  };
  ::lua_pushcfunction(state, fail_once);
  lua_pushlightuserdata(state, &thrown);
  lua_pcall(state, 1, 0, 0);
  lua_settop(state, 0);
  return thrown;
}

/// Lua up to 5.4.7 makes these messages where it cannot catch an error, so a refused allocation would abort. A string
/// that exists already needs none.
void keep_unprotected_messages(lua_State* state) {
  for (const char* message : {"error in error handling", "C stack overflow", "cannot resume dead coroutine",
                              "cannot resume non-suspended coroutine"}) {
    lua_pushstring(state, message);
    luaL_ref(state, LUA_REGISTRYINDEX);
  }
}

int push_first_thread(lua_State* state) {
  keep_unprotected_messages(state);
  lua_newthread(state);
  return 1;
}

/// Runs none of the script's code, which may be what failed.
std::string error_text(lua_State* state) {
  constexpr std::size_t longest = 4096;
  if (lua_type(state, -1) == LUA_TSTRING) return std::string(string_at(state, -1).substr(0, longest));
  if (lua_isinteger(state, -1) != 0) return text("error ", lua_tointeger(state, -1));
  return text("an error whose value is a ", luaL_typename(state, -1));
}

}  // namespace

Result<void> Sandbox::open() {
  if (static_cast<int>(lua_version(nullptr)) != LUA_VERSION_NUM) {
    return Error(ErrorCode::incompatible,
                 "Quire was built for " LUA_VERSION ", and this program calls another. Link only " LUA_VERSION);
  }
#if LUA_VERSION_NUM >= 505
  main_ = lua_newstate(&allocate, this, luaL_makeseed(nullptr));
#else
  main_ = lua_newstate(&allocate, this);
#endif
  if (main_ != nullptr) {
    *static_cast<Sandbox**>(lua_getextraspace(main_)) = this;
    lua_throws_ = errors_are_exceptions(main_);
    lua_pushcfunction(main_, native<push_first_thread>);
    if (!meter.spent() && lua_pcall(main_, 0, 1, 0) == LUA_OK) thread_ = lua_tothread(main_, 1);
  }
  if (thread_ == nullptr) return Error(ErrorCode::limit_exceeded, meter.reason());
  return {};
}

void Sandbox::close() noexcept {
  if (main_ != nullptr) lua_close(main_);
  main_ = thread_ = nullptr;
}

void* Sandbox::allocate(void* sandbox, void* block, std::size_t old_size, std::size_t size) noexcept {
  Sandbox& self = *static_cast<Sandbox*>(sandbox);
  if (size == 0) return block != nullptr ? self.meter.allocate(block, old_size, 0) : nullptr;
  // For a new block, `old_size` is the kind of object.
  const bool is_string = block == nullptr && old_size == LUA_TSTRING;
  if (!is_string) self.meter.check_growth(size);
  void* made =
      is_string ? self.meter.allocate_string(size) : self.meter.allocate(block, block != nullptr ? old_size : 0, size);
  if (self.running_ != nullptr && (is_string || self.meter.is_urgent())) self.switch_to(self.running_);
  return made;
}

// Lua lets a hook be set at any moment, even from a signal handler.
void Sandbox::switch_to(lua_State* coroutine) noexcept {
  running_ = coroutine;
  const int stride = meter.stride();
  if (stride < lua_gethookcount(coroutine)) lua_sethook(coroutine, &count_instructions, LUA_MASKCOUNT, stride);
}

int Sandbox::enter(lua_State* state) {
  (*sandbox_of(state).body_)(state);
  check_budget(state);
  return 0;
}

Result<void> Sandbox::run(std::uint64_t instructions, FunctionRef<void(lua_State*)> body) {
  meter.begin_turn(instructions);
  return resume(body);
}

Result<void> Sandbox::run_inside(FunctionRef<void(lua_State*)> body) {
  if (running_ == nullptr) return resume(body);
  lua_State* state = running_;
  if (lua_checkstack(state, 2) == 0) return Error(ErrorCode::limit_exceeded, "the script's stack is full");
  const LocaleScope locale(LocaleScope::classic());
  const OnExit restore([this, state, top = lua_gettop(state), outer = std::exchange(body_, &body)] {
    lua_settop(state, top);
    body_ = outer;
  });
  lua_pushcfunction(state, guarded<enter>);
  if (lua_pcall(state, 0, 0, 0) == LUA_OK) return {};
  if (meter.spent()) return Error(ErrorCode::limit_exceeded, script_position(state) + meter.reason());
  return Error(ErrorCode::invalid_argument, error_text(state));
}

Result<void> Sandbox::resume(FunctionRef<void(lua_State*)> body) {
  lua_sethook(thread_, &count_instructions, meter.counts_instructions() ? LUA_MASKCOUNT : 0, meter.stride());
  running_ = thread_;
  body_ = &body;
  const LocaleScope locale(LocaleScope::classic());
  host_locale_ = &locale.before();
  const OnExit forget([this] {
    running_ = nullptr;
    body_ = nullptr;
    host_locale_ = nullptr;
  });
  lua_pushcfunction(thread_, guarded<enter>);
  int results = 0;
  if (lua_resume(thread_, main_, 0, &results) == LUA_OK) return {};
  return describe_failure();
}

Error Sandbox::describe_failure() {
  const ErrorCode code = meter.spent() ? ErrorCode::limit_exceeded : ErrorCode::invalid_argument;
  std::string message = meter.spent() ? meter.reason() : error_text(thread_);
  const std::string position = script_position(thread_);
  if (position.empty()) return {code, std::move(message)};
  if (meter.spent() || lua_type(thread_, -1) != LUA_TSTRING) message.insert(0, position);

  meter.lift();
  ::lua_pushcfunction(main_, [](lua_State* state) {
    ::luaL_traceback(state, sandbox_of(state).thread_, nullptr, 0);
    return 1;
  });
  if (lua_pcall(main_, 0, 1, 0) == LUA_OK) {
    constexpr std::size_t longest = 16384;
    const std::string_view traceback = string_at(main_, -1);
    message += text("\n", traceback.substr(0, std::min(traceback.rfind('\n'), longest)));  // the last line is enter
  }
  return {code, std::move(message)};
}

void enforce_budget(lua_State* state) {
  Meter& meter = sandbox_of(state).meter;
  if (!meter.spent()) {
    collect_all(state);
    meter.note_collection();
    if (!meter.spent()) return;
  }
  // The __close handlers on the way out get no further than their first instruction.
  lua_sethook(state, &count_instructions, LUA_MASKCOUNT, 1);
  luaL_checkstack(state, 1, nullptr);
  lua_pushboolean(state, 0);  // the meter has the reason
  lua_error(state);
}

// From 5.5 on such a string keeps the buffer's memory, which was not allocated as a string.
void note_built_string([[maybe_unused]] lua_State* state) noexcept {
#if LUA_VERSION_NUM >= 505
  if (lua_type(state, -1) != LUA_TSTRING) return;
  Sandbox& sandbox = sandbox_of(state);
  const std::string_view built = string_at(state, -1);
  if (!sandbox.meter.note_string(built.data(), built.size() + 1)) sandbox.meter.spend(Spent::memory);
  sandbox.switch_to(state);
#endif
}

std::string in_quotes(std::string_view value) {
  constexpr std::size_t longest = 120;
  return text("\"", value.substr(0, longest), value.size() > longest ? "...\"" : "\"");
}

void set_functions(lua_State* state, std::initializer_list<NamedFunction> functions) {
  for (const auto& [name, function] : functions) {
    lua_pushcfunction(state, function);
    lua_setfield(state, -2, name);
  }
}

void push_new_metatable(lua_State* state, const char* name, std::initializer_list<NamedFunction> functions) {
  luaL_newmetatable(state, name);
  set_functions(state, functions);
  lua_pushstring(state, name);
  lua_setfield(state, -2, "__metatable");
}

}  // namespace quire::detail::scripting

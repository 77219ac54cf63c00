// Loading a plugin, and handing it the functions of the API.
#ifdef _WIN32
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <windows.h>
#else
#include <dlfcn.h>
#endif

#include <system_error>

#include "guest/c_api_turn.hpp"

namespace quire {
namespace detail::c_api {
namespace {

#ifdef _WIN32

Library open_library(const std::filesystem::path& path) {
  return {LoadLibraryW(path.c_str()), [](void* library) { FreeLibrary(static_cast<HMODULE>(library)); }};
}
std::string why_not_opened() { return std::system_category().message(static_cast<int>(GetLastError())); }
void* find_export(const Library& library, const char* name) {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library.get()), name));
}

#else

Library open_library(const std::filesystem::path& path) {
  return {dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL), [](void* library) { dlclose(library); }};
}
std::string why_not_opened() { return dlerror(); }
void* find_export(const Library& library, const char* name) { return dlsym(library.get(), name); }

#endif

quire_function resolve_function(const char* wanted) {
#define QUIRE_FUNCTION(result, name, parameters) \
  if (std::string_view(wanted) == #name) return reinterpret_cast<quire_function>(&::name)
#include "quire/guest/c_functions.h"
#undef QUIRE_FUNCTION
  return nullptr;
}

}  // namespace

Result<void> start_plugin(quire_world& world, const std::filesystem::path& path) {
  const std::u8string spelled = path.u8string();
  const std::string plugin = text("the plugin \"", std::string(spelled.begin(), spelled.end()), "\"");
  QUIRE_TRY(check_between_ticks(world));
  // A bare name would be looked for among the system's libraries.
  std::error_code unused;
  const std::filesystem::path full = std::filesystem::absolute(path, unused);
  if (!std::filesystem::is_regular_file(full, unused)) return Error(ErrorCode::io, text(plugin, " is not a file"));
  world.library = open_library(full);
  if (!world.library) return Error(ErrorCode::io, text(plugin, " cannot be loaded: ", why_not_opened()));

  using Bind = const char* (*)(std::uint32_t, quire_resolver);
  const auto* bind = static_cast<Bind*>(find_export(world.library, "quire_plugin_bind"));
  const auto start = reinterpret_cast<quire_status (*)(quire_world*)>(find_export(world.library, "quire_plugin_start"));
  if (bind == nullptr || start == nullptr) {
    return Error(ErrorCode::incompatible,
                 text(plugin, bind == nullptr ? " was not built with QUIRE_PLUGIN" : " has no quire_plugin_start"));
  }
  if (const char* lacking = (*bind)(QUIRE_ABI_VERSION, &resolve_function)) {
    return Error(ErrorCode::incompatible, text(plugin, " needs ", lacking, ", which this program does not have"));
  }
  QUIRE_TRY(call_back(plugin, [&] { return start(&world); }));
  world.stop_plugin = reinterpret_cast<void (*)(quire_world*)>(find_export(world.library, "quire_plugin_stop"));
  return {};
}

}  // namespace detail::c_api

Result<WorldHandle> load_plugin(Schedule& schedule, const std::filesystem::path& path, WorldHandleOptions options) {
  WorldHandle handle(schedule, std::move(options));
  QUIRE_TRY(detail::c_api::start_plugin(*handle.get(), path));
  return handle;
}

}  // namespace quire

// The little that all worlds of a process share.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <memory_resource>
#include <set>
#include <tuple>
#include <vector>

#include "core/base/module.hpp"
#include "core/types/registry/plugin_hold.hpp"
#include "core/types/registry/registry.hpp"
#include "quire/core/detail/query_handle.hpp"
#include "quire/core/detail/record.hpp"
#include "quire/core/error.hpp"

namespace quire {
class ThreadPool;
}

namespace quire::detail {

struct TermListOrder {
  bool operator()(const std::vector<Term>& left, const std::vector<Term>& right) const noexcept;
};

class ComponentNames;

/// Makes the component of a name that a file has and the program has not used, or returns null.
using NameResolver = const Component* (*)(std::string_view name, ComponentNames& names);

class ListedSystemState;
class Plan;
class RunningSystem;
class Task;
class UnloadListener;
class Watcher;
struct Core;
struct Hook;
struct SnapshotEpoch;

struct QueryState;
struct SystemState;

/// What one thread is in the middle of.
struct ThreadState {
  const Task* task = nullptr;
  const RunningSystem* system = nullptr;
  /// A failure handler is running.
  bool failing = false;
  /// While it is set, the components that a plugin brings are listed here, and their values wait for the caller.
  std::vector<const Component*>* arrivals = nullptr;
};

/// Gives an object a shared_ptr whose code is that of the first copy of the library.
template <class T>
using Share = std::shared_ptr<T> (*)(std::unique_ptr<T> object);

/// Copies of the library share a Process only if they agree in this. Raise it in each release.
inline constexpr std::uint64_t process_version = 2;

struct Process {
  std::uint64_t version = process_version;
  Registry registry;
  std::atomic<FailureHandler> failure_handler{nullptr};
  /// Set while the scene module is loaded.
  std::atomic<NameResolver> name_resolver{nullptr};
  /// Set while the save module is loaded. It makes components of the values that loads have kept as unknown, where the
  /// program now knows their names. After an error nothing has changed.
  std::atomic<Result<void> (*)(Core& core)> claim_unknown{nullptr};
  /// Set beside it. Gives one such component from among what a `quire::unknown` holds, or null.
  std::atomic<const Component* (*)(const void* unknown)> find_claimable{nullptr};
  /// Gives ThreadPool::shared().
  std::atomic<ThreadPool& (*)()> shared_pool{nullptr};
  /// Numbers each batch of commands, so that a stale Pending is recognised.
  std::atomic<std::uint64_t> command_batches{0};
  /// Numbers the worlds, systems and event readers, so that a snapshot or a prefab can tell one from its like.
  std::atomic<std::uint64_t> serials{1};
  /// Numbers the chunks of par_each.
  std::atomic<std::uint64_t> chunks{0};
  std::mutex term_lists_mutex;
  std::set<std::vector<Term>, TermListOrder> term_lists;
  /// Held while a system meets one of its loops over changes for the first time.
  std::mutex first_loops_mutex;
  /// By serial. Use it under Registry::hold().
  std::map<std::uint64_t, UnloadListener*> unload_listeners;
  /// Use it under Registry::hold().
  std::map<const PluginHold*, PluginHold::Entry> plugin_holds;
  /// Every plugin so far has lain between these addresses.
  std::atomic<std::uintptr_t> plugins_begin{UINTPTR_MAX};
  std::atomic<std::uintptr_t> plugins_end{0};
  /// The program's own static objects are being made, so every module that is loaded from now on is a plugin.
  std::atomic<bool> started{false};
  /// The program is ending, so the modules that follow it are not being unloaded.
  std::atomic<bool> ended{false};
  alignas(64) std::array<std::byte, max_page_rows> tag_bytes{};

  // The variables below belong to the first copy of the library, which stays loaded once a second has joined it.

  ThreadState& (*thread_state)() noexcept = nullptr;
  void (*unload)(const Module& module, bool finish) = nullptr;
  std::pmr::memory_resource* memory = nullptr;
  const TypeInfo* related_type = nullptr;
  const TypeInfo* string_type = nullptr;
  std::tuple<Share<Hook>, Share<SnapshotEpoch>, Share<ListedSystemState>, Share<Plan>, Share<QueryState>,
             Share<SystemState>, Share<Watcher>, Share<const std::vector<Entity>>>
      share{};
};

/// One object for a program and its plugins, even if each links its own copy of the static library.
[[nodiscard]] Process& process();

[[nodiscard]] inline std::uint64_t next_serial() { return process().serials.fetch_add(1, std::memory_order_relaxed); }

/// An address that tells this copy of the library from the others.
[[nodiscard]] const void* this_copy() noexcept;
/// Keeps a module loaded because the Process is about to depend on its code, unless the Process would end with it.
void keep_for_process(const void* address) noexcept;

// Only the sources of the core library can use what follows.

#if defined(__GNUC__) && !defined(_WIN32)
#pragma GCC visibility push(hidden)
#endif
/// Null in the copy of the library that made the Process.
extern Process* joined_process;
extern constinit thread_local ThreadState own_thread_state;
#if defined(__GNUC__) && !defined(_WIN32)
#pragma GCC visibility pop
#endif

inline ThreadState& thread_state() noexcept {
  if (joined_process != nullptr) [[unlikely]] {
    return joined_process->thread_state();
  }
  return own_thread_state;
}

/// std::make_shared for what a world keeps, which may outlive the plugin whose copy of the library made it.
template <class T, class... Args>
std::shared_ptr<T> make_lasting(Args&&... arguments) {
  if (joined_process == nullptr) return std::make_shared<T>(std::forward<Args>(arguments)...);
  return std::get<Share<T>>(joined_process->share)(std::make_unique<T>(std::forward<Args>(arguments)...));
}

}  // namespace quire::detail

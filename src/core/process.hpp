// The little that all worlds of a process share.
#pragma once

#include <atomic>
#include <cstdint>
#include <set>
#include <vector>

#include "core/registry.hpp"
#include "quire/core/detail/query_handle.hpp"
#include "quire/core/error.hpp"

namespace quire::detail {

struct TermListOrder {
  bool operator()(const std::vector<Term>& left, const std::vector<Term>& right) const noexcept;
};

class ComponentNames;

/// Makes the component of a name that a file has and the program has not used, or returns null.
using NameResolver = const Component* (*)(std::string_view name, ComponentNames& names);

struct Process {
  Registry registry;
  std::atomic<FailureHandler> failure_handler{nullptr};
  /// Set while the scene module is loaded.
  std::atomic<NameResolver> name_resolver{nullptr};
  /// Numbers each batch of commands, so that a stale Pending is recognised.
  std::atomic<std::uint64_t> command_batches{0};
  /// Numbers the worlds, systems and event readers, so that a snapshot or a prefab can tell one from its like.
  std::atomic<std::uint64_t> serials{1};
  std::mutex term_lists_mutex;
  std::set<std::vector<Term>, TermListOrder> term_lists;
};

/// The same object in a program and in its plugins, even if each links its own copy of the static library.
[[nodiscard]] Process& process();

[[nodiscard]] inline std::uint64_t next_serial() { return process().serials.fetch_add(1, std::memory_order_relaxed); }

}  // namespace quire::detail

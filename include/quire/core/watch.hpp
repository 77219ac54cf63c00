#pragma once

#include <memory>
#include <span>
#include <utility>

#include "quire/core/detail/function.hpp"
#include "quire/core/terms.hpp"

namespace quire {
namespace detail {
class Watcher;
}

/// Reports which entities came to match some terms, and which stopped. It reports net changes: an entity that came and
/// went, or went and came back, between two calls is in neither list. Both callbacks run as a loop does, with
/// structural changes queued, and get entities in the order of their indices.
class UntypedWatch {
 public:
  UntypedWatch(detail::Core& core, std::span<const detail::Term> terms);
  UntypedWatch(UntypedWatch&&) noexcept;
  UntypedWatch& operator=(UntypedWatch&&) noexcept;
  ~UntypedWatch();

  /// Calls `callback(Entity)` for each that came to match since the last call. The first call reports all that match.
  template <class F>
  void entered(F&& callback) {
    report(true, [&](Entity entity) { callback(entity); });
  }

  /// Calls `callback(Entity)` for each that stopped matching since the last call. It may be dead.
  template <class F>
  void left(F&& callback) {
    report(false, [&](Entity entity) { callback(entity); });
  }

  /// For the library's own use.
  [[nodiscard]] const std::shared_ptr<detail::Watcher>& watcher() const noexcept { return watcher_; }

 private:
  void report(bool entered, detail::FunctionRef<void(Entity)> callback);

  std::shared_ptr<detail::Watcher> watcher_;
};

/// A watch of components and of the filters With, Without and AnyOf. Get one from World::watch.
template <class... Terms>
class Watch : public UntypedWatch {
  static_assert((!detail::TermOf<Terms>::reads_changes && ...),
                "quire: a watch reports who matches, not whose values changed. Use a query with Changed or Added");

 public:
  explicit Watch(detail::Core& core) : UntypedWatch(core, detail::terms_of<Terms...>()) {}
};

}  // namespace quire

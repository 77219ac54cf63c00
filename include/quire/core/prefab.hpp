#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include "quire/core/entity.hpp"
#include "quire/core/error.hpp"

namespace quire {

class World;

namespace detail {
struct PrefabData;
}

/// A copy of an entity and its descendants, from which World::instantiate makes more. It is independent of any world
/// and never changes, so copies of it are cheap and threads may share it.
class Prefab {
 public:
  /// Copies the links, and the components that are not external, of `root` and of all below it by ChildOf. An error if
  /// `root` is dead, or if one of the components is move_only, or is undescribed and not trivially copyable.
  [[nodiscard]] static Result<Prefab> capture(const World& world, Entity root);

  explicit Prefab(std::shared_ptr<const detail::PrefabData> data) noexcept : data_(std::move(data)) {}

  /// How many entities one instance has.
  [[nodiscard]] std::size_t size() const;

  /// For the library's own use.
  [[nodiscard]] const detail::PrefabData& data() const;

 private:
  std::shared_ptr<const detail::PrefabData> data_;
};

}  // namespace quire

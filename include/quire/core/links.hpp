#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>

#include "quire/core/component.hpp"
#include "quire/core/entity.hpp"

namespace quire {
namespace detail {

struct Core;
class Relation;

/// Which end of its links an entity is.
enum class LinkEnd : std::uint8_t { source, target };

}  // namespace detail

/// The entities at the other end of one entity's links, in the order related. It reads the world when it is used, and
/// must not outlive it. The body of a range-for may despawn or relate freely: a link that goes before its turn is not
/// visited, and neither is one that is made after the loop began.
class Links {
 public:
  class Iterator {
   public:
    using iterator_category = std::input_iterator_tag;
    using iterator_concept = std::forward_iterator_tag;
    using value_type = Entity;
    using difference_type = std::ptrdiff_t;
    using pointer = const Entity*;
    using reference = Entity;

    Entity operator*() const noexcept { return entity_; }
    Iterator& operator++() noexcept;
    Iterator operator++(int) noexcept {
      Iterator before = *this;
      ++*this;
      return before;
    }
    bool operator==(const Iterator& other) const noexcept { return here_.link == other.here_.link; }

   private:
    friend class Links;

    /// A link's slot may be used again, so its sequence says whether it is still the same.
    struct Place {
      std::uint32_t link = 0;
      std::uint64_t sequence = 0;
    };

    [[nodiscard]] bool still_linked(const Place& place) const noexcept;
    void move_to(std::uint32_t id) noexcept;

    const detail::Relation* relation_ = nullptr;
    Entity owner_;
    Entity entity_;
    /// The last link before here_ that was still there when the iterator left it.
    Place passed_;
    Place here_;
    Place next_;
    std::uint64_t last_sequence_ = 0;
    detail::LinkEnd end_ = detail::LinkEnd::source;
  };

  using value_type = Entity;
  using iterator = Iterator;
  using const_iterator = Iterator;

  Links(detail::Core& core, ComponentId relation, Entity entity, detail::LinkEnd end) noexcept
      : core_(&core), relation_(relation), entity_(entity), end_(end) {}

  [[nodiscard]] Iterator begin() const;
  [[nodiscard]] static Iterator end() noexcept { return {}; }
  /// Constant time, like empty and front.
  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] bool empty() const { return size() == 0; }
  /// Null if there is none.
  [[nodiscard]] Entity front() const;

 private:
  detail::Core* core_;
  ComponentId relation_;
  Entity entity_;
  detail::LinkEnd end_;
};

}  // namespace quire

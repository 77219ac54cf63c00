#pragma once

#include <atomic>
#include <set>
#include <string>
#include <vector>

#include "core/base/id_map.hpp"
#include "core/types/registry/process.hpp"

namespace quire::detail {

/// What a world's loads have kept because the program had no type for it.
struct KeptNames {
  std::set<std::string> unknown;
  /// The latest of them that a plugin or a mod has since declared, and a serial of that moment.
  std::string claimed;
  std::uint64_t claimed_at = 0;
  /// The component in which such values wait.
  const Component* holder = nullptr;
};

/// The types and the code that one world has used. An unload touches the world only if some are the plugin's, so other
/// worlds may go on running on other threads.
class PluginUses {
 public:
  /// Comes before the world stores values of the component. It checks, too.
  void note(const Component& component) {
    check(component);
    if (!may_hold(component)) add(component);
  }
  /// Its values have gone to another layout. Call it under Registry::hold().
  void note_replaced(const Component& component) { types_[component.index] = false; }
  /// The world keeps something that has this code. Any thread may call it.
  void note_code(const void* address);
  /// A failure if another component of that name is the one for this world, and it holds no values of this one.
  void check(const Component& component) const {
    if (component.link_type().has_namesakes.load(std::memory_order_relaxed)) [[unlikely]] {
      check_is_current(component.link_type());
    }
  }

  /// Call it from the world's own thread, or under Registry::hold().
  [[nodiscard]] bool may_hold(const Component& component) const noexcept {
    const bool* held = types_.find(component.index);
    return held != nullptr && *held;
  }
  /// Forgets the code that lies in the module. False if there was none.
  bool forget_code(const Module& module);
  /// The copy of the library that made the world.
  [[nodiscard]] const void* copy() const noexcept { return copy_; }

  /// A restore has checked its values, and may still bring back an empty page of an older layout.
  bool takes_any_layout = false;
  /// The external components whose values an unload has removed, until their plugin is back.
  std::vector<const Component*> dropped_externals;
  KeptNames kept_names;

 private:
  void add(const Component& component);
  void check_is_current(const Component& component) const;

  const void* copy_ = this_copy();
  // The next two members change only under Registry::hold().
  IdMap<bool> types_;
  std::set<const void*> code_;
  std::atomic<const void*> last_code_ = nullptr;
};

}  // namespace quire::detail

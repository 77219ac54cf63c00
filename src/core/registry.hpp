#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "quire/core/component_value.hpp"

namespace quire::detail {

/// A loaded module's code for one type.
struct Provider {
  const Registration* registration;
  const void* token;
  const void* module;
  const TypeInfo* type;
  void (*make_default)(void* memory);
};

/// The type of a parked component that a file has named before the program has, built from that of its values.
struct StandInType : TypeInfo {
  const TypeInfo* original = nullptr;
  /// The one field, if the original has a Codec.
  Field value;
};

/// A registered component. It lives, at one address, as long as the process.
struct Component {
  std::uint32_t index = 0;
  bool trivial = false;
  bool pooled = false;
  bool described = false;
  /// Some listed field is, or contains, an Entity.
  bool holds_entities = false;
  /// 0 for a tag.
  std::size_t size = 0;
  std::size_t alignment = 1;
  const TypeInfo* type = nullptr;
  void (*make_default)(void* memory) = nullptr;
  /// What a declared component copies its default from. It may be replaced while worlds run, and is never freed.
  std::atomic<const void*> default_value = nullptr;
  /// The bundle of this component alone.
  const Bundle* bundle = nullptr;
  /// For Related<R>, R.
  const Component* relation = nullptr;
  /// For R, Related<R>. Made with R if its attributes say that it is a relation, and otherwise on demand.
  const Component* related = nullptr;
  /// For T, Parked<T> once the process has met that; and for Parked<T>, T.
  std::atomic<const Component*> parked = nullptr;
  std::atomic<const Component*> unparked = nullptr;
  std::string name;
  Attributes attributes;

  // How the C++ type is recognised. Empty for a declared component.
  std::string spelling;
  std::string mangled;
  TypeKind kind = TypeKind::opaque;
  std::vector<Provider> providers;

  /// Generated C++ types and shared declarations of its name and layout all stand for it.
  bool shared = false;
  /// Null unless it was declared at run time.
  const TypeInfo* declared_type = nullptr;
  /// Set if it was made by Registry::stand_in. The C++ type takes over once it is claimed.
  std::unique_ptr<StandInType> stand_in_type;

  [[nodiscard]] ComponentId id() const noexcept { return ComponentId(this); }
  [[nodiscard]] bool described_as_relation() const noexcept {
    return attributes.exclusive || attributes.acyclic || attributes.cascade;
  }
  /// For Related<R>, R. For any other component, itself.
  [[nodiscard]] const Component& link_type() const noexcept { return relation != nullptr ? *relation : *this; }
  /// What `has` and filters look for: a declared relation stands for its links.
  [[nodiscard]] const Component& as_filter() const noexcept { return described_as_relation() ? *related : *this; }
};

/// True if files and checksums hold the type. Related<R> stands for the links of R.
[[nodiscard]] inline bool is_saved(const Component& component) noexcept {
  const Component& type = component.link_type();
  return type.described && !type.attributes.transient && !type.attributes.external;
}

[[nodiscard]] inline bool is_in_checksums(const Component& component) noexcept {
  return is_saved(component) && !component.attributes.uncounted;
}

struct Bundle {
  std::uint32_t key = 0;
  bool any_pooled = false;
  /// Set if the bundle is one pooled component that any call may add or remove.
  const Component* lone_pooled = nullptr;
  /// In the caller's order.
  std::vector<const Component*> components;

  [[nodiscard]] std::size_t size() const noexcept { return components.size(); }
};

/// Described components by name, and then the others.
[[nodiscard]] bool named_before(const Component& left, const Component& right) noexcept;

[[noreturn]] void fail_on_null_component();

/// A failure for the null id.
inline const Component& component_of(ComponentId id) {
  if (!id) [[unlikely]] {
    fail_on_null_component();
  }
  return *id.component();
}

[[nodiscard]] const Bundle& intern_bundle(ComponentValues values);

/// A call that throws has registered nothing.
class Registry {
 public:
  ComponentId claim(const TypeClaim& claim, const Registration* registration);
  void withdraw(ComponentId id, const Registration* registration) noexcept;
  /// Adds a component that has no C++ type, unless the name is taken. Returns the one that has the name.
  const Component& declare(std::string_view name, const TypeInfo& type, const Attributes& attributes,
                           const void* default_value);

  /// Adds the parked form of a component, for a program that has not named Parked<T>, or finds it.
  const Component& stand_in(const Component& component, std::string_view name, const Attributes& attributes);

  /// Keeps other threads out, so that several calls are one step.
  [[nodiscard]] std::unique_lock<std::recursive_mutex> hold() { return std::unique_lock(mutex_); }
  /// Null if the name is free, or belongs to a shared component with this layout and these attributes.
  [[nodiscard]] const Component* rival(std::string_view name, const TypeInfo& type, const Attributes& attributes);
  /// Adds a shared component, or joins the one that has the name. It must have no rival. The registry keeps `type`
  /// if it becomes the component's declared_type.
  const Component& share(std::string_view name, const TypeInfo& type, const Attributes& attributes);
  /// `value` must last as long as the process.
  void set_default(const Component& component, const void* value);
  /// A place, null at first, for what a module keeps for the whole process. Use it under hold().
  [[nodiscard]] void*& attachment(std::string_view key);

  [[nodiscard]] const Component& related(const Component& relation);
  [[nodiscard]] const Bundle& intern(std::span<const ComponentId> ids);
  [[nodiscard]] ComponentId find(std::string_view name);
  [[nodiscard]] std::vector<ComponentId> all();
  /// How many components the process has met. It never falls.
  [[nodiscard]] std::size_t size();

 private:
  Component& add(std::string_view name, bool described, const TypeInfo& type, const Attributes& attributes);
  /// Takes back the components from that index on, which no one has been given yet.
  void forget_from(std::size_t index) noexcept;
  const Component& related_locked(Component& relation);
  const Bundle& intern_locked(std::vector<const Component*> components);
  Component* recognise(const TypeClaim& claim, std::string_view spelling);

  // Recursive, so that a failure handler may ask the registry for names.
  std::recursive_mutex mutex_;
  std::deque<Component> components_;
  std::map<std::string, Component*, std::less<>> by_name_;
  std::multimap<std::string, Component*, std::less<>> by_spelling_;
  std::map<std::vector<const Component*>, Bundle> bundles_;
  std::map<std::string, void*, std::less<>> attachments_;
};

}  // namespace quire::detail

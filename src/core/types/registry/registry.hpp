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

#include "core/base/module.hpp"
#include "quire/core/component_value.hpp"

namespace quire::detail {

/// A loaded module's code for one type.
struct Provider {
  const Registration* registration;
  const void* token;
  const void* module;
  const TypeInfo* type;
  void (*make_default)(void* memory);
  /// The copy of the library that it uses.
  const void* copy;
  /// The module was loaded after the program began, so a later plugin may be its next version.
  bool is_plugin;
};

struct EncodedType;

/// How the name of a Parked<T> begins.
inline constexpr std::string_view parked_prefix = "quire::parked(";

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
  /// What it needs directly. Use it under Registry::hold().
  std::vector<const Component*> needs;
  /// Those and all that they need, once Registry::all_needs has worked that out.
  mutable std::atomic<const Bundle*> all_needs = nullptr;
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
  /// Set if it was made by Registry::parked_form. The C++ type takes over once it is claimed.
  std::unique_ptr<StandInType> stand_in_type;

  // What plugins that come and go do to it. The plain members are for use under Registry::hold().

  /// Its values may need a plugin's code.
  std::atomic<bool> in_plugin = false;
  /// Its plugin is gone, or has declared it anew. `type` then points into no plugin.
  std::atomic<bool> unloaded = false;
  /// Worlds have kept its values in place since it was unloaded.
  bool keeps_values = true;
  /// Its layout, as of when it was declared or unloaded.
  std::string layout;
  /// The other components that have had its name or its spelling, with another layout or in an unrelated library.
  std::vector<Component*> namesakes;
  std::atomic<bool> has_namesakes = false;
  /// Rises each time that a module claims or declares it.
  std::uint64_t claimed = 0;
  /// The component that holds its values, encoded, while it is unloaded; and for that one, this.
  Component* encoded = nullptr;
  const Component* original = nullptr;
  std::shared_ptr<const EncodedType> encoded_type;
  /// The copy of the library that declared it.
  const void* declared_in = nullptr;
  /// How many declarations of it stand. With none, another layout may take its name.
  std::size_t declarations = 0;

  [[nodiscard]] ComponentId id() const noexcept { return ComponentId(this); }
  [[nodiscard]] bool described_as_relation() const noexcept {
    return attributes.exclusive || attributes.acyclic || attributes.cascade || attributes.symmetric;
  }
  /// For Related<R>, R. For any other component, itself.
  [[nodiscard]] const Component& link_type() const noexcept { return relation != nullptr ? *relation : *this; }
  /// For the encoded form of an unloaded component, that. For any other, itself.
  [[nodiscard]] const Component& stands_for() const noexcept { return original != nullptr ? *original : *this; }
  /// What `has` and filters look for: a declared relation stands for its links.
  [[nodiscard]] const Component& as_filter() const noexcept { return described_as_relation() ? *related : *this; }
};

/// True if files and checksums hold the type. Related<R> stands for the links of R.
[[nodiscard]] inline bool is_saved(const Component& component) noexcept {
  const Component& type = component.link_type();
  return type.described && !type.attributes.transient && !type.attributes.external;
}

/// True if a file holds the type. A keyframe also holds what is transient, but for the library's own records.
[[nodiscard]] inline bool is_stored(const Component& component, bool in_keyframe) noexcept {
  const Component& type = component.link_type();
  return is_saved(type) || (in_keyframe && type.described && !type.attributes.external && !type.attributes.uncounted);
}

[[nodiscard]] inline bool is_in_checksums(const Component& component) noexcept {
  return is_saved(component) && !component.attributes.uncounted;
}

struct Bundle {
  std::uint32_t key = 0;
  bool any_pooled = false;
  bool has_needs = false;
  /// Set if the bundle is one pooled component that any call may add or remove.
  const Component* lone_pooled = nullptr;
  /// In the caller's order.
  std::vector<const Component*> components;

  [[nodiscard]] std::size_t size() const noexcept { return components.size(); }
};

/// False once every module that knew the type is unloaded.
[[nodiscard]] bool is_loaded(const Component& component);

/// True if no other file can name its C++ type, so that nothing can stand for it once its module is gone.
[[nodiscard]] bool is_file_local(const Component& component);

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

/// Registry::all_needs, whose error is a failure here.
[[nodiscard]] const Bundle& needs_of(const Component& component);

/// A call that throws has registered nothing.
class Registry {
 public:
  ComponentId claim(const TypeClaim& claim, const Registration* registration);
  void withdraw(ComponentId id, const Registration* registration) noexcept;
  /// Adds a component that has no C++ type, or finds it. Null if a different one has the name. It keeps `type` if it
  /// needs it. `default_value` is null, or lives as long as that.
  const Component* declare(std::string_view name, const std::shared_ptr<const TypeInfo>& type,
                           const Attributes& attributes, const void* default_value);
  /// Takes back one call of declare. The component stays, until another layout takes its name.
  void release_declaration(const Component& component) noexcept;
  /// Unloads a declared component that needs no plugin's code.
  void retire(const Component& component) noexcept;

  /// The components whose only code is in the module.
  [[nodiscard]] std::vector<const Component*> owned_by(const Module& module);
  /// Forgets the module's code. Of the components that it owns, worlds still hold those that are `kept`.
  void unload(const Module& module, FunctionRef<bool(const Component&)> kept);
  /// The component that holds this one's encoded values, which now have this type.
  const Component& encoded_form(const Component& component, std::shared_ptr<const EncodedType> type);
  /// Of a component and its namesakes, the loaded one that a copy of the library means: its own, or else the newest.
  [[nodiscard]] const Component* current(const Component& component, const void* copy);
  /// False until a component is unloaded or gets a namesake.
  [[nodiscard]] bool any_stale() const noexcept { return any_stale_.load(std::memory_order_relaxed); }

  /// Parked<T> for a described T. If the program has not named that type, this adds a stand-in for it.
  const Component& parked_form(const Component& component);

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
  void set_needs(const Component& component, std::span<const ComponentId> needed);
  /// All that a component needs, through chains too. An error for a cycle, or for what cannot be put on an entity.
  [[nodiscard]] Result<const Bundle*> all_needs(const Component& component);
  [[nodiscard]] const Bundle& intern(std::span<const ComponentId> ids);
  [[nodiscard]] ComponentId find(std::string_view name);
  [[nodiscard]] std::vector<ComponentId> all();
  /// By Component::index, the unloaded ones too.
  [[nodiscard]] std::vector<ComponentId> by_index();
  /// How many components the process has met. It never falls.
  [[nodiscard]] std::size_t size();

 private:
  Component& add(std::string_view name, bool described, const TypeInfo& type, const Attributes& attributes);
  /// Takes back the components from that index on, which no one has been given yet.
  void forget_from(std::size_t index) noexcept;
  void forget_needs() noexcept;
  const Component& related_locked(Component& relation);
  const Bundle& intern_locked(std::vector<const Component*> components);
  /// The component that a claim is of, or null. It lists in `others` those that have its name and are not.
  Component* recognise(const TypeClaim& claim, std::string_view spelling, bool is_plugin,
                       std::vector<Component*>& others);
  [[nodiscard]] Component* named(std::string_view name);
  /// Makes them namesakes of a component that has just been claimed or declared, with the unloaded ones of its former
  /// names. If it throws, none is.
  void link_namesakes(Component& component, std::vector<Component*> others);

  // Recursive, so that a failure handler may ask the registry for names.
  std::recursive_mutex mutex_;
  std::deque<Component> components_;
  std::multimap<std::string, Component*, std::less<>> by_name_;
  std::multimap<std::string, Component*, std::less<>> by_spelling_;
  std::map<std::vector<const Component*>, Bundle> bundles_;
  std::map<std::string, void*, std::less<>> attachments_;
  /// Every declared and detached type, since another thread may be reading one that has been replaced.
  std::vector<std::shared_ptr<const TypeInfo>> types_;
  std::uint64_t claims_ = 0;
  std::atomic<bool> any_stale_ = false;
};

}  // namespace quire::detail

#include "core/registry.hpp"

#include <algorithm>
#include <tuple>

#include "core/support.hpp"
#include "core/values.hpp"
#include "quire/core/error.hpp"

namespace quire::detail {
namespace {

/// Cuts the type out of the signature of signature_of<T>().
std::string_view spelling_in(std::string_view signature) {
  for (const auto& [open, close] :
       {std::pair<std::string_view, std::string_view>{"T = ", "]"}, {"signature_of<", ">("}}) {
    const std::size_t first = signature.find(open);
    const std::size_t last = signature.rfind(close);
    if (first != std::string_view::npos && last != std::string_view::npos && last > first) {
      return signature.substr(first + open.size(), last - first - open.size());
    }
  }
  return signature;
}

/// True if no other file can name the type, so that the same spelling elsewhere is another type.
bool is_local(std::string_view spelling, std::string_view mangled) {
  constexpr std::array marks{
      "{anonymous}", "(anonymous namespace)", "`anonymous", ")::", ") const::", "<lambda", "(lambda at", "<unnamed",
      "(unnamed"};
  return mangled.starts_with('Z') ||
         std::ranges::any_of(marks, [&](const char* mark) { return spelling.find(mark) != std::string_view::npos; });
}

bool is_stand_in(const Component& component) { return component.stand_in_type && component.spelling.empty(); }

/// Gives the stand-in for a component's parked form, if there is one, the component's present code.
void update_stand_in(const Component& component) noexcept {
  auto* parked = const_cast<Component*>(component.parked.load());
  if (parked == nullptr || !is_stand_in(*parked)) return;
  StandInType& type = *parked->stand_in_type;
  static_cast<TypeInfo&>(type) = *component.type;
  type.original = component.type;
  type.transparent = false;
  if (type.kind == TypeKind::custom) {
    type.kind = TypeKind::structure;
    type.value = {"value", 0, component.type};
    type.fields = {&type.value, 1};
    type.element = nullptr;
    type.access = nullptr;
  } else if (type.evolution != nullptr) {
    type.evolution = [](const TypeInfo& self) {
      const TypeInfo& original = *static_cast<const StandInType&>(self).original;
      return original.evolution(original);
    };
  }
  parked->type = &type;
  parked->kind = type.kind;
  parked->make_default = component.make_default;
  parked->default_value = component.default_value.load();
}

/// False once every module that knew the type is unloaded.
bool is_loaded(const Component& component) {
  if (is_stand_in(component)) return is_loaded(*component.unparked);
  return component.spelling.empty() || component.declared_type != nullptr || !component.providers.empty();
}

std::size_t stored_size(const TypeInfo& type) { return type.empty ? 0 : type.size; }

/// One of the two must be a type that does not hold itself.
bool same_layout(const TypeInfo* left, const TypeInfo* right) {
  if (left == right || left == nullptr || right == nullptr) return left == right;
  const auto shape = [](const TypeInfo& type) {
    return std::tie(type.kind, type.trivial, type.transparent, type.size, type.alignment, type.length,
                    type.period_numerator, type.period_denominator, type.shared_enum);
  };
  return shape(*left) == shape(*right) && same_layout(left->element, right->element) &&
         same_layout(left->key, right->key) &&
         std::ranges::equal(left->fields, right->fields, [](const Field& a, const Field& b) {
           return a.name == b.name && a.offset == b.offset && same_layout(a.type, b.type);
         });
}

bool can_share(const Component& known, const TypeInfo& type, const Attributes& attributes) {
  if (!known.shared || known.attributes != attributes) return false;
  if (is_loaded(known)) return same_layout(known.type, &type);
  // Its layout went with its plugin, and so did its values.
  return known.size == stored_size(type) && known.alignment == type.alignment && known.trivial == type.trivial &&
         known.holds_entities == holds_entities(type);
}

void check_agrees(const Component& known, const TypeClaim& claim, std::string_view spelling) {
  if (known.described != !claim.name.empty() ||
      (known.kind == TypeKind::opaque) != (claim.type->kind == TypeKind::opaque)) {
    fail(text("the type ", spelling, known.described ? text(", the component \"", known.name, "\",") : "",
              " is used where its description is not visible. Put the description right after "
              "the type, in the same header and namespace"));
  }
  if (known.described && known.name != claim.name) {
    fail(text("the type ", spelling, " is described as both \"", known.name, "\" and \"", claim.name,
              "\". Keep one description"));
  }
  if (known.shared && !can_share(known, *claim.type, claim.traits.attributes)) {
    fail(text("the generated type ", spelling, " differs from the component \"", known.name,
              "\" that is already registered. Generate its header again"));
  }
  if (known.size != stored_size(*claim.type) || known.alignment != claim.type->alignment ||
      known.trivial != claim.type->trivial || (known.described && known.attributes != claim.traits.attributes)) {
    fail(text("two modules disagree on the layout or attributes of the component ", known.name,
              ". Build them from the same headers"));
  }
}

}  // namespace

bool named_before(const Component& left, const Component& right) noexcept {
  return left.described != right.described ? left.described : left.name < right.name;
}

void fail_on_null_component() { fail("a null ComponentId was used. Test what ComponentId::find returns"); }

Component* Registry::recognise(const TypeClaim& claim, std::string_view spelling) {
  const std::string_view mangled = claim.mangled != nullptr ? claim.mangled : "";
  const bool local = is_local(spelling, mangled);
  const auto [first, last] = by_spelling_.equal_range(spelling);
  Component* elsewhere = nullptr;
  for (auto entry = first; entry != last; ++entry) {
    Component& known = *entry->second;
    bool in_this_module = false;
    for (const Provider& provider : known.providers) {
      if (provider.token == claim.token) return &known;
      in_this_module = in_this_module || provider.module == claim.module;
    }
    // Within one module the token alone tells types apart. Clang spells a function's local class with no scope.
    const bool mangled_apart = !mangled.empty() && !known.mangled.empty() && mangled != known.mangled;
    if (!local && !in_this_module && !mangled_apart && !is_local(known.spelling, known.mangled)) elsewhere = &known;
  }
  if (elsewhere != nullptr || claim.name.empty()) return elsewhere;

  const auto named = by_name_.find(claim.name);
  if (named == by_name_.end()) return nullptr;
  Component& known = *named->second;
  if (is_stand_in(known) || (known.shared && claim.traits.shared)) return &known;
  // A plugin that is loaded again, or one whose compiler spells the type differently.
  if (!is_loaded(known) || (!local && !mangled.empty() && mangled == known.mangled)) return &known;
  fail(text("two descriptions claim the name \"", claim.name,
            "\": ", known.spelling.empty() ? "a declared component" : known.spelling, " and ", spelling,
            ". Rename one of them"));
}

ComponentId Registry::claim(const TypeClaim& claim, const Registration* registration) {
  const std::scoped_lock lock(mutex_);
  const std::string_view spelling = spelling_in(claim.signature);
  Component* component = recognise(claim, spelling);
  OnExit undo([this, known = components_.size()] { forget_from(known); });
  if (component != nullptr) {
    check_agrees(*component, claim, spelling);
  } else {
    const bool described = !claim.name.empty();
    Attributes attributes;
    attributes.move_only = claim.traits.attributes.move_only;
    component = &add(described ? claim.name : spelling, described, *claim.type,
                     described ? claim.traits.attributes : attributes);
  }
  make_room(component->providers);
  if (component->spelling.empty() && component->declared_type == nullptr) {
    std::string kept(spelling);
    component->mangled = claim.mangled != nullptr ? claim.mangled : "";
    by_spelling_.emplace(spelling, component);
    component->spelling = std::move(kept);
    component->shared = claim.traits.shared;
  }
  undo.dismiss();
  if (component->providers.empty() && component->declared_type == nullptr) {
    component->type = claim.type;
    component->make_default = claim.traits.make_default;
    update_stand_in(*component);
  }
  component->providers.push_back({registration, claim.token, claim.module, claim.type, claim.traits.make_default});
  return component->id();
}

void Registry::withdraw(ComponentId id, const Registration* registration) noexcept {
  const std::scoped_lock lock(mutex_);
  Component& component = components_[id.component()->index];
  std::erase_if(component.providers, [&](const Provider& provider) { return provider.registration == registration; });
  if (component.declared_type != nullptr) {
    if (component.type == component.declared_type) return;
    component.type = component.declared_type;
  } else {
    // With none left the old functions stay, for the worlds that are destroyed as the program exits.
    if (component.providers.empty() || component.type == component.providers.front().type) return;
    component.type = component.providers.front().type;
    component.make_default = component.providers.front().make_default;
  }
  update_stand_in(component);
}

const Component& Registry::stand_in(const Component& component, std::string_view name, const Attributes& attributes) {
  const std::scoped_lock lock(mutex_);
  if (const auto named = by_name_.find(name); named != by_name_.end()) return *named->second;
  auto type = std::make_unique<StandInType>();
  Component& parked = add(name, true, *component.type, attributes);
  parked.stand_in_type = std::move(type);
  pair_parked(parked.id(), component.id());
  update_stand_in(component);
  return parked;
}

const Component& Registry::declare(std::string_view name, const TypeInfo& type, const Attributes& attributes,
                                   const void* default_value) {
  const std::scoped_lock lock(mutex_);
  if (const auto named = by_name_.find(name); named != by_name_.end()) return *named->second;
  Component& component = add(name, true, type, attributes);
  component.declared_type = &type;
  component.default_value = default_value;
  return component;
}

const Component* Registry::rival(std::string_view name, const TypeInfo& type, const Attributes& attributes) {
  const std::scoped_lock lock(mutex_);
  const auto named = by_name_.find(name);
  return named == by_name_.end() || can_share(*named->second, type, attributes) ? nullptr : named->second;
}

const Component& Registry::share(std::string_view name, const TypeInfo& type, const Attributes& attributes) {
  const std::scoped_lock lock(mutex_);
  const auto named = by_name_.find(name);
  Component& component = named != by_name_.end() ? *named->second : add(name, true, type, attributes);
  if (!is_loaded(component)) component.type = &type;
  component.shared = true;
  if (component.declared_type == nullptr) component.declared_type = &type;
  return component;
}

void Registry::set_default(const Component& component, const void* value) {
  const std::scoped_lock lock(mutex_);
  components_[component.index].default_value = value;
}

void*& Registry::attachment(std::string_view key) { return attachments_[std::string(key)]; }

Component& Registry::add(std::string_view name, bool described, const TypeInfo& type, const Attributes& attributes) {
  OnExit undo([this, known = components_.size()] { forget_from(known); });
  Component& component = components_.emplace_back();
  component.index = static_cast<std::uint32_t>(components_.size() - 1);
  component.trivial = type.trivial;
  component.pooled = attributes.pooled || attributes.external;
  component.described = described;
  component.holds_entities = holds_entities(type);
  component.size = stored_size(type);
  component.alignment = type.alignment;
  component.type = &type;
  component.kind = type.kind;
  component.name = name;
  component.attributes = attributes;
  component.bundle = &intern_locked({&component});
  if (described) by_name_.emplace(name, &component);
  if (component.described_as_relation()) related_locked(component);
  undo.dismiss();
  return component;
}

void Registry::forget_from(std::size_t index) noexcept {
  for (; components_.size() > index; components_.pop_back()) {
    const Component& component = components_.back();
    if (component.bundle != nullptr) bundles_.erase(bundles_.find(component.bundle->components));
    const auto named = by_name_.find(component.name);
    if (named != by_name_.end() && named->second == &component) by_name_.erase(named);
    if (component.relation != nullptr) delete component.type;
  }
}

const Component& Registry::related(const Component& relation) {
  const std::scoped_lock lock(mutex_);
  return related_locked(components_[relation.index]);
}

const Component& Registry::related_locked(Component& relation) {
  if (relation.related != nullptr) return *relation.related;
  if (relation.size != 0 || relation.relation != nullptr) {
    fail(text(relation.name, " cannot be a relation, because it is not a tag. Use an empty struct"));
  }
  // On the heap, because the module that makes it may be unloaded.
  auto type = std::make_unique<TypeInfo>(opaque_type<Related<void>>);
  Component& related = add(text("related(", relation.name, ")"), relation.described, *type, {.pooled = true});
  related.type = type.release();
  related.relation = &relation;
  bundles_.at(related.bundle->components).lone_pooled = nullptr;
  relation.related = &related;
  return related;
}

const Bundle& Registry::intern(std::span<const ComponentId> ids) {
  if (ids.size() == 1) return *component_of(ids[0]).bundle;
  std::vector<const Component*> components;
  components.reserve(ids.size());
  for (const ComponentId id : ids) components.push_back(&component_of(id));
  const std::scoped_lock lock(mutex_);
  return intern_locked(std::move(components));
}

const Bundle& Registry::intern_locked(std::vector<const Component*> components) {
  if (const auto known = bundles_.find(components); known != bundles_.end()) return known->second;
  std::vector<const Component*> sorted = components;
  std::ranges::sort(sorted);
  if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end()) {
    fail(text("one call names the component ", (*twice)->name, " twice. Name it once"));
  }
  Bundle bundle;
  bundle.key = static_cast<std::uint32_t>(bundles_.size());
  bundle.any_pooled = std::ranges::any_of(components, &Component::pooled);
  if (components.size() == 1 && bundle.any_pooled) bundle.lone_pooled = components[0];
  bundle.components = components;
  return bundles_.emplace(std::move(components), std::move(bundle)).first->second;
}

ComponentId Registry::find(std::string_view name) {
  const std::scoped_lock lock(mutex_);
  const auto named = by_name_.find(name);
  return named != by_name_.end() && is_loaded(*named->second) ? named->second->id() : ComponentId{};
}

std::size_t Registry::size() {
  const std::scoped_lock lock(mutex_);
  return components_.size();
}

std::vector<ComponentId> Registry::all() {
  const std::scoped_lock lock(mutex_);
  std::vector<ComponentId> ids;
  for (const Component& component : components_) {
    if (is_loaded(component)) ids.push_back(component.id());
  }
  return ids;
}

}  // namespace quire::detail

// The items that the process has loaded, and the step that adds to them.
#include <algorithm>

#include "core/types/encoding/encode.hpp"
#include "core/types/enums.hpp"
#include "core/types/registry/process.hpp"
#include "core/types/registry/shared_declaration.hpp"
#include "guest/manifest/types.hpp"

namespace quire {
namespace detail::manifests {
namespace {

/// The layouts of an enum, in the order of manifest::Container. They find its members by its name.
using EnumLayouts = std::array<TypeInfo, 3>;

struct ManifestCatalog {
  ByName<EnumLayouts> enum_layouts;
  ByName<std::shared_ptr<const manifest::Enum>> enums;
  ByName<std::shared_ptr<const manifest::Component>> components;
  ByName<std::shared_ptr<const manifest::Message>> messages;
  ByName<std::shared_ptr<const manifest::Concept>> concepts;
  /// Every default that a component has had, by its encoding. A world on another thread may be copying an old one.
  std::map<std::pair<ComponentId, std::string>, std::shared_ptr<const void>> defaults;
};

/// Needs Registry::hold(). The registry keeps the catalog, so that a plugin with its own copy of Quire shares it.
ManifestCatalog& catalog() {
  void*& attached = process().registry.attachment("manifests");
  if (attached == nullptr) attached = new ManifestCatalog;
  return *static_cast<ManifestCatalog*>(attached);
}

template <class T>
std::shared_ptr<const T> find_loaded(ByName<std::shared_ptr<const T>> ManifestCatalog::* table, std::string_view name) {
  const auto hold = process().registry.hold();
  const auto found = (catalog().*table).find(name);
  return found != (catalog().*table).end() ? found->second : nullptr;
}

std::vector<EnumMember> numbered_members(const manifest::Enum& enumeration) {
  std::vector<EnumMember> members;
  members.reserve(enumeration.members.size());
  for (const manifest::Enum::Member& member : enumeration.members) members.push_back({member.name, members.size()});
  return members;
}

ComponentDeclaration declaration_of(const ModelItem& item) {
  ComponentDeclaration declaration{.name = item.name, .attributes = item.attributes};
  if (item.message) {
    for (const manifest::Message::Field& field : item.message->fields) {
      declaration.fields.push_back({field.name, field.type.layout});
    }
  } else if (!is_tag_type(item.component->type)) {
    declaration.fields.push_back({"value", item.component->type.layout});
    declaration.transparent = true;
  }
  return declaration;
}

std::string fields_title(const manifest::Message& message) {
  std::string title;
  for (const manifest::Message::Field& field : message.fields) {
    title += text(title.empty() ? "" : ", ", field.name, ": ", type_title(field.type));
  }
  return text("{", title, "}");
}

/// Whether the process has the component already, with other needs.
bool has_other_needs(const ModelItem& item) {
  const Component* known = item.component ? ComponentId::find(item.name).component() : nullptr;
  if (known == nullptr || known->needs.empty()) return false;
  return !std::ranges::is_permutation(known->needs, item.needs, {}, &Component::name, &ModelItem::name);
}

/// What an earlier load said that this one may not change, or nothing. Types such as Vec4 and Quat have one layout.
std::string clash_with_loaded(const ModelItem& item) {
  if (item.enumeration) {
    const auto old = manifest::find_enum(item.name);
    const std::vector<manifest::Enum::Member>& members = item.enumeration->members;
    for (std::size_t i = 0; old && i < old->members.size(); ++i) {
      if (i == members.size() || members[i].name != old->members[i].name) {
        return text("with \"", old->members[i].name, "\" as member ", i, ", and can only gain members at its end");
      }
    }
  } else if (item.component) {
    const auto old = manifest::find_component(item.name);
    if (!old) return {};
    if (type_title(old->type) != type_title(item.component->type)) return text("as ", type_title(old->type));
    if (old->id.attributes() != item.attributes) return "with other attributes";
    if (has_other_needs(item)) return "with other needs";
  } else if (item.message) {
    const auto old = manifest::find_message(item.name);
    if (old && fields_title(*old) != fields_title(*item.message)) return text("with the fields ", fields_title(*old));
  }
  return {};
}

bool check_against_process(Report& report, const ModelItem& item) {
  const SourcePosition& position = item.node->key_position;
  if (const std::string clash = clash_with_loaded(item); !clash.empty()) {
    return report.fail(ErrorCode::incompatible, position, item.title(), " is already loaded ", clash,
                       ". Give the new one another name, or restart the program");
  }
  if (item.enumeration && rival_enum_member(item.name, numbered_members(*item.enumeration)) != nullptr) {
    return report.fail(ErrorCode::incompatible, position, item.title(),
                       " numbers its members differently from the one ",
                       "that the program was built with. Generate its header again, or undo the change");
  }
  const Component* rival = item.component || item.message ? rival_of(declaration_of(item)) : nullptr;
  if (rival == nullptr && has_other_needs(item)) rival = ComponentId::find(item.name).component();
  if (rival == nullptr) return true;
  if (rival->shared) {
    return report.fail(ErrorCode::incompatible, position, item.title(), " differs from the one that the program was ",
                       "built with. Generate its header again, or undo the change");
  }
  return report.fail(ErrorCode::already_exists, position, "the program has a component of its own named \"", item.name,
                     "\". Rename this one, or change the package's id");
}

std::vector<manifest::Concept::Entry> entries_with_ids(const std::vector<ConceptEntry>& entries) {
  std::vector<manifest::Concept::Entry> made;
  made.reserve(entries.size());
  for (const ConceptEntry& entry : entries) {
    made.push_back({entry.component->component->id, std::string(entry.description), entry.suggested});
  }
  return made;
}

void register_with_default(const ModelItem& item) {
  const ComponentDeclaration declaration = declaration_of(item);
  const Component& component = declare_shared(declaration);
  item.component->id = component.id();
  keep_default(component, *item.component->type.layout, item.default_value);
  catalog().components[item.name] = item.component;
}

}  // namespace

void name_the_enum(manifest::Type& type) {
  if (!type.enumeration) return;
  const auto [entry, is_new] = catalog().enum_layouts.try_emplace(type.name);
  EnumLayouts& layouts = entry->second;
  if (is_new) {
    for (std::size_t i = 0; i < layouts.size(); ++i) layouts[i] = *find_builtin("U32")->layouts[i];
    layouts[0].shared_enum = entry->first;
    layouts[1].element = layouts[2].element = layouts.data();
  }
  type.layout = &layouts[static_cast<std::size_t>(type.container)];
}

void keep_default(const Component& component, const TypeInfo& layout, std::shared_ptr<const void> value) {
  Bytes encoded;
  Encoder().encode(layout, value.get(), 1, encoded);
  const std::pair key(component.id(), std::string(as_chars(encoded)));
  process().registry.set_default(component, catalog().defaults.emplace(key, std::move(value)).first->second.get());
}

void keep_layouts_for_process() noexcept { keep_for_process(reinterpret_cast<const void*>(&catalog)); }

bool register_model(Model& model) {
  keep_layouts_for_process();
  const auto hold = process().registry.hold();
  for (const ModelItem& item : model.items) {
    if (item.component) name_the_enum(item.component->type);
    if (!item.message) continue;
    for (manifest::Message::Field& field : item.message->fields) name_the_enum(field.type);
  }
  if (!std::ranges::all_of(model.items,
                           [&](const ModelItem& item) { return check_against_process(model.report, item); })) {
    return false;
  }
  for (const ModelItem& item : model.items) {
    if (item.component) register_with_default(item);
    if (item.enumeration) {
      share_enum(item.name, numbered_members(*item.enumeration));
      catalog().enums[item.name] = item.enumeration;
    }
    if (item.message) {
      item.message->id = declare_shared(declaration_of(item)).id();
      catalog().messages[item.name] = item.message;
    }
  }
  for (const ModelItem& item : model.items) {
    if (!item.needs.empty()) {
      std::vector<ComponentId> needed(item.needs.size());
      std::ranges::transform(item.needs, needed.begin(), [](const ModelItem* one) { return one->component->id; });
      set_needs(item.component->id, needed);
    }
    if (!item.bundle) continue;
    item.bundle->required = entries_with_ids(item.required);
    item.bundle->optional = entries_with_ids(item.optional);
    catalog().concepts[item.name] = item.bundle;
  }
  return true;
}

}  // namespace detail::manifests

namespace manifest {

using detail::manifests::find_loaded;
using detail::manifests::ManifestCatalog;

std::shared_ptr<const Enum> find_enum(std::string_view name) { return find_loaded(&ManifestCatalog::enums, name); }
std::shared_ptr<const Message> find_message(std::string_view name) {
  return find_loaded(&ManifestCatalog::messages, name);
}
std::shared_ptr<const Concept> find_concept(std::string_view name) {
  return find_loaded(&ManifestCatalog::concepts, name);
}
std::shared_ptr<const Component> find_component(std::string_view name) {
  return find_loaded(&ManifestCatalog::components, name);
}

}  // namespace manifest
}  // namespace quire

#include <algorithm>
#include <map>

#include "core/access/blocks.hpp"
#include "core/access/ids.hpp"
#include "core/access/links.hpp"
#include "core/types/encoding/walker.hpp"
#include "core/types/registry/component_names.hpp"
#include "save/gather.hpp"
#include "save/unknown.hpp"

namespace quire::detail {
namespace {

class UnknownGatherer {
 public:
  UnknownGatherer(const Core& core, SchemaBuilder& types, Document& document)
      : core_(core), types_(types), document_(document) {
    for (std::uint32_t i = 0; i < document.components.size(); ++i) by_name_.emplace(document.components[i].name, i);
  }

  void add_entity(Entity entity, const Unknown& unknown) {
    for (const UnknownValue& value : unknown.values) {
      const KeptComponent& kept = component_of_value(value);
      if (value.link_number != 0) {
        add_link(entity, value, kept);
      } else if (kept.stored == nullptr || find_value(core_, entity, *kept.stored) == nullptr) {
        values_[kept.number].push_back({entity, &value});
      }
    }
  }

  void add_resources(const Unknown& unknown) {
    for (const UnknownValue& value : unknown.values) {
      const KeptComponent& kept = component_of_value(value);
      if (value.link_number != 0) {
        add_link(value.source({}), value, kept);
      } else if (kept.stored == nullptr || find_resource(core_, *kept.stored) == nullptr) {
        append_value(value, document_.buffers.emplace_back());
        document_.resources.push_back({kept.number, {document_.buffers.back()}});
      }
    }
  }

  Result<void> finish() {
    for (auto& [number, values] : values_) {
      std::ranges::stable_sort(values, {}, [](const KeptRow& kept) { return kept.value->row; });
      std::vector<Entity> ids;
      Bytes& bytes = document_.buffers.emplace_back();
      for (const auto& [holder, value] : values) {
        ids.push_back(holder);
        append_value(*value, bytes);
      }
      document_.pools.push_back({std::move(ids), {SavedColumn{number, {bytes}}}});
    }
    std::map<std::uint32_t, std::size_t> indices;
    for (std::size_t i = 0; i < document_.relations.size(); ++i) indices[document_.relations[i].component] = i;
    for (auto& [number, links] : links_) {
      const auto [index, is_new] = indices.try_emplace(number, document_.relations.size());
      if (is_new) document_.relations.push_back({number});
      std::ranges::stable_sort(links, {}, &NumberedLink::number);
      SavedRelation& relation = document_.relations[index->second];
      if (is_new && links.front().value->has_bytes) relation.values = SavedColumn{number, {ByteSpan()}};
      Bytes& bytes = document_.buffers.emplace_back();
      if (relation.values) put_bytes(bytes, relation.values->values());
      for (const NumberedLink& link : links) {
        if (link.value->has_bytes != relation.values.has_value() || (relation.values && link.component != number)) {
          return Error(
              ErrorCode::incompatible,
              text(document_.components[number].name,
                   " has links whose values are of two versions. Let the program know it before it loads them"));
        }
        relation.links.push_back(link.link);
        if (relation.values) append_value(*link.value, bytes);
      }
      if (relation.values) relation.values->pieces = {bytes};
    }
    return {};
  }

 private:
  struct KeptComponent {
    std::uint32_t number = 0;
    /// Set if the program has come to know the name since the load. Its own values then win over the kept ones.
    const Component* known = nullptr;
    /// `known`, or what holds its values while its plugin is unloaded.
    const Component* stored = nullptr;
  };

  struct KeptRow {
    Entity holder;
    const UnknownValue* value;
  };

  struct NumberedLink {
    std::uint32_t number;
    SavedLink link;
    const UnknownValue* value;
    /// The document's component that has its type.
    std::uint32_t component;
  };

  void add_link(Entity source, const UnknownValue& value, const KeptComponent& kept) {
    const auto exists = [ids = IdTable(core_)](Entity end) { return ids.is_alive(end) || ids.is_detached(end); };
    const Entity target = value.references.back();
    if (!exists(source) || !exists(target)) return;
    if (kept.known != nullptr && LinkView(core_, *kept.known).first(source, LinkEnd::source)) return;
    const std::uint32_t relation = by_name_.lower_bound(document_.components[kept.number].name)->second;
    links_[relation].push_back({value.link_number, {source, target}, &value, kept.number});
  }

  const KeptComponent& component_of_value(const UnknownValue& value) {
    const auto [entry, is_new] = components_.try_emplace({value.types.get(), value.component});
    KeptComponent& kept = entry->second;
    if (!is_new) return kept;
    const Schema& schema = value.types->schema;
    const SavedComponent& saved = value.types->components[value.component];
    const Result<const Component*> known = names_.find(saved.name);
    if (known && *known != nullptr && is_saved(**known)) kept.known = *known;
    if (kept.known == nullptr && by_name_.contains(saved.name)) {
      kept.known = document_.components[by_name_.lower_bound(saved.name)->second].live;
    }
    const bool is_encoded = kept.known != nullptr && kept.known->unloaded && !kept.known->keeps_values;
    kept.stored = is_encoded ? kept.known->encoded : kept.known;

    for (auto [same, end] = by_name_.equal_range(saved.name); same != end; ++same) {
      kept.number = same->second;
      if (same_type(document_.schema, document_.components[kept.number].type, schema, saved.type)) return kept;
    }
    kept.number = static_cast<std::uint32_t>(document_.components.size());
    document_.components.push_back({saved.name, types_.add(schema, saved.type), kept.known, true});
    by_name_.emplace(saved.name, kept.number);
    return kept;
  }

  const Core& core_;
  SchemaBuilder& types_;
  Document& document_;
  ComponentNames names_;
  std::multimap<std::string, std::uint32_t> by_name_;
  std::map<std::pair<const UnknownTypes*, std::uint32_t>, KeptComponent> components_;
  std::map<std::uint32_t, std::vector<KeptRow>> values_;
  std::map<std::uint32_t, std::vector<NumberedLink>> links_;
};

}  // namespace

void append_value(const UnknownValue& value, Bytes& out) {
  const std::size_t start = out.size();
  put_bytes(out, as_byte_span(value.bytes));
  if (value.references.empty()) return;
  Budget unlimited;
  const Entity* next = value.references.data();
  Walker(value.types->schema, unlimited)
      .for_each_entity(value.types->components[value.component].type, as_byte_span(value.bytes),
                       [&](std::size_t offset) { std::memcpy(&out[start + offset], next++, sizeof(Entity)); });
}

void for_each_unknown(const Core& core, FunctionRef<void(Entity, const Unknown&)> visit) {
  const Component& type = *ComponentId::of<Unknown>().component();
  const PoolView pool = pool_of(core, type);
  for (std::size_t i = 0; i < pool.ids.size(); ++i)
    visit(pool.ids[i], reinterpret_cast<const Unknown*>(pool.values)[i]);
  if (const void* resources = find_resource(core, type)) visit({}, *static_cast<const Unknown*>(resources));
}

Result<void> gather_unknown(const Core& core, SchemaBuilder& types, Document& document) {
  UnknownGatherer gatherer(core, types, document);
  for_each_unknown(core, [&](Entity entity, const Unknown& unknown) {
    entity ? gatherer.add_entity(entity, unknown) : gatherer.add_resources(unknown);
  });
  return gatherer.finish();
}

}  // namespace quire::detail

#include "net/wire/catalog.hpp"

#include <algorithm>
#include <optional>

#include "core/base/support.hpp"
#include "core/types/registry/process.hpp"
#include "net/wire/value_codec.hpp"
#include "quire/core/builtin_components.hpp"

namespace quire::detail::replication {
namespace {

const std::string& lasting_name(const Kind& kind) {
  return kind.is_links() ? kind.component->relation->name : kind.component->name;
}

/// A schema leaves such a kind out, since the definition of its component covers it.
bool is_made_on_demand(const Kind& kind) {
  return kind.has_link_values() && !kind.component->relation->described_as_relation();
}

/// The path of fields that follows the component's name, or nothing if the name is another's.
std::optional<std::string_view> field_named(const net::Precision& given, const Component& component) {
  if (given.name == component.name) return "";
  if (!given.name.starts_with(component.name + ".")) return std::nullopt;
  return std::string_view(given.name).substr(component.name.size() + 1);
}

Error schemas_differ(std::string_view name, std::string_view how) {
  return {ErrorCode::incompatible, text("the schemas differ: the component \"", name, "\" ", how)};
}

}  // namespace

KindCatalog::KindCatalog(std::vector<ComponentId> extra, std::vector<net::Precision> precision)
    : extra_(std::move(extra)), precision_(std::move(precision)) {
  for (const ComponentId id : extra_) {
    if (!id.described()) fail(text(id.name(), " cannot be replicated. Describe it with QUIRE_COMPONENT"));
  }
  const Component& identity = component_of(ComponentId::of<NetworkIdentity>());
  add(identity, identity);
  numbered_.push_back(&kinds_.emplace_back(Kind{.number = receipt_kind, .owner_only = true}));
  register_component<ChildOf>();
  register_component<IsA>();
  refresh();
  for (const net::Precision& given : precision_) {
    const auto is_named = [&](const Kind* kind) { return kind->plan && field_named(given, *kind->component); };
    if (std::ranges::any_of(numbered_, is_named)) continue;
    fail(text("ServerOptions::precision names \"", given.name, "\", which is no replicated component or field of one"));
  }
}

std::shared_ptr<const ValuePlan> KindCatalog::plan_for(const Component& component) const {
  std::vector<FieldPrecision> precision = component.attributes.precision;
  const auto depth = [](const FieldPrecision& one) { return one.field.size(); };
  std::ranges::stable_sort(precision, {}, depth);
  const auto described = static_cast<std::ptrdiff_t>(precision.size());
  for (const net::Precision& given : precision_) {
    if (const auto field = field_named(given, component)) precision.push_back({std::string(*field), given.step});
  }
  std::ranges::stable_sort(precision.begin() + described, precision.end(), {}, depth);

  auto plan = std::make_shared<ValuePlan>(*component.type);
  const auto insist = [&](std::string_view what, const Result<void>& set) {
    if (!set) fail(text("the ", what, " of ", component.name, " is wrong: ", set.error().message()));
  };
  for (const FieldPrecision& one : precision) insist("precision", plan->set_precision(one));
  for (const std::string& field : component.attributes.angles) insist("angle", plan->set_angle(field));
  return plan;
}

const Kind& KindCatalog::add(const Component& stored, const Component& described) {
  if (const Kind* known = find(stored)) return *known;
  make_room(numbered_);
  if (stored.index >= by_component_.size()) by_component_.resize(stored.index + 1);
  const Kind& kind =
      kinds_.emplace_back(Kind{&stored, static_cast<std::uint32_t>(kinds_.size()), described.attributes.owner_only,
                               described.attributes.predicted, layout_hash(*described.type),
                               stored.relation == nullptr && !kinds_.empty() ? plan_for(stored) : nullptr});
  numbered_.push_back(&kind);
  by_component_[stored.index] = &kind;
  return kind;
}

void KindCatalog::refresh() {
  const std::size_t met = process().registry.size();
  // A plugin that is loaded again brings back components that were counted before.
  if (components_met_ == met && !process().registry.any_stale()) return;
  std::vector<const Component*> replicated;
  for (const ComponentId id : ComponentId::all()) {
    const Attributes& is = id.attributes();
    if (is.replicated || is.owner_only || is.predicted || std::ranges::find(extra_, id) != extra_.end()) {
      replicated.push_back(id.component());
    }
  }
  // So that the packets do not depend on the order in which the process met the types.
  std::ranges::sort(replicated, {}, &Component::name);
  for (const Component* component : replicated) {
    if (component->relation != nullptr) continue;
    if (!component->described_as_relation()) add(*component, *component);
    if (component->size == 0 || component->described_as_relation()) add_links(*component);
  }
  components_met_ = met;
}

void KindCatalog::refresh_relations(const Core& core) {
  relations_.clear();
  for (const Component* relation : relation_tags(core)) {
    if (relation->unloaded) continue;
    const Kind* plain = find(*relation);
    const Kind* links = plain != nullptr && plain->number >= first_defined_kind
                            ? &add_links(*relation)
                            : find(*relation->id().related().component());
    if (links != nullptr) relations_.push_back(links);
  }
}

void KindCatalog::write_definition(const Kind& kind, Bytes& out) {
  put_string(out, lasting_name(kind));
  put_varint(out, kind.is_links() ? 1 : 0);
  put_fixed(out, kind.layout);
}

Result<const Kind*> KindCatalog::read_definition(ByteReader& in) {
  const std::string_view name = in.string();
  const bool links = in.flag();
  const auto layout = in.fixed<std::uint64_t>();
  if (in.failed() || !check_name(name)) return malformed("the definition of a component is cut short or misnamed");
  const auto defined = std::span(numbered_).subspan(first_defined_kind);
  const auto named = [&](const Kind* kind) { return lasting_name(*kind) == name; };
  for (const Kind* kind : defined) {
    if (kind->layout != layout || !named(kind)) continue;
    if (kind->is_links() == links) return kind;
    if (links && kind->component->size != 0) return &add_links(*kind->component);
  }
  return schemas_differ(
      name, std::ranges::any_of(defined, named) ? "has another layout on each side" : "is replicated on one side only");
}

Bytes KindCatalog::schema() {
  refresh();
  std::vector<std::string> definitions;
  Bytes out;
  for (const Kind* kind : std::span(numbered_).subspan(first_defined_kind)) {
    if (is_made_on_demand(*kind)) continue;
    write_definition(*kind, out);
    definitions.emplace_back(as_chars(out));
    out.clear();
  }
  // So that two sides which agree have the same bytes, whenever each met its components.
  std::ranges::sort(definitions);
  definitions.erase(std::unique(definitions.begin(), definitions.end()), definitions.end());
  put_varint(out, protocol_version);
  for (const std::string& definition : definitions) put_bytes(out, as_byte_span(definition));
  return out;
}

Result<void> KindCatalog::check_schema(ByteSpan schema) {
  refresh();
  ByteReader in(schema);
  if (const std::uint64_t version = in.varint(); version != protocol_version) return other_version(version);
  std::vector<bool> listed(numbered_.size());
  while (!in.at_end()) {
    const Result<const Kind*> kind = read_definition(in);
    if (!kind) return kind.error();
    listed.resize(numbered_.size());
    listed[(*kind)->number] = true;
  }
  for (const Kind* kind : std::span(numbered_).subspan(first_defined_kind)) {
    if (!listed[kind->number] && !is_made_on_demand(*kind))
      return schemas_differ(lasting_name(*kind), "is replicated on one side only");
  }
  return {};
}

}  // namespace quire::detail::replication

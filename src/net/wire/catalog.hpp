// The kinds of value that one end replicates.
#pragma once

#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "core/access/links.hpp"
#include "core/types/registry/registry.hpp"
#include "net/wire/packet.hpp"
#include "net/wire/value_plan.hpp"

namespace quire::detail::replication {

/// A component, or the links of a relation. Any type may be used as a relation, so a plain one can give two kinds.
struct Kind {
  /// For links, Related<R>. Null for the receipt.
  const Component* component = nullptr;
  std::uint32_t number = 0;
  bool owner_only = false;
  bool predicted = false;
  std::uint64_t layout = 0;
  /// Null for links, the identity and the receipt, which always go whole.
  std::shared_ptr<const ValuePlan> plan{};

  [[nodiscard]] bool is_links() const noexcept { return component != nullptr && component->relation != nullptr; }
  [[nodiscard]] bool has_link_values() const noexcept { return is_links() && component->relation->size != 0; }
  [[nodiscard]] bool is_symmetric() const noexcept { return is_links() && component->relation->attributes.symmetric; }
  [[nodiscard]] bool orders_sources() const noexcept {
    return is_links() && component->relation->attributes.exclusive && !is_symmetric();
  }
};

// The kinds whose numbers are fixed, and so need no definition.
inline constexpr std::uint32_t identity_kind = 0;
inline constexpr std::uint32_t receipt_kind = 1;
inline constexpr std::uint32_t first_defined_kind = 2;

/// Tells an entity's owner which of its writes the server has dealt with. It travels as one of the entity's values.
struct Receipt {
  std::uint64_t client = 0;
  std::uint64_t write = 0;
  /// Rises when the server overrules the owner. A write that was made under another epoch is ignored.
  std::uint64_t epoch = 0;
};

class KindCatalog {
 public:
  /// A precision or an angle of a field that a component lacks is a failure.
  explicit KindCatalog(std::vector<ComponentId> extra, std::vector<net::Precision> precision = {});

  /// Takes in the components that the process has met since the last call.
  void refresh();
  /// Takes in the relations that the world has used. Few types with data ever become relations, so unless its
  /// attributes say that it is one, the links of such a type get their kind only here or in read_definition.
  void refresh_relations(const Core& core);
  /// The kinds of the links that the world had used at the last refresh_relations.
  [[nodiscard]] const std::vector<const Kind*>& relations() const noexcept { return relations_; }
  [[nodiscard]] const std::vector<const Kind*>& kinds() const noexcept { return numbered_; }
  [[nodiscard]] const Kind* find(const Component& component) const noexcept {
    return component.index < by_component_.size() ? by_component_[component.index] : nullptr;
  }

  static void write_definition(const Kind& kind, Bytes& out);
  /// This side's kind for what the other side has defined.
  [[nodiscard]] Result<const Kind*> read_definition(ByteReader& in);
  [[nodiscard]] Bytes schema();
  [[nodiscard]] Result<void> check_schema(ByteSpan schema);

 private:
  const Kind& add(const Component& stored, const Component& described);
  [[nodiscard]] std::shared_ptr<const ValuePlan> plan_for(const Component& component) const;
  const Kind& add_links(const Component& relation) { return add(*relation.id().related().component(), relation); }

  std::vector<ComponentId> extra_;
  std::vector<net::Precision> precision_;
  std::deque<Kind> kinds_;
  std::vector<const Kind*> numbered_;
  std::vector<const Kind*> by_component_;
  std::vector<const Kind*> relations_;
  std::size_t components_met_ = 0;
};

}  // namespace quire::detail::replication

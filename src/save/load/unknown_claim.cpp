#include "save/load/unknown_claim.hpp"

#include <algorithm>
#include <deque>
#include <map>

#include "core/access/blocks.hpp"
#include "core/access/changes.hpp"
#include "core/access/save_support.hpp"
#include "core/access/system_state.hpp"
#include "core/access/world_ref.hpp"
#include "core/types/encoding/decode.hpp"
#include "core/types/registry/component_names.hpp"
#include "core/types/registry/plugin_uses.hpp"
#include "save/gather.hpp"
#include "save/load/staged.hpp"
#include "save/unknown.hpp"

namespace quire::detail {
namespace {

const Component* saved_type(ComponentNames& names, const std::string& name) {
  const Result<const Component*> type = names.find(name);
  return type && *type != nullptr && is_saved(**type) ? *type : nullptr;
}

class UnknownClaim {
 public:
  explicit UnknownClaim(Core& core) : core_(core) {}

  /// Makes the values of one holder, which is null for the resources, and changes nothing.
  Result<void> prepare(Entity holder, const Unknown& unknown) {
    Unknown rest;
    for (const UnknownValue& value : unknown.values) {
      const Result<const Component*> type = names_.find(value.types->components[value.component].name);
      if (!type) return type.error();
      if (*type == nullptr || !is_saved(**type)) {
        rest.values.push_back(value);
      } else if (Result<void> added = add(holder, value, **type); !added) {
        return Error(added.error().code(), text("the values of ", (*type)->name,
                                                " that a load has kept cannot be taken in: ", added.error().message(),
                                                added.error().code() == ErrorCode::would_lose_data
                                                    ? ""
                                                    : ". Declare it as it was saved, or under another name"));
      } else {
        claimed_ = *type;
      }
    }
    if (rest.values.size() != unknown.values.size()) rests_.emplace_back(holder, std::move(rest));
    return {};
  }

  void commit() {
    note_claim();
    if (rests_.empty()) return;
    World& world = front_of(core_);
    for (auto& [holder, rest] : rests_) {
      if (rest.values.empty()) {
        holder ? void(world.remove<Unknown>(holder)) : void(world.remove_resource<Unknown>());
      } else {
        holder ? void(world.set(holder, std::move(rest))) : void(world.set_resource(std::move(rest)));
      }
    }
    std::ranges::stable_sort(links_, {}, &ClaimedLink::number);
    std::ranges::stable_sort(values_, {}, [](const ClaimedValue& made) { return made.type->pooled ? made.row : 0; });
    move_unnoticed(core_, [&] {
      for (const ClaimedValue& made : values_) {
        const ComponentValue value = ComponentValue::moved_from(made.type->id(), made.value);
        made.holder ? void(world.set(made.holder, ComponentValues(&value, 1))) : void(world.set_resource(value));
      }
      for (const ClaimedLink& link : links_)
        relate_stored(core_, {link.source, link.target}, {link.type->id(), link.value});
    });
  }

 private:
  struct ClaimedValue {
    Entity holder;
    const Component* type;
    std::uint32_t row;
    void* value;
  };

  struct ClaimedLink {
    std::uint32_t number;
    const Component* type;
    Entity source;
    Entity target;
    /// Null for the default.
    void* value;
  };

  /// A snapshot may still have such values though the world has none.
  void note_claim() {
    KeptNames& kept = kept_names(core_);
    std::erase_if(kept.unknown, [&](const std::string& name) {
      const Component* type = saved_type(names_, name);
      if (type != nullptr) claimed_ = type;
      return type != nullptr;
    });
    if (claimed_ == nullptr) return;
    kept.claimed = claimed_->name;
    kept.claimed_at = next_serial();
    kept.holder = ComponentId::of<Unknown>().component();
  }

  /// What the holder has been given since the load wins, as it does in a save.
  Result<void> add(Entity holder, const UnknownValue& value, const Component& type) {
    if (value.link_number != 0) {
      const Entity source = value.source(holder);
      if (LinkView(core_, type).first(source, LinkEnd::source)) return {};
      links_.push_back({value.link_number, &type, source, value.references.back(), nullptr});
      if (value.has_bytes) return decode(value, type, links_.back().value);
      return type.size == 0 || type.id().has_default()
                 ? Result<void>()
                 : Error(ErrorCode::incompatible, "it has links without values, and no default value");
    }
    if ((holder ? find_value(core_, holder, type) : find_resource(core_, type)) != nullptr) return {};
    if (holder ? type.attributes.resource_only || type.described_as_relation() : type.attributes.entity_only) {
      return Error(ErrorCode::incompatible, "its attributes no longer allow it where it is");
    }
    return decode(value, type, values_.emplace_back(ClaimedValue{holder, &type, value.row, nullptr}).value);
  }

  Result<void> decode(const UnknownValue& value, const Component& type, void*& made) {
    if (Result<void> makeable = check_makeable(type); !makeable) return makeable;
    auto found = decoders_.find(value.types.get());
    if (found == decoders_.end()) {
      const auto allows = [types = value.types.get()](const std::string& path) {
        return LossPolicy(types->options).allow(path);
      };
      found =
          decoders_.try_emplace(value.types.get(), value.types->schema, unlimited_, DecodeRules{.allow_loss = allows})
              .first;
    }
    Decoder& decoder = found->second;
    Bytes bytes;
    append_value(value, bytes);
    ByteReader in(bytes);
    made = made_.emplace_back(type, 1).add_default();
    return decoder.decode(decoder.match(value.types->components[value.component].type, *type.type), type.name, in,
                          made);
  }

  Core& core_;
  ComponentNames names_;
  const Component* claimed_ = nullptr;
  Budget unlimited_;
  std::map<const UnknownTypes*, Decoder> decoders_;
  std::deque<StagedValues> made_;
  std::vector<ClaimedValue> values_;
  std::vector<ClaimedLink> links_;
  std::vector<std::pair<Entity, Unknown>> rests_;
};

const Component* find_claimable(const void* unknown) {
  ComponentNames names;
  for (const UnknownValue& value : static_cast<const Unknown*>(unknown)->values) {
    if (const Component* type = saved_type(names, value.types->components[value.component].name)) return type;
  }
  return nullptr;
}

}  // namespace

Result<void> claim_unknown(Core& core) {
  UnknownClaim claim(core);
  Result<void> prepared;
  for_each_unknown(core, [&](Entity holder, const Unknown& unknown) {
    if (prepared) prepared = claim.prepare(holder, unknown);
  });
  if (prepared) claim.commit();
  return prepared;
}

UnknownClaimOffer::UnknownClaimOffer() {
  decltype(&claim_unknown) none = nullptr;
  if (process().claim_unknown.compare_exchange_strong(none, &claim_unknown)) process().find_claimable = &find_claimable;
}

UnknownClaimOffer::~UnknownClaimOffer() {
  auto own = &claim_unknown;
  if (process().claim_unknown.compare_exchange_strong(own, nullptr)) process().find_claimable = nullptr;
}

}  // namespace quire::detail

#include "cluster/parcel.hpp"

#include <cstring>
#include <string_view>
#include <unordered_set>
#include <utility>

#include "core/access/blocks.hpp"
#include "core/access/ids.hpp"
#include "core/access/links.hpp"
#include "core/base/support.hpp"
#include "core/types/registry/process.hpp"

namespace quire::detail::clustering {

namespace {

struct ArrivingSlot {
  const Component* component;
  bool is_relation;
  bool is_plain;
};

const Component* component_named(std::string_view name) {
  if (const ComponentId known = ComponentId::find(name)) return known.component();
  if (!name.starts_with(parked_prefix) || !name.ends_with(')')) return nullptr;
  const Component* original =
      component_named(name.substr(parked_prefix.size(), name.size() - parked_prefix.size() - 1));
  return original != nullptr ? &process().registry.parked_form(*original) : nullptr;
}

Result<std::vector<ArrivingSlot>> read_shape(ByteReader& in, ValueCodec& codec, int from) {
  std::vector<ArrivingSlot> slots(in.count(2));
  for (ArrivingSlot& slot : slots) {
    const std::string_view name = in.string();
    const Component* component = component_named(name);
    if (component == nullptr) {
      return Error(ErrorCode::incompatible, text("rank ", from, " has sent ", name,
                                                 ", which is unknown here. Call register_component on every rank"));
    }
    slot = {component, in.flag(), codec.is_plain(*component)};
  }
  return slots;
}

Result<void> read_slot(const ArrivingSlot& slot, ByteReader& in, ValueCodec& codec, EntityMap map,
                       ArrivingEntity& into) {
  const Component& component = *slot.component;
  if (slot.is_plain && !slot.is_relation) {
    void* value = const_cast<std::byte*>(in.take(component.size).data());
    into.values.push_back({component.id(), value, &copy_trivial});
    return {};
  }
  for (std::size_t left = slot.is_relation ? in.count(sizeof(Entity)) : 1; left != 0; --left) {
    const Entity target = slot.is_relation ? map(in.fixed<Entity>()) : Entity{};
    Result<StagedValues> value =
        component.size != 0 ? codec.decode(component, in, map) : StagedValues(component, ByteSpan());
    if (!value) return value.error();
    if (slot.is_relation) {
      into.links.push_back({&component, target, std::move(*value)});
    } else {
      into.values.push_back(into.decoded.emplace_back(std::move(*value)).value(0));
    }
  }
  return {};
}

}  // namespace

bool travels(const Component& component) {
  return !component.link_type().attributes.external && &component != &component_for<GlobalId>() &&
         &component != &component_for<Ghost>();
}

void find_shape(const Core& core, Entity entity, Shape& shape) {
  shape.clear();
  for_each_component(core, entity, [&](const Component& component) {
    if (travels(component)) shape.push_back(&component);
  });
}

Entity ParcelWriter::refer(Parcel& parcel, Entity entity) const {
  if (!is_local(entity)) return entity;
  const Member* member = roster_->find_even_if_gone(entity);
  if (member == nullptr) return dead_reference({});
  if (!member->is_ghost && !roster_->world().alive(entity)) return dead_reference(member->id);
  parcel.references.push_back({member->id, member->is_ghost ? member->owner : rank_});
  return Entity::from_bits(parcel.references.size());
}

Result<void> ParcelWriter::write_shape(Parcel& parcel, GlobalId id, const Shape& shape) {
  if (parcel.last_shape != nullptr && parcel.last_shape->first == shape) {
    put_varint(parcel.bytes, parcel.last_shape->second.first);
    return {};
  }
  const auto [known, is_new] = parcel.shapes.try_emplace(shape, parcel.shapes.size(), std::vector<Slot>());
  parcel.last_shape = &*known;
  put_varint(parcel.bytes, known->second.first);
  if (!is_new) return {};
  put_varint(parcel.bytes, shape.size());
  for (const Component* component : shape) {
    const Component& type = component->link_type();
    if (!type.described) {
      return Error(ErrorCode::would_lose_data,
                   text("the entity of global id ", id.value, " must move to another rank, but has the undescribed ",
                        type.name, ". Describe that with QUIRE_COMPONENT, as quire::external if it may stay behind"));
    }
    known->second.second.push_back({component, component->relation == nullptr && codec_.is_plain(type)});
    put_string(parcel.bytes, type.name);
    put_varint(parcel.bytes, component->relation != nullptr ? 1 : 0);
  }
  return {};
}

Result<void> ParcelWriter::write(int to, const Core& holder, Entity entity, GlobalId id, Image image,
                                 const Shape& shape) {
  Parcel& parcel = parcels_[to];
  Bytes& out = parcel.bytes;
  std::array<std::byte, sizeof(id) + sizeof(image)> head{};
  std::memcpy(head.data(), &id, sizeof(id));
  std::memcpy(&head[sizeof(id)], &image, sizeof(image));
  put_bytes(out, head);
  if (Result<void> written = write_shape(parcel, id, shape); !written) return written;
  const auto map = [&](Entity other) { return refer(parcel, other); };
  for (const Slot& slot : parcel.last_shape->second.second) {
    const Component& type = slot.component->link_type();
    if (slot.is_plain) {
      if (type.size != 0) put_bytes(out, find_value(holder, entity, type), type.size);
      continue;
    }
    Result<void> written;
    if (slot.component->relation == nullptr) {
      written = codec_.encode(type, find_value(holder, entity, type), map, out);
    } else {
      const LinkView links(holder, type);
      put_varint(out, links.count(entity, LinkEnd::source));
      links.scan(entity, LinkEnd::source, [&](Entity target) {
        put_fixed(out, map(target));
        if (type.size != 0) written = codec_.encode(type, links.value(entity, target), map, out);
        return static_cast<bool>(written);
      });
    }
    if (!written) return written;
  }
  return {};
}

void ParcelWriter::finish(Mail& mail) {
  for (auto& [to, parcel] : parcels_) {
    put_bytes(parcel.bytes, std::as_bytes(std::span(parcel.references)));
    put_fixed<std::uint64_t>(parcel.bytes, parcel.references.size());
    mail[to] = std::move(parcel.bytes);
  }
  parcels_.clear();
}

Result<void> read_parcels(const Mail& mail, FunctionRef<Entity(const Reference&)> resolve,
                          FunctionRef<Result<void>(ArrivingEntity&)> visit) {
  ValueCodec codec;
  ArrivingEntity arriving;
  for (const auto& [from, bytes] : mail) {
    const ByteSpan whole = ByteSpan(bytes).first(bytes.size() - sizeof(std::uint64_t));
    const auto count = ByteReader(ByteSpan(bytes).last(sizeof(std::uint64_t))).fixed<std::uint64_t>();
    const ByteSpan references = whole.last(count * sizeof(Reference));
    bool is_full = false;
    const auto map = [&](Entity number) {
      if (!is_local(number)) return number;
      const Entity entity =
          resolve(ByteReader(references.subspan((number.bits() - 1) * sizeof(Reference))).fixed<Reference>());
      is_full = is_full || !entity;
      return entity;
    };
    std::vector<std::vector<ArrivingSlot>> shapes;
    arriving.from = from;
    for (ByteReader in(whole.first(whole.size() - references.size())); !in.at_end();) {
      arriving.id = in.fixed<GlobalId>();
      arriving.image = in.fixed<Image>();
      arriving.values.clear();
      arriving.links.clear();
      arriving.decoded.clear();
      const std::size_t shape = in.varint(shapes.size());
      if (shape == shapes.size()) {
        Result<std::vector<ArrivingSlot>> slots = read_shape(in, codec, from);
        if (!slots) return slots.error();
        shapes.push_back(std::move(*slots));
      }
      for (const ArrivingSlot& slot : shapes[shape]) {
        if (Result<void> read = read_slot(slot, in, codec, map, arriving); !read) return read;
      }
      if (in.failed()) return Error(ErrorCode::corrupt, text("a message from rank ", from, " is cut short"));
      if (is_full) return full_world_error();
      if (Result<void> visited = visit(arriving); !visited) return visited;
    }
  }
  return {};
}

Result<void> check_parcels(const Mail& mail, const Roster& roster,
                           FunctionRef<Result<void>(const ArrivingEntity&)> check) {
  std::size_t newcomers = 0;
  std::unordered_set<GlobalId> strangers;
  const auto resolve = [&](const Reference& reference) {
    if (roster.find(reference.id) == nullptr) strangers.insert(reference.id);
    return dead_reference(reference.id);
  };
  Result<void> read = read_parcels(mail, resolve, [&](const ArrivingEntity& arriving) {
    newcomers += roster.find(arriving.id) == nullptr ? 1 : 0;
    return check(arriving);
  });
  if (read && !IdTable(roster.core()).has_room(newcomers + strangers.size())) return full_world_error();
  return read;
}

}  // namespace quire::detail::clustering

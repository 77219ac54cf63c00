#include "net/wire/value_codec.hpp"

#include <algorithm>
#include <cstring>

#include "core/base/support.hpp"
#include "core/types/numbers.hpp"
#include "core/types/registry/process.hpp"
#include "net/wire/packet.hpp"

namespace quire::detail::replication {
namespace {

/// Null if there is no way to make one.
OwnedValue make_target(const Component& component, const void* existing) {
  if (existing != nullptr && is_copyable(component)) return copy_of(component, existing);
  const TypeInfo& type = *component.type;
  auto value = std::make_unique<TemporaryValue>(type);
  if (component.id().has_default()) {
    construct_default(component, value->get());
  } else if (type.trivial) {
    std::memset(value->get(), 0, type.size);
  } else {
    return nullptr;
  }
  value->adopt();
  return value;
}

Result<void> check_is_current(const Component& component) {
  const std::string stale = why_stale(component, this_copy());
  if (stale.empty()) return {};
  return Error(ErrorCode::incompatible, text("a value cannot be received: ", stale, " this side first met it"));
}

}  // namespace

OwnedValue copy_of(const Component& component, const void* value) {
  auto copy = std::make_unique<TemporaryValue>(*component.type);
  component.type->lifetime.copy_construct(*component.type, copy->get(), value);
  copy->adopt();
  return copy;
}

std::uint64_t layout_hash(const TypeInfo& type) {
  Schema schema;
  Bytes out;
  put_varint(out, SchemaBuilder(schema).add(type));
  for (const StoredType& stored : std::span(schema.types).subspan(primitives.size())) {
    for (const std::uint64_t number : std::initializer_list<std::uint64_t>{
             static_cast<std::uint64_t>(stored.kind), stored.element, stored.key, stored.version, stored.length,
             stored.period_numerator, stored.period_denominator, stored.fields.size()}) {
      put_varint(out, number);
    }
    for (const StoredField& field : stored.fields) {
      put_string(out, field.name);
      put_varint(out, field.type);
    }
    if (stored.members.empty()) continue;
    // By name, so that the order in which a number's names are listed does not matter.
    std::vector<StoredMember> members = stored.members;
    std::ranges::sort(members, {}, &StoredMember::name);
    put_varint(out, members.size());
    for (const StoredMember& member : members) {
      put_string(out, member.name);
      put_varint(out, member.bits);
    }
  }
  return hash_bytes(out);
}

template <class Job>
auto ValueCodec::with_plans(Job job) {
  if (unloaded_.load(std::memory_order_relaxed) && unloaded_.exchange(false)) plans_.reset();
  std::unique_ptr<Plans> known = plans_ ? std::move(plans_) : std::make_unique<Plans>();
  auto result = job(*known);
  plans_ = std::move(known);
  return result;
}

bool ValueCodec::is_plain(const Component& component) {
  return with_plans([&](Plans& known) { return known.encoder.is_plain(*component.type); });
}

std::optional<ByteSpan> ValueCodec::encode(const Component& component, const void* value) {
  encoded_.clear();
  const bool fits = with_plans([&](Plans& known) { return known.encoder.encode(*component.type, value, 1, encoded_); });
  if (!fits) return std::nullopt;
  return encoded_;
}

std::optional<ByteSpan> ValueCodec::encode(const Component& component, const void* value, MapEntity map) {
  const std::optional<ByteSpan> encoded = encode(component, value);
  if (!encoded || !component.holds_entities) return encoded;
  const ByteSpan plain = *encoded;
  // By way of its bytes, since the value may be one that cannot be copied.
  expect(plain.size());
  ByteReader in(plain);
  if (const Result<OwnedValue> mapped = decode(component, in, value, map)) return encode(component, (*mapped)->get());
  // A Codec or the budget has refused it, which is for the receiver to find too.
  return with_plans([&](Plans& known) {
    Budget unlimited;
    const std::uint32_t type = stored_type(known, component);
    Walker(known.schema, unlimited).for_each_entity(type, plain, [&](std::size_t offset) {
      const Entity entity = map(load_as<Entity>(&encoded_[offset]));
      std::memcpy(&encoded_[offset], &entity, sizeof(entity));
    });
    return plain;
  });
}

std::optional<ByteSpan> ValueCodec::if_within_budget(const Component& component, std::optional<ByteSpan> encoded) {
  if (!encoded || component.trivial) return encoded;
  expect(encoded->size());
  ByteReader in(*encoded);
  static_cast<void>(decode(component, in, nullptr, [](Entity entity) { return entity; }));
  return exhausted() ? std::nullopt : encoded;
}

void ValueCodec::expect(std::size_t input_size) { budget_ = Budget((std::uint64_t{16} << 20) + (32 * input_size)); }

std::uint32_t ValueCodec::stored_type(Plans& known, const Component& component) {
  const std::size_t before = known.schema.types.size();
  const std::uint32_t number = known.builder.add(*component.type);
  if (!known.decoder || known.schema.types.size() != before) {
    *known.schema.check();
    // With equal types the only loss is of map entries whose keys are entities that both map to null.
    known.decoder.emplace(known.schema, budget_,
                          DecodeRules{.allow_loss = [](const std::string& /*path*/) { return true; },
                                      .map_entity = [this](Entity entity) { return (*map_)(entity); }});
  }
  return number;
}

Result<ByteSpan> ValueCodec::check(const Component& component, ByteReader& in) {
  if (Result<void> current = check_is_current(component); !current) return current.error();
  const ByteSpan start = in.rest();
  // Set if any bytes of that length are a value.
  const auto plain_size = with_plans([&](Plans& known) {
    const std::uint32_t type = stored_type(known, component);
    auto refuses = known.may_refuse.find(&component);
    if (refuses == known.may_refuse.end()) {
      refuses = known.may_refuse.emplace(&component, may_refuse_values(*component.type)).first;
    }
    const bool plain = known.schema[type].raw && component.trivial && !refuses->second;
    return plain ? std::optional(known.schema[type].least_size) : std::nullopt;
  });
  if (plain_size) {
    in.take(*plain_size);
    if (in.failed()) return malformed("it ends inside a value of ", component.name);
  } else if (const auto value = decode(component, in, nullptr, [](Entity entity) { return entity; }); !value) {
    return value.error();
  }
  return in.since(start);
}

Result<OwnedValue> ValueCodec::decode(const Component& component, ByteReader& in, const void* existing, MapEntity map) {
  if (Result<void> current = check_is_current(component); !current) return current.error();
  OwnedValue value = make_target(component, existing);
  if (!value) {
    return Error(ErrorCode::incompatible, text(component.name, " cannot be received. Give it a default value"));
  }
  map_ = &map;
  const OnExit unmap([&] { map_ = nullptr; });
  const Result<void> read = with_plans([&](Plans& known) {
    const std::uint32_t type = stored_type(known, component);
    return known.decoder->decode(known.decoder->match(type, *component.type), component.name, in, value->get());
  });
  if (!read) return read.error();
  return value;
}

void ValueCodec::sample(const Component& component, const ValuePlan& plan, const Between& values, MapEntity map,
                        FunctionRef<void(void*)> take) {
  encoded_.assign(values.from.begin(), values.from.end());
  if (values.share != 0) plan.blend(encoded_, values.to, values.share);
  ByteReader in(encoded_);
  expect(std::max(encoded_.size(), net::max_server_payload));
  if (const Result<OwnedValue> value = decode(component, in, nullptr, map)) take((*value)->get());
}

}  // namespace quire::detail::replication

#include "rollback/input_codec.hpp"

namespace quire::detail::rolling {

namespace {

// What starts an input is one of these, or `given_code` plus the size of its bytes. It is doubled, and 1 more if a
// joining follows.
constexpr std::uint64_t repeated_code = 0;
constexpr std::uint64_t absent_code = 1;
constexpr std::uint64_t given_code = 2;

}  // namespace

Result<replication::OwnedValue> InputCodec::decode(const TickInput& input) {
  const Component& component = *type_.input.component();
  if (!input.present) {
    auto value = std::make_unique<TemporaryValue>(*component.type);
    construct_default(component, value->get());
    value->adopt();
    return value;
  }
  ByteReader in(as_byte_span(input.bytes));
  codec_.expect(input.bytes.size());
  Result<replication::OwnedValue> value = codec_.decode(component, in, nullptr, [](Entity same) { return same; });
  if (value && !in.at_end()) return malformed("bytes follow an input");
  return value;
}

TickInput InputCodec::encode(const void* input) {
  const replication::OwnedValue standard = input == nullptr ? *decode({}) : nullptr;
  const std::optional<ByteSpan> bytes = codec_.encode(*type_.input.component(), standard ? standard->get() : input);
  if (!bytes || bytes->size() > rollback::max_input_size) {
    fail(text("an input of ", type_.input.name(), " takes more than ", rollback::max_input_size,
              " bytes. Spread it over several ticks"));
  }
  TickInput encoded{true, std::string(as_chars(*bytes))};
  if (const auto value = decode(encoded); !value)
    fail(text("other peers would refuse an input: ", value.error().message()));
  return encoded;
}

// The local input goes through its bytes too, so that what they leave out is the same on every peer.
void InputCodec::show(World& world, std::span<const TickInput> inputs) {
  if (world.resource(type_.resource) == nullptr) world.set_resource(ComponentValue::default_of(type_.resource));
  void* resource = world.resource_mut(type_.resource);
  const TypeInfo& type = type_.input.type();
  unsigned present = 0;
  for (std::size_t player = 0; player < inputs.size(); ++player) {
    present |= (inputs[player].present ? 1U : 0U) << player;
    Result<replication::OwnedValue> value = decode(inputs[player]);
    if (!value) value = decode({});
    type.lifetime.move_assign(type, type_.input_of(resource, player), (*value)->get());
  }
  type_.set_players(resource, players_, present);
}

void InputCodec::write(Bytes& out, const TickInput& input, const TickInput* previous) {
  const std::uint64_t start = previous != nullptr && input.plays_as(*previous) ? repeated_code
                              : input.present                                  ? given_code + input.bytes.size()
                                                                               : absent_code;
  put_varint(out, (2 * start) + (input.joining ? 1 : 0));
  if (start >= given_code) put_bytes(out, as_byte_span(input.bytes));
  if (!input.joining) return;
  const Joining& joining = *input.joining;
  for (const std::uint64_t number :
       {std::uint64_t{joining.player}, joining.life, joining.vacated, joining.absent_until})
    put_varint(out, number);
}

Result<TickInput> InputCodec::read(ByteReader& in, const TickInput* previous) {
  const std::uint64_t code = in.varint((2 * (given_code + rollback::max_input_size)) + 1);
  const std::uint64_t start = code / 2;
  TickInput input{start >= given_code};
  if (start == repeated_code && previous != nullptr) input = {previous->present, previous->bytes};
  if (start >= given_code) input.bytes = as_chars(in.take(start - given_code));
  if (code % 2 != 0) {
    input.joining = Joining{static_cast<std::size_t>(in.varint(players_ - 1)), in.varint(highest_tick),
                            in.varint(highest_tick), in.varint(highest_tick)};
  }
  if (in.failed() || (start == repeated_code && previous == nullptr))
    return malformed("an input is cut short or out of range");
  if (const auto value = start >= given_code ? decode(input) : replication::OwnedValue(); !value) return value.error();
  return input;
}

}  // namespace quire::detail::rolling

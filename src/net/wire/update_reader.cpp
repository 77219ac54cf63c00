#include "core/base/support.hpp"
#include "net/wire/patch.hpp"
#include "net/wire/update.hpp"

namespace quire::detail::replication {

UpdatesStart UpdateReader::begin(ByteSpan body, TickStamp stamp, bool dependent,
                                 std::span<const ValuePlan* const> plans) {
  start_body(stamp.tick, dependent);
  in_ = BitReader(body);
  plans_ = plans;
  met_unknown_kind_ = false;
  if (tick_ == 0) in_.fail();
  UpdatesStart start{tick_ - in_.number(std::min(tick_, oldest_base))};
  if (!in_.flag()) return start;
  start.settled.tick = tick_ - in_.number(tick_);
  start.settled.input = stamp.input - std::min(in_.number(UINT64_MAX / 2), stamp.input);
  return start;
}

bool UpdateReader::next(Update& update) {
  if (in_.at_end()) return false;
  std::uint64_t index = next_index_;
  if (!in_.flag()) {
    const std::uint64_t gap = in_.rice(gaps_.order());
    gaps_.learn(gap);
    index += std::min<std::uint64_t>(gap, UINT32_MAX);
    std::uint64_t same = in_.take(2);
    if (gap == 0 && same == 3) {
      index = in_.number(Entity::max_index);
      same = in_.take(2);
    }
    if ((same & 1) == 0) read_ticks(update);
    if ((same & 2) == 0) read_shape();
  }
  if (index > Entity::max_index || shape_.empty()) in_.fail();
  if (in_.failed()) return false;
  update.index = static_cast<std::uint32_t>(index);
  next_index_ = update.index + 1;
  update.base = base_;
  update.earlier = earlier_;
  update.needs = needs_;
  update.values.clear();
  for (const auto& [kind, way, mask] : shape_) update.values.push_back({kind, way, mask, plans_[kind]});
  return true;
}

void UpdateReader::read_ticks(Update& update) {
  const std::uint64_t age = in_.rice(ages_.order());
  ages_.learn(age);
  const bool has_trend = in_.flag();
  const std::uint64_t span = has_trend ? in_.rice(ages_.order()) : 0;
  const std::uint64_t waited = dependent_ ? in_.number(tick_) : 0;
  if (age >= tick_ || (has_trend && (age >= oldest_base || span >= oldest_base || age + span + 2 >= tick_))) in_.fail();
  if (in_.failed()) return;
  update.base = tick_ - 1 - age;
  update.earlier = has_trend ? update.base - 1 - span : 0;
  update.needs = waited != 0 ? tick_ - waited : 0;
  set_ticks(update);
}

void UpdateReader::read_shape() {
  shape_.clear();
  std::uint64_t kind = 0;
  for (std::uint64_t left = in_.number(UINT32_MAX) + 1; left != 0 && !in_.failed(); --left, ++kind) {
    kind += std::min<std::uint64_t>(in_.rice(2), UINT32_MAX);
    if (kind >= plans_.size()) {
      met_unknown_kind_ = !in_.failed();
      return in_.fail();
    }
    UpdatedValue value{
        .kind = static_cast<std::uint32_t>(kind), .way = UpdatedValue::Way::difference, .plan = plans_[kind]};
    if (!in_.flag()) {
      value.way = in_.flag() ? UpdatedValue::Way::removed : UpdatedValue::Way::whole;
    } else if (value.plan == nullptr) {
      return in_.fail();
    } else {
      std::uint32_t& mask = model_of(value).mask;
      const auto width = static_cast<unsigned>(std::min(value.plan->parts().size(), mask_parts));
      value.mask = mask = in_.flag() ? mask : static_cast<std::uint32_t>(in_.take(width));
    }
    shape_.push_back({value.kind, value.way, value.mask});
  }
}

void UpdateReader::read(const UpdatedValue& value, Bytes* out) {
  if (value.way == UpdatedValue::Way::difference) return read_difference(value, out);
  const std::uint64_t size = value.way == UpdatedValue::Way::whole ? in_.number(UINT32_MAX) : 0;
  const ByteSpan bytes = size != 0 ? in_.bytes(size) : ByteSpan();
  if (out != nullptr) put_bytes(*out, bytes);
}

void UpdateReader::read_difference(const UpdatedValue& value, Bytes* out) {
  const ValuePlan& plan = *value.plan;
  const ValuePlan::Starts base = out != nullptr ? plan.split(value.base, starts_[1]) : ValuePlan::Starts();
  const ValuePlan::Starts earlier = value.earlier ? plan.split(*value.earlier, starts_[2]) : ValuePlan::Starts();
  const std::uint32_t first_code = model_of(value).first_code;
  unsigned surprise = 0;
  std::uint64_t mask = value.mask;
  for (std::size_t i = 0; i < plan.parts().size(); ++i, mask >>= 1) {
    if (i != 0 && i % mask_parts == 0 && in_.flag())
      mask = in_.take(static_cast<unsigned>(std::min(plan.parts().size() - i, mask_parts)));
    const ValuePart& part = plan.parts()[i];
    const ByteSpan old = out != nullptr ? value.base.subspan(base[i], base[i + 1] - base[i]) : ByteSpan();
    if ((mask & 1) != 0 && part.form == ValuePart::Form::bytes) {
      read_patch(in_, old, out);
      continue;
    }
    if (out != nullptr) put_bytes(*out, old);
    if ((mask & 1) == 0) continue;
    std::byte* now = out != nullptr ? out->data() + (out->size() - old.size()) : nullptr;
    const std::byte* before = value.earlier ? value.earlier->data() + earlier[i] : nullptr;
    RiceOrder* code = &codes_[first_code + part.code];
    if (part.form == ValuePart::Form::quaternion) {
      read_rotation(part, code, now, old.data(), before);
      continue;
    }
    const std::uint64_t error = in_.rice(order_after(*code, surprise, part));
    surprise = surprise_of(error, *code);
    code->learn(error);
    if (now != nullptr) store_steps(part, now, guess_number(part, old.data(), before) + unzigzag(error));
  }
}

void UpdateReader::read_rotation(const ValuePart& part, RiceOrder* codes, std::byte* now, const std::byte* base,
                                 const std::byte* earlier) {
  const bool as_guessed = in_.flag();
  if (!as_guessed && !in_.flag()) {
    const ValuePart number{.form = ValuePart::Form::real, .width = part.width};
    for (std::size_t at = 0; at < 4U * part.width; at += part.width) {
      std::uint64_t error = 0;
      if (in_.flag()) codes->learn(error = in_.rice(codes->order()));
      if (now == nullptr) continue;
      store_steps(number, now + at,
                  guess_number(number, base + at, earlier != nullptr ? earlier + at : nullptr) + unzigzag(error));
    }
    return;
  }
  if (part.exponent == ValuePart::exact) return in_.fail();
  const FixedQuaternion guess = now != nullptr ? guess_rotation(part, base, earlier) : FixedQuaternion{};
  PackedRotation packed;
  packed.largest = as_guessed ? largest_of(guess) : static_cast<std::uint32_t>(in_.take(2));
  packed.negative = as_guessed ? guess[packed.largest] < 0 : in_.flag();
  packed.others = steps_beside(part, guess, packed.largest);
  for (std::size_t i = 0; i < 3; ++i) {
    const std::uint64_t error = in_.rice(codes[i].order());
    codes[i].learn(error);
    packed.others[i] = static_cast<std::int64_t>(static_cast<std::uint64_t>(packed.others[i]) + unzigzag(error));
  }
  if (now != nullptr) unpack_rotation(part, packed, now);
}

}  // namespace quire::detail::replication

#include "core/base/support.hpp"
#include "net/wire/patch.hpp"
#include "net/wire/update.hpp"

namespace quire::detail::replication {

namespace {

ByteSpan part_of(ByteSpan value, ValuePlan::Starts starts, std::size_t part) noexcept {
  return value.subspan(starts[part], starts[part + 1] - starts[part]);
}

std::uint32_t changed_parts(const UpdatedValue& value, ValuePlan::Starts now, ValuePlan::Starts base,
                            std::size_t first) noexcept {
  std::uint32_t mask = 0;
  for (std::size_t i = first; i < std::min(first + mask_parts, now.size() - 1); ++i)
    mask |= (same_bytes(part_of(value.bytes, now, i), part_of(value.base, base, i)) ? 0U : 1U) << (i - first);
  return mask;
}

unsigned mask_width(const ValuePlan& plan, std::size_t first) noexcept {
  return static_cast<unsigned>(std::min(plan.parts().size() - first, mask_parts));
}

}  // namespace

void UpdateWriter::begin(const Header& header, const UpdatesStart& start) {
  start_body(header.tick, header.dependent);
  out_.rewind(0);
  out_.put_number(tick_ - start.floor);
  out_.put_flag(start.settled.tick != 0);
  if (start.settled.tick == 0) return;
  out_.put_number(tick_ - start.settled.tick);
  out_.put_number(header.input - start.settled.input);
}

void UpdateWriter::choose_mask(UpdatedValue& value) {
  const ValuePlan& plan = *value.plan;
  value.mask = changed_parts(value, plan.split(value.bytes, starts_[0]), plan.split(value.base, starts_[1]), 0);
  KindModel& model = model_of(value);
  if (value.mask == model.mask || (value.mask & ~model.mask) != 0) {
    model.spare_uses = 0;
    return;
  }
  // A number that happens to stand still costs less than a new mask, and another for the update after it.
  constexpr unsigned most_bits = 4;
  constexpr std::uint32_t most_uses = 4;
  unsigned bits = 0;
  for (std::uint32_t spare = model.mask & ~value.mask; spare != 0; spare &= spare - 1) {
    const ValuePart& part = plan.parts()[lowest_bit(spare)];
    bits += part.is_number() ? codes_[model.first_code + part.code].order() + 1 : most_bits + 1;
  }
  if (bits <= most_bits && ++model.spare_uses <= most_uses) value.mask = model.mask;
}

void UpdateWriter::add(Update& update) {
  bool same_shape = update.values.size() == shape_.size();
  for (std::size_t i = 0; i < update.values.size(); ++i) {
    UpdatedValue& value = update.values[i];
    if (value.way == UpdatedValue::Way::difference) choose_mask(value);
    same_shape =
        same_shape && shape_[i].kind == value.kind && shape_[i].way == value.way && shape_[i].mask == value.mask;
  }
  const bool same_ticks = update.base == base_ && update.earlier == earlier_ && update.needs == needs_;
  const bool follows = same_shape && same_ticks && update.index == next_index_;
  out_.put_flag(follows);
  if (!follows) put_head(update, same_ticks, same_shape);
  next_index_ = update.index + 1;
  for (const UpdatedValue& value : update.values) {
    if (value.way == UpdatedValue::Way::difference) {
      put_difference(value);
    } else if (value.way == UpdatedValue::Way::whole) {
      out_.put_number(value.bytes.size());
      if (!value.bytes.empty()) out_.put_bytes(value.bytes);
    }
  }
}

void UpdateWriter::put_head(const Update& update, bool same_ticks, bool same_shape) {
  const bool goes_back = update.index < next_index_;
  const std::uint64_t gap = goes_back ? 0 : std::uint64_t{update.index} - next_index_;
  out_.put_rice(gap, gaps_.order());
  gaps_.learn(gap);
  // No gap, with the same ticks and shape, would need no head. So that says that the index starts afresh.
  if (goes_back) {
    out_.put(3, 2);
    out_.put_number(update.index);
  }
  out_.put((same_ticks ? 1U : 0U) | (same_shape ? 2U : 0U), 2);
  if (!same_ticks) {
    const std::uint64_t age = tick_ - 1 - update.base;
    out_.put_rice(age, ages_.order());
    ages_.learn(age);
    out_.put_flag(update.earlier != 0);
    if (update.earlier != 0) out_.put_rice(update.base - 1 - update.earlier, ages_.order());
    if (dependent_) out_.put_number(update.needs != 0 ? tick_ - update.needs : 0);
    set_ticks(update);
  }
  if (same_shape) return;
  shape_.clear();
  out_.put_number(update.values.size() - 1);
  std::uint32_t lowest = 0;
  for (const UpdatedValue& value : update.values) {
    shape_.push_back({value.kind, value.way, value.mask});
    out_.put_rice(value.kind - std::exchange(lowest, value.kind + 1), 2);
    out_.put_flag(value.way == UpdatedValue::Way::difference);
    if (value.way != UpdatedValue::Way::difference) {
      out_.put_flag(value.way == UpdatedValue::Way::removed);
      continue;
    }
    const bool same_mask = std::exchange(model_of(value).mask, value.mask) == value.mask;
    out_.put_flag(same_mask);
    if (!same_mask) out_.put(value.mask, mask_width(*value.plan, 0));
  }
}

void UpdateWriter::put_difference(const UpdatedValue& value) {
  const ValuePlan& plan = *value.plan;
  const ValuePlan::Starts now = plan.split(value.bytes, starts_[0]);
  const ValuePlan::Starts base = plan.split(value.base, starts_[1]);
  const ValuePlan::Starts earlier = value.earlier ? plan.split(*value.earlier, starts_[2]) : ValuePlan::Starts();
  const std::uint32_t first_code = model_of(value).first_code;
  unsigned surprise = 0;
  for (std::size_t first = 0; first < plan.parts().size(); first += mask_parts) {
    std::uint32_t mask = value.mask;
    if (first != 0) {
      mask = changed_parts(value, now, base, first);
      out_.put_flag(mask != 0);
      if (mask != 0) out_.put(mask, mask_width(plan, first));
    }
    for (; mask != 0; mask &= mask - 1) {
      const std::size_t i = first + lowest_bit(mask);
      const ValuePart& part = plan.parts()[i];
      RiceOrder* code = &codes_[first_code + part.code];
      const std::byte* before = value.earlier ? value.earlier->data() + earlier[i] : nullptr;
      if (part.is_number()) {
        const std::uint64_t error =
            zigzag(count_steps(part, &value.bytes[now[i]]) - guess_number(part, &value.base[base[i]], before));
        out_.put_rice(error, order_after(*code, surprise, part));
        surprise = surprise_of(error, *code);
        code->learn(error);
      } else if (part.form == ValuePart::Form::quaternion) {
        put_rotation(part, code, &value.bytes[now[i]], &value.base[base[i]], before);
      } else {
        write_patch(out_, part_of(value.base, base, i), part_of(value.bytes, now, i));
      }
    }
  }
}

void UpdateWriter::put_rotation(const ValuePart& part, RiceOrder* codes, const std::byte* now, const std::byte* base,
                                const std::byte* earlier) {
  const std::optional<PackedRotation> packed =
      part.exponent != ValuePart::exact ? pack_rotation(part, now) : std::nullopt;
  if (!packed) {
    out_.put(0, 2);
    const ValuePart number{.form = ValuePart::Form::real, .width = part.width};
    for (std::size_t at = 0; at < 4U * part.width; at += part.width) {
      const std::uint64_t error = zigzag(count_steps(number, now + at) -
                                         guess_number(number, base + at, earlier != nullptr ? earlier + at : nullptr));
      out_.put_flag(error != 0);
      if (error == 0) continue;
      out_.put_rice(error, codes->order());
      codes->learn(error);
    }
    return;
  }
  const FixedQuaternion guess = guess_rotation(part, base, earlier);
  const bool as_guessed = largest_of(guess) == packed->largest && (guess[packed->largest] < 0) == packed->negative;
  as_guessed ? out_.put(1, 1) : out_.put(2 | (packed->largest << 2) | (packed->negative ? 16U : 0U), 5);
  const std::array<std::int64_t, 3> guessed = steps_beside(part, guess, packed->largest);
  for (std::size_t i = 0; i < 3; ++i) {
    const std::uint64_t error = zigzag(static_cast<std::uint64_t>(packed->others[i] - guessed[i]));
    out_.put_rice(error, codes[i].order());
    codes[i].learn(error);
  }
}

}  // namespace quire::detail::replication

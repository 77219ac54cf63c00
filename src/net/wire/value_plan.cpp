#include "net/wire/value_plan.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/types/encoding/walker.hpp"
#include "net/wire/bits.hpp"
#include "net/wire/rounding.hpp"

namespace quire::detail::replication {

namespace {

using Form = ValuePart::Form;

constexpr std::size_t most_parts = 1024;

struct PartCount {
  std::size_t parts = 0;
  bool has_reals = false;
};

/// It stops counting above most_parts.
PartCount count_parts(const TypeInfo& type) {
  if (type.kind == TypeKind::custom || type.kind == TypeKind::duration) return count_parts(*type.element);
  if (type.kind == TypeKind::array) {
    const PartCount one = count_parts(*type.element);
    return {std::min(one.parts * std::min(type.length, most_parts + 1), most_parts + 1), one.has_reals};
  }
  if (type.kind != TypeKind::structure) return {1, type.kind == TypeKind::floating};
  PartCount all;
  for (const Field& field : type.fields) {
    const PartCount one = count_parts(*field.type);
    all = {std::min(all.parts + one.parts, most_parts + 1), all.has_reals || one.has_reals};
  }
  return all;
}

std::int16_t exponent_for(Form form, double step) {
  if (step == 0) return ValuePart::exact;
  // Half a step in each of three numbers turns a rotation by at most 3.5 times that step.
  const int exponent = std::ilogb(form == Form::quaternion ? step / 7.5 : step);
  const auto [finest, coarsest] = exponents_of(form);
  return exponent < finest ? ValuePart::exact : static_cast<std::int16_t>(std::min(exponent, coarsest));
}

Quaternion turned_towards(const Quaternion& from, const Quaternion& to, double share) {
  double cosine = 0;
  for (std::size_t i = 0; i < 4; ++i) cosine += from[i] * to[i];
  const double arc = std::acos(std::min(std::abs(cosine), 1.0));
  const auto weight = [&](double part) { return arc > 1e-4 ? std::sin(part * arc) / std::sin(arc) : part; };
  const double of_from = weight(1 - share);
  const double of_to = std::copysign(weight(share), cosine);
  Quaternion turned{};
  for (std::size_t i = 0; i < 4; ++i) turned[i] = (from[i] * of_from) + (to[i] * of_to);
  return std::isfinite(cosine) ? turned : from;
}

}  // namespace

ValuePlan::ValuePlan(const TypeInfo& type) {
  SchemaBuilder types(schema_);
  add(type, "", types);
  *schema_.check();
  std::uint64_t end = 0;
  starts_.push_back(0);
  for (const ValuePart& part : parts_) {
    end += schema_[part.type].least_size;
    starts_.push_back(static_cast<std::uint32_t>(end));
    if (part.form == Form::bytes && !schema_[part.type].raw) end = UINT32_MAX;
  }
  if (end >= UINT32_MAX) starts_.clear();
}

void ValuePlan::add_part(ValuePart part, const std::string& path) {
  part.code = std::exchange(codes_, codes_ + (part.form == Form::quaternion ? 3 : 1));
  parts_.push_back(part);
  paths_.push_back(path);
}

void ValuePlan::add(const TypeInfo& type, const std::string& path, SchemaBuilder& types) {
  const auto whole = [&](Form form, std::size_t width) {
    add_part({.form = form,
              .width = static_cast<std::uint8_t>(width),
              .is_signed = type.kind == TypeKind::signed_integer,
              .type = types.add(type)},
             path);
  };
  if (type.kind == TypeKind::custom || type.kind == TypeKind::duration) return add(*type.element, path, types);
  if (type.kind == TypeKind::floating) return whole(Form::real, type.size);
  if (type.kind <= TypeKind::entity) {
    const bool counts = type.kind != TypeKind::boolean && type.kind != TypeKind::entity && type.enum_members().empty();
    return whole(counts ? Form::integer : Form::symbol, type.size);
  }
  if (type.kind == TypeKind::structure) {
    for (const Field& field : type.fields) add(*field.type, text(path, field.name, "."), types);
    return;
  }
  if (type.quaternion && type.element->kind == TypeKind::floating) return whole(Form::quaternion, type.element->size);
  // Few of a long array's whole numbers change at once, which a patch of its bytes says in less.
  constexpr std::size_t short_array = 16;
  const PartCount count = count_parts(type);
  if (type.kind != TypeKind::array || parts_.size() + count.parts > most_parts ||
      (!count.has_reals && count.parts > short_array)) {
    return whole(Form::bytes, 0);
  }
  for (std::size_t i = 0; i < type.length && count.parts != 0; ++i) add(*type.element, path, types);
}

Result<void> ValuePlan::for_each_under(std::string_view field, FunctionRef<void(ValuePart&)> visit) {
  const std::string prefix = field.empty() ? "" : text(field, ".");
  bool found = field.empty();
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    if (!paths_[i].starts_with(prefix)) continue;
    found = true;
    if (parts_[i].takes_precision()) visit(parts_[i]);
  }
  if (found) return {};
  return Error(ErrorCode::not_found, text("it has no field \"", field, "\" outside its containers"));
}

Result<void> ValuePlan::set_precision(const FieldPrecision& precision) {
  if (!std::isfinite(precision.step) || precision.step < 0)
    return Error(ErrorCode::invalid_argument, text("a step of ", precision.step, " is not a finite number from 0 up"));
  return for_each_under(precision.field, [&](ValuePart& part) {
    part.exponent = exponent_for(part.form, precision.step);
    is_exact_ = is_exact_ && part.exponent == ValuePart::exact;
  });
}

Result<void> ValuePlan::set_angle(std::string_view field) {
  return for_each_under(field, [](ValuePart& part) { part.is_angle = true; });
}

void ValuePlan::write_precision(Bytes& out) const {
  put_varint(out, is_exact_ ? 0 : 1);
  for (const ValuePart& part : is_exact_ ? std::span<const ValuePart>() : parts()) {
    if (!part.takes_precision()) continue;
    put_varint(out, part.exponent == ValuePart::exact ? 0 : zigzag(static_cast<std::uint64_t>(part.exponent)) + 1);
  }
}

bool ValuePlan::read_precision(ByteReader& in) {
  is_exact_ = !in.flag();
  for (ValuePart& part : parts_) {
    const std::uint64_t code = part.takes_precision() && !is_exact_ ? in.varint(UINT8_MAX) : 0;
    part.exponent = code == 0 ? ValuePart::exact : static_cast<std::int16_t>(unzigzag(code - 1));
    const auto [finest, coarsest] = exponents_of(part.form);
    if (code != 0 && (part.exponent < finest || part.exponent > coarsest)) return false;
  }
  return !in.failed();
}

ValuePlan::Starts ValuePlan::walk(ByteSpan value, std::vector<std::uint32_t>& starts) const {
  Budget unlimited;
  Walker walker(schema_, unlimited);
  ByteReader in(value);
  starts.assign(1, 0);
  for (const ValuePart& part : parts_) {
    part.form == Form::bytes ? walker.next(part.type, in) : in.take(schema_[part.type].least_size);
    starts.push_back(static_cast<std::uint32_t>(value.size() - in.rest().size()));
  }
  return in.failed() ? Starts() : starts;
}

bool ValuePlan::can_split(ByteSpan value) const {
  std::vector<std::uint32_t> scratch;
  return !split(value, scratch).empty();
}

void ValuePlan::round(std::span<std::byte> value) const {
  std::vector<std::uint32_t> scratch;
  const Starts starts = split(value, scratch);
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    if (parts_[i].exponent == ValuePart::exact) continue;
    (parts_[i].form == Form::real ? round_real : round_rotation)(parts_[i], &value[starts[i]]);
  }
}

void ValuePlan::keep_exact(std::span<std::byte> written, ByteSpan existing, ByteSpan last) const {
  Bytes rounded(existing.begin(), existing.end());
  round(rounded);
  std::array<std::vector<std::uint32_t>, 3> scratch;
  const Starts written_starts = split(written, scratch[0]);
  const Starts starts = split(existing, scratch[1]);
  const Starts last_starts = last.empty() ? Starts() : split(last, scratch[2]);
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    if (parts_[i].exponent == ValuePart::exact) continue;
    const ByteSpan exact = existing.subspan(starts[i], starts[i + 1] - starts[i]);
    const std::span<std::byte> given = written.subspan(written_starts[i], exact.size());
    const bool was_its_own = !last.empty() && std::ranges::equal(exact, last.subspan(last_starts[i], exact.size()));
    if (!was_its_own && std::ranges::equal(given, ByteSpan(rounded).subspan(starts[i], exact.size())))
      std::ranges::copy(exact, given.begin());
  }
}

void ValuePlan::blend(std::span<std::byte> from, ByteSpan to, double share) const {
  std::vector<std::uint32_t> from_scratch;
  std::vector<std::uint32_t> to_scratch;
  const Starts from_starts = split(from, from_scratch);
  const Starts to_starts = split(to, to_scratch);
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    const ValuePart& part = parts_[i];
    if (!part.takes_precision()) continue;
    std::byte* start = &from[from_starts[i]];
    const std::byte* end = &to[to_starts[i]];
    if (std::equal(start, start + (from_starts[i + 1] - from_starts[i]), end)) continue;
    if (part.form == Form::quaternion) {
      store_quaternion(part, start, turned_towards(load_quaternion(part, start), load_quaternion(part, end), share));
      continue;
    }
    const double way = load_real(part, end) - load_real(part, start);
    if (!std::isfinite(way)) continue;
    store_real(part, start,
               load_real(part, start) + (share * (part.is_angle ? std::remainder(way, 2 * std::numbers::pi) : way)));
  }
}

}  // namespace quire::detail::replication

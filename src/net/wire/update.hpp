// The updates of one body, and what its writer and its reader both learn on the way through it.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "net/wire/bits.hpp"
#include "net/wire/packet.hpp"
#include "net/wire/rounding.hpp"

namespace quire::detail::replication {

/// No difference is from a value that is older than this many ticks.
inline constexpr Tick oldest_base = 64;
/// How many parts of a value one mask covers.
inline constexpr std::size_t mask_parts = 32;

/// When an update was sent, and the highest message that the server had read by then.
struct TickStamp {
  Tick tick = 0;
  std::uint64_t input = 0;
};

/// What a body of updates says before the first of them.
struct UpdatesStart {
  /// No later body refers to a tick before this one.
  Tick floor = 0;
  /// Every change up to this has arrived, or with a tick of 0 the body does not say.
  TickStamp settled{};
};

struct UpdatedValue {
  enum class Way : std::uint8_t { difference, whole, removed };

  std::uint32_t kind = 0;
  Way way = Way::whole;
  /// Which of the first parts of a difference are sent.
  std::uint32_t mask = 0;
  const ValuePlan* plan = nullptr;
  ByteSpan bytes{};
  /// For a difference, the value at Update::base, and at Update::earlier if it had one then.
  ByteSpan base{};
  std::optional<ByteSpan> earlier{};
};

/// All that has changed of one entity since a tick at which the client is known to have it.
struct Update {
  std::uint32_t index = 0;
  /// The last tick before any of these changes.
  Tick base = 0;
  /// Numbers are taken to go on as they went from this tick to `base`, or with 0 to stay.
  Tick earlier = 0;
  /// The tick of a reliable update or a spawn that must come first, or 0.
  Tick needs = 0;
  /// By rising kind.
  std::vector<UpdatedValue> values{};
};

/// Each update is coded as a change to the one before it in its body.
class UpdateModel {
 protected:
  struct KindModel {
    std::uint64_t body = 0;
    std::uint32_t mask = 0;
    std::uint32_t first_code = 0;
    /// For how many updates in a row the mask has had parts that did not change.
    std::uint32_t spare_uses = 0;
  };
  struct ValueShape {
    std::uint32_t kind;
    UpdatedValue::Way way;
    std::uint32_t mask;
  };

  void start_body(Tick tick, bool dependent) noexcept {
    ++body_;
    tick_ = tick;
    dependent_ = dependent;
    next_index_ = 0;
    base_ = earlier_ = needs_ = 0;
    trend_ = 0;
    shape_.clear();
    codes_.clear();
    gaps_ = ages_ = {};
  }
  void set_ticks(const Update& update) noexcept {
    base_ = update.base;
    earlier_ = update.earlier;
    needs_ = update.needs;
    trend_ = earlier_ != 0 ? static_cast<std::int64_t>(((tick_ - base_) << 16) / (base_ - earlier_)) : 0;
  }
  KindModel& model_of(const UpdatedValue& value) {
    if (value.kind >= kinds_.size()) kinds_.resize(value.kind + 1);
    KindModel& model = kinds_[value.kind];
    if (model.body == body_) return model;
    const auto first = static_cast<std::uint32_t>(codes_.size());
    codes_.resize(first + value.plan->codes());
    return model = {body_, 0, first};
  }

  /// `earlier` is null for a number that is taken to stay.
  [[nodiscard, gnu::always_inline]] std::uint64_t guess_number(const ValuePart& part, const std::byte* base,
                                                               const std::byte* earlier) const noexcept {
    const std::uint64_t last = count_steps(part, base);
    if (earlier == nullptr || part.form == ValuePart::Form::symbol) return last;
    const auto way = static_cast<std::int64_t>(last - count_steps(part, earlier));
    const unsigned width = width_of(zigzag(static_cast<std::uint64_t>(way)));
    if (width > 55) return last;
    return last + static_cast<std::uint64_t>(width > 39 ? (way >> 16) * trend_ : ((way * trend_) + 0x8000) >> 16);
  }
  [[nodiscard]] FixedQuaternion guess_rotation(const ValuePart& part, const std::byte* base,
                                               const std::byte* earlier) const noexcept;

  /// A unit that turns is off its line in each coordinate, so one wide number widens the code of the next.
  [[nodiscard]] static unsigned order_after(const RiceOrder& code, unsigned surprise, const ValuePart& part) noexcept {
    return std::min({code.order() + surprise, 8U * part.width, RiceOrder::widest});
  }
  [[nodiscard]] static unsigned surprise_of(std::uint64_t number, const RiceOrder& code) noexcept {
    return std::max(width_of(number >> code.order()), 2U) - 2;
  }

  Tick tick_ = 0;
  bool dependent_ = false;
  std::uint32_t next_index_ = 0;
  Tick base_ = 0;
  Tick earlier_ = 0;
  Tick needs_ = 0;
  std::vector<ValueShape> shape_;
  std::vector<RiceOrder> codes_;
  RiceOrder gaps_;
  RiceOrder ages_;
  /// For ValuePlan::split: of a value, its base, and the one before.
  std::array<std::vector<std::uint32_t>, 3> starts_;

 private:
  std::uint64_t body_ = 0;
  /// How far the present lies beyond the base, for each tick from the earlier value to the base, in 65,536ths.
  std::int64_t trend_ = 0;
  std::vector<KindModel> kinds_;
};

class UpdateWriter : UpdateModel {
 public:
  /// `header` has the tick, the input and whether the updates depend on reliable packets.
  void begin(const Header& header, const UpdatesStart& start);
  /// Sets the masks of the update's values.
  void add(Update& update);
  [[nodiscard]] std::size_t bits() const noexcept { return out_.bits(); }
  /// Ends the body after that many bits, which lie between two updates. Good until the next call.
  [[nodiscard]] ByteSpan finish(std::size_t bits) {
    out_.rewind(bits);
    return out_.finish();
  }
  void trim() noexcept { out_.release(); }

 private:
  void choose_mask(UpdatedValue& value);
  void put_head(const Update& update, bool same_ticks, bool same_shape);
  void put_difference(const UpdatedValue& value);
  void put_rotation(const ValuePart& part, RiceOrder* codes, const std::byte* now, const std::byte* base,
                    const std::byte* earlier);

  BitWriter out_;
};

/// What it reads does not depend on the values that a client has, so it can step over a difference with no base.
class UpdateReader : UpdateModel {
 public:
  /// `plans` go by kind, and are null for kinds that have no differences. They must outlive the reading.
  UpdatesStart begin(ByteSpan body, TickStamp stamp, bool dependent, std::span<const ValuePlan* const> plans);
  /// Reads the next update but for the bytes of its values. False at the end, and once the body has failed.
  [[nodiscard]] bool next(Update& update);
  /// Reads the update's next value, and appends it to `out` unless that is null. A difference needs its base set.
  void read(const UpdatedValue& value, Bytes* out);
  [[nodiscard]] bool failed() const noexcept { return in_.failed(); }
  /// It has failed on a kind that is beyond the plans.
  [[nodiscard]] bool met_unknown_kind() const noexcept { return met_unknown_kind_; }

 private:
  void read_ticks(Update& update);
  void read_shape();
  void read_difference(const UpdatedValue& value, Bytes* out);
  void read_rotation(const ValuePart& part, RiceOrder* codes, std::byte* now, const std::byte* base,
                     const std::byte* earlier);

  BitReader in_{{}};
  std::span<const ValuePlan* const> plans_;
  bool met_unknown_kind_ = false;
};

}  // namespace quire::detail::replication

#pragma once

#include <gtest/gtest.h>

#include <quire/quire.hpp>
#include <stdexcept>
#include <utility>

namespace support {

/// The exception that tests throw on purpose.
struct Boom : std::runtime_error {
  Boom() : std::runtime_error("boom") {}
};

/// What all tracked values share.
struct Census {
  static inline int live = 0;
  /// How many more constructions and copies succeed before one throws Boom. Negative for all of them.
  static inline int fuse = -1;

  static void burn() {
    if (fuse < 0) return;
    if (--fuse < 0) throw Boom();
  }
};

/// A value that is counted, throws on demand, and points at itself, so that it notices being moved as bytes, moved
/// onto itself or destroyed twice. Each `Id` gives a different type.
template <int Id>
class TrackedValue {
 public:
  static constexpr int moved_from = -1;

  TrackedValue() : TrackedValue(0) {}
  explicit TrackedValue(int initial) : value(initial) {
    Census::burn();
    ++Census::live;
  }
  TrackedValue(const TrackedValue& other) : TrackedValue(other.value) { other.check(); }
  TrackedValue(TrackedValue&& other) noexcept : value(std::exchange(other.value, moved_from)) {
    other.check();
    ++Census::live;
  }
  TrackedValue& operator=(const TrackedValue& other) {
    if (this != &other) *this = TrackedValue(other);
    return *this;
  }
  TrackedValue& operator=(TrackedValue&& other) noexcept {
    check();
    other.check();
    if (this == &other) ADD_FAILURE() << "a value was moved onto itself";
    value = std::exchange(other.value, moved_from);
    return *this;
  }
  ~TrackedValue() {
    check();
    self_ = nullptr;
    --Census::live;
  }

  [[nodiscard]] bool intact() const { return self_ == this; }

  int value;

 private:
  QUIRE_FRIEND(TrackedValue);

  void check() const {
    if (!intact()) ADD_FAILURE() << "a value was moved as bytes, or used outside its lifetime";
  }

  const TrackedValue* self_ = this;
};

}  // namespace support

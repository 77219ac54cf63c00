#pragma once

#include <utility>

#include "quire/core/error.hpp"

namespace quire::cluster {

/// A Result that is the same on every rank. It may be dropped: an error that nobody has looked at goes to stderr.
class Outcome : public Result<void> {
 public:
  Outcome() = default;
  Outcome(Result<void> result) : Result(std::move(result)), is_unseen_(!Result::operator bool()) {}
  Outcome(const Outcome& other) : Result(other), is_unseen_(std::exchange(other.is_unseen_, false)) {}
  Outcome& operator=(const Outcome& other) {
    if (this == &other) return *this;
    if (is_unseen_) print();
    Result::operator=(other);
    is_unseen_ = std::exchange(other.is_unseen_, false);
    return *this;
  }
  ~Outcome() {
    if (is_unseen_) print();
  }

  explicit operator bool() const noexcept { return seen().operator bool(); }
  void operator*() const { *seen(); }
  [[nodiscard]] const Error& error() const { return seen().error(); }

 private:
  const Result<void>& seen() const noexcept {
    is_unseen_ = false;
    return *this;
  }
  void print() const noexcept;

  mutable bool is_unseen_ = false;
};

}  // namespace quire::cluster

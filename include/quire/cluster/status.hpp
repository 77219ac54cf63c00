#pragma once

#include <utility>

#include "quire/core/error.hpp"

namespace quire::cluster {

/// A Result that is the same on every rank. It may be dropped: an error that nobody has looked at goes to stderr.
class Status : public Result<void> {
 public:
  Status() = default;
  Status(Result<void> result) : Result(std::move(result)), is_unseen_(!Result::operator bool()) {}
  Status(const Status& other) : Result(other), is_unseen_(std::exchange(other.is_unseen_, false)) {}
  Status& operator=(const Status& other) {
    if (this == &other) return *this;
    if (is_unseen_) print();
    Result::operator=(other);
    is_unseen_ = std::exchange(other.is_unseen_, false);
    return *this;
  }
  ~Status() {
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

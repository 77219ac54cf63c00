#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace quire {

/// The kind of an Error. Later releases may add codes; the numbers of these never change.
enum class ErrorCode : std::uint8_t {
  invalid_argument = 1,  ///< The request makes no sense, whatever the world holds.
  already_exists = 2,    ///< The id, name or pool is taken.
  not_found = 3,         ///< An entity is dead, or a name is unknown.
  cycle = 4,             ///< A link or an ordering would lead back to itself.
  not_copyable = 5,      ///< A component cannot be copied.
  busy = 6,              ///< The call cannot be made inside a loop or a hook.
  corrupt = 7,           ///< Data breaks its own rules.
  limit_exceeded = 8,    ///< A documented limit was passed.
  io = 9,                ///< The operating system could not read or write a file.
  too_new = 10,          ///< The data was written by a later version of Quire or of a component.
  would_lose_data = 11,  ///< A value would be dropped or narrowed, and the caller has not allowed it.
  incompatible = 12,     ///< The data is sound, but this program's types cannot take it.
  forbidden = 13,        ///< A guest may not write this, or a system has not declared it.
  failed = 14,           ///< Guest code gave up, or the host's code threw an exception while a guest was calling it.
  no_device = 15,        ///< There is no graphics driver, or no device that can do the job.
  out_of_memory = 16,    ///< A graphics driver could not allocate. The call may be tried again.
  device_lost = 17,      ///< The graphics device stopped working, and what it held is gone.
};

/// Why an input was refused.
class Error {
 public:
  Error(ErrorCode code, std::string message) : code_(code), message_(std::move(message)) {}

  [[nodiscard]] ErrorCode code() const noexcept { return code_; }
  /// One line that says what is wrong and where.
  [[nodiscard]] const std::string& message() const noexcept { return message_; }

 private:
  ErrorCode code_;
  std::string message_;
};

using FailureHandler = void (*)(std::string_view message);

/// Sets the function that runs when a programmer's mistake is found, before the message is printed and the program
/// aborts. It is process-wide, and null removes it. Returns the previous handler.
FailureHandler set_failure_handler(FailureHandler handler) noexcept;

namespace detail {

[[noreturn]] void fail(std::string_view message);
[[noreturn]] void fail_on_unchecked(const Error& error);
[[noreturn]] void fail_on_missing_error();

}  // namespace detail

/// A value, or the Error that took its place. Reading the side that is absent is a failure.
template <class T>
class [[nodiscard]] Result {
 public:
  Result(T value) : value_(std::move(value)) {}
  Result(Error error) : error_(std::move(error)) {}

  explicit operator bool() const noexcept { return value_.has_value(); }

  T& operator*() & { return *checked(*this); }
  const T& operator*() const& { return *checked(*this); }
  T operator*() && { return std::move(*checked(*this)); }
  T* operator->() { return checked(*this); }
  const T* operator->() const { return checked(*this); }

  [[nodiscard]] const Error& error() const {
    if (!error_) detail::fail_on_missing_error();
    return *error_;
  }

 private:
  template <class Self>
  static auto* checked(Self& self) {
    if (!self.value_) detail::fail_on_unchecked(*self.error_);
    return &*self.value_;
  }

  std::optional<T> value_;
  std::optional<Error> error_;
};

template <>
class [[nodiscard]] Result<void> {
 public:
  Result() = default;
  Result(Error error) : error_(std::move(error)) {}

  explicit operator bool() const noexcept { return !error_.has_value(); }

  /// A failure that quotes the error, if there is one: `*world.validate();` insists on success.
  void operator*() const {
    if (error_) detail::fail_on_unchecked(*error_);
  }

  [[nodiscard]] const Error& error() const {
    if (!error_) detail::fail_on_missing_error();
    return *error_;
  }

 private:
  std::optional<Error> error_;
};

}  // namespace quire

// What the inspector answers with.
#pragma once

#include <concepts>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "quire/core/entity.hpp"
#include "quire/core/error.hpp"

namespace quire::detail::inspection {

/// The text of one JSON value. Bytes of a string that are not UTF-8 become U+FFFD.
class Json {
 public:
  using Member = std::pair<std::string_view, Json>;

  Json() = default;
  Json(bool truth) : text_(truth ? "true" : "false") {}
  template <std::integral Number>
  Json(Number number) : text_(std::to_string(number)) {}
  Json(double number);
  Json(std::string_view chars);
  Json(const std::string& chars) : Json(std::string_view(chars)) {}
  Json(const char* chars) : Json(std::string_view(chars)) {}
  /// "7v2", or null.
  Json(Entity entity);
  Json(const std::vector<Json>& items);

  [[nodiscard]] static Json object(std::initializer_list<Member> members);

  [[nodiscard]] const std::string& text() const noexcept { return text_; }

 private:
  std::string text_ = "null";
};

using JsonArray = std::vector<Json>;

struct Reply {
  int status = 200;
  std::string body{};
  std::string_view type = "application/json";
};

[[nodiscard]] Reply refusal(int status, std::string_view message);
[[nodiscard]] Reply reply_of(const Result<Json>& result);

/// At most about `size` bytes of it, and an ellipsis if there was more.
[[nodiscard]] std::string shortened(std::string_view chars, std::size_t size);

/// For ASCII, whatever the locale.
constexpr char lower_case(char letter) noexcept {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

}  // namespace quire::detail::inspection

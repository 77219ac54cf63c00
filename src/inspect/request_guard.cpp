#include "inspect/request_guard.hpp"

#include <algorithm>
#include <charconv>
#include <random>

#include "core/base/support.hpp"
#include "inspect/http_server.hpp"
#include "inspect/page_files.hpp"

namespace quire::detail::inspection {
namespace {

constexpr std::size_t token_digits = 32;
constexpr std::size_t max_call_name = 32;

std::string_view header(const RequestHead& head, std::string_view name) {
  const auto found = head.headers.find(name);
  return found != head.headers.end() ? std::string_view(found->second) : std::string_view();
}

Reply page_file(std::string_view name) {
  const std::string_view bytes = find_page_file(name.empty() ? "index.html" : name);
  if (bytes.empty()) return refusal(404, "the inspector has no such page");
  if (name.ends_with(".js")) return {200, std::string(bytes), "text/javascript; charset=utf-8"};
  if (name.ends_with(".css")) return {200, std::string(bytes), "text/css; charset=utf-8"};
  return {200, std::string(bytes), name.ends_with(".svg") ? "image/svg+xml" : "text/html; charset=utf-8"};
}

std::optional<Reply> check_call(const RequestHead& head, std::string_view name) {
  const auto is_letter = [](char letter) { return letter >= 'a' && letter <= 'z'; };
  if (name.empty() || name.size() > max_call_name || !std::ranges::all_of(name, is_letter)) {
    return refusal(404, "the inspector has no such call");
  }
  if (head.method != "POST") return refusal(405, "a call must be a POST");
  // No other site can send this type without asking first, and nothing here says yes.
  const std::string_view type = header(head, "content-type");
  if (type.substr(0, type.find(';')) != "application/json" || head.headers.contains("content-encoding")) {
    return refusal(415, "the body must be application/json, and not compressed");
  }
  const std::string_view length = header(head, "content-length");
  std::uint64_t size = 0;
  const auto [end, error] = std::from_chars(length.data(), length.data() + length.size(), size);
  if (length.empty() || end != length.data() + length.size() || head.headers.contains("transfer-encoding")) {
    return refusal(411, "the body needs one Content-Length");
  }
  if (error != std::errc{} || size > max_body_size) {
    return refusal(413, text("the body is longer than the limit of ", max_body_size, " bytes"));
  }
  return std::nullopt;
}

}  // namespace

RequestGuard::RequestGuard(std::uint16_t port) : port_(port != 80 ? text(":", port) : ""), root_("/") {
  std::random_device random;
  for (std::size_t digit = 0; digit < token_digits; ++digit) root_ += hex_digits[random() % 16];
  root_ += '/';
}

std::string RequestGuard::url() const { return text("http://127.0.0.1", port_, root_); }

// The comparison takes as long whichever digits are wrong.
bool RequestGuard::has_token(std::string_view path) const noexcept {
  if (path.size() < root_.size()) return false;
  volatile int difference = 0;
  for (std::size_t at = 0; at < root_.size(); ++at) difference = difference | (path[at] ^ root_[at]);
  return difference == 0;
}

std::optional<Reply> RequestGuard::answer(const RequestHead& head) const {
  std::size_t size = head.path.size();
  for (const auto& [name, value] : head.headers) size += name.size() + value.size();
  if (size > max_head_size)
    return refusal(431, text("the headers are longer than the limit of ", max_head_size, " bytes"));
  // A site may point its own name at 127.0.0.1, but it cannot make a browser send these.
  const std::string_view host = header(head, "host");
  if (host != "127.0.0.1" + port_ && host != "localhost" + port_) {
    return refusal(403, text("the Host must be 127.0.0.1", port_, " or localhost", port_));
  }
  if (head.headers.contains("origin") && header(head, "origin") != text("http://", host)) {
    return refusal(403, "the Origin must be the inspector's own page");
  }
  if (!has_token(head.path)) {
    return refusal(403, "the token is missing or out of date. Open the whole address that the program printed");
  }
  const std::string_view name = head.path.substr(root_.size());
  if (name.starts_with("api/")) return check_call(head, name.substr(4));
  if (head.method != "GET" && head.method != "HEAD") return refusal(405, "a page must be asked for with GET");
  return page_file(name);
}

}  // namespace quire::detail::inspection

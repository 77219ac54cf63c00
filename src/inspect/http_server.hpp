#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "inspect/reply.hpp"
#include "quire/core/detail/function.hpp"

namespace quire::detail::inspection {

inline constexpr std::size_t max_head_size = 32 << 10;
inline constexpr std::size_t max_body_size = 256 << 10;

/// Serves the page on 127.0.0.1, and passes on the calls of those requests that have the token and pass every check.
class HttpServer {
 public:
  /// Runs on the server's threads, several at once.
  using Handler = Function<Reply(std::string_view call, std::string_view body)>;

  [[nodiscard]] static Result<std::unique_ptr<HttpServer>> start(std::uint16_t port, const Handler& handler);

  HttpServer() = default;
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  /// Waits for the handlers that are running.
  virtual ~HttpServer() = default;

  [[nodiscard]] virtual std::uint16_t port() const = 0;
  [[nodiscard]] virtual std::string url() const = 0;
};

}  // namespace quire::detail::inspection

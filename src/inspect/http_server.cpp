// The only file that knows cpp-httplib.
#include "inspect/http_server.hpp"

#include <httplib.h>

#include <atomic>
#include <ctime>
#include <functional>
#include <memory>
#include <thread>

#include "core/access/world_ref.hpp"
#include "core/base/support.hpp"
#include "inspect/request_guard.hpp"

namespace quire::detail::inspection {
namespace {

/// A browser opens six connections at most, and some of those ahead of need.
constexpr std::size_t connection_threads = 8;
constexpr int backlog = 64;
constexpr std::time_t patience_seconds = 2;

RequestHead head_of(const httplib::Request& request) {
  RequestHead head{request.method, request.path, {}};
  for (const auto& [name, value] : request.headers) {
    std::string lower = name;
    for (char& letter : lower) letter = lower_case(letter);
    const auto [entry, is_new] = head.headers.try_emplace(std::move(lower), value);
    if (!is_new) entry->second += "," + value;
  }
  return head;
}

// The library would compress a plain body, which on loopback costs more time than it saves.
void send(Reply reply, httplib::Response& response) {
  response.status = reply.status;
  if (reply.body.empty()) return;
  const auto body = std::make_shared<std::string>(std::move(reply.body));
  response.set_content_provider(
      body->size(), std::string(reply.type), [body](std::size_t start, std::size_t size, httplib::DataSink& sink) {
        return start <= body->size() && size <= body->size() - start && sink.write(body->data() + start, size);
      });
}

class LoopbackServer final : public HttpServer {
 public:
  explicit LoopbackServer(const HttpServer::Handler& handler) {
    server_.new_task_queue = [] { return new httplib::ThreadPool(connection_threads); };
    server_.set_tcp_nodelay(true);
    // One request for each connection, so that no thread waits on an idle one for long.
    server_.set_keep_alive_max_count(1).set_keep_alive_timeout(1).set_read_timeout(patience_seconds);
    server_.set_payload_max_length(max_body_size);
    // The default is SO_REUSEPORT, with which another program could share the port and be sent the token.
    server_.set_socket_options([this](auto socket) {
#ifndef _WIN32
      const int yes = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
#endif
      lengthen_backlog_ = [socket] { ::listen(socket, backlog); };
    });
    server_.set_default_headers({{"Content-Security-Policy",
                                  "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
                                  "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
                                  "require-trusted-types-for 'script'"},
                                 {"Cache-Control", "no-store"},
                                 {"Cross-Origin-Opener-Policy", "same-origin"},
                                 {"Cross-Origin-Resource-Policy", "same-origin"},
                                 {"Referrer-Policy", "same-origin"},
                                 {"X-Content-Type-Options", "nosniff"}});
    using HandlerResponse = httplib::Server::HandlerResponse;
    server_.set_pre_routing_handler([this](const httplib::Request& request, httplib::Response& response) {
      std::optional<Reply> reply = request.ranges.empty() ? guard_->answer(head_of(request)) : Reply{416, "", ""};
      if (!reply) return HandlerResponse::Unhandled;
      send(*std::move(reply), response);
      return HandlerResponse::Handled;
    });
    server_.Post(".*", [handler](const httplib::Request& request, httplib::Response& response) {
      send(handler(std::string_view(request.path).substr(request.path.rfind('/') + 1), request.body), response);
    });
  }

  ~LoopbackServer() override {
    if (!listener_.joinable()) return;
    server_.stop();
    listener_.join();
  }

  bool open(std::uint16_t port) {
    const int bound = port == 0                                 ? server_.bind_to_any_port("127.0.0.1")
                      : server_.bind_to_port("127.0.0.1", port) ? port
                                                                : -1;
    if (bound < 0) return false;
    lengthen_backlog_();
    port_ = static_cast<std::uint16_t>(bound);
    guard_.emplace(port_);
    listener_ = std::thread([this] {
#ifndef _WIN32
      // The connections' threads inherit this, so a browser that hangs up cannot end the program.
      sigset_t signals;
      sigemptyset(&signals);
      sigaddset(&signals, SIGPIPE);
      pthread_sigmask(SIG_BLOCK, &signals, nullptr);
#endif
      server_.listen_after_bind();
      ended_ = true;
    });
    // Until then, stop() would do nothing.
    while (!server_.is_running() && !ended_) std::this_thread::yield();
    return true;
  }

  [[nodiscard]] std::uint16_t port() const override { return port_; }
  [[nodiscard]] std::string url() const override { return guard_->url(); }

 private:
  httplib::Server server_;
  std::function<void()> lengthen_backlog_;
  std::uint16_t port_ = 0;
  std::optional<RequestGuard> guard_;
  std::thread listener_;
  std::atomic<bool> ended_{false};
};

}  // namespace

Result<std::unique_ptr<HttpServer>> HttpServer::start(std::uint16_t port, const Handler& handler) {
#ifndef _WIN32
  // cpp-httplib's constructor ignores SIGPIPE for the whole process, which is the program's choice to make.
  struct sigaction before{};
  sigaction(SIGPIPE, nullptr, &before);
  const OnExit put_back([&] { sigaction(SIGPIPE, &before, nullptr); });
#endif
  auto server = std::make_unique<LoopbackServer>(handler);
  if (!server->open(port)) {
    return Error(ErrorCode::io, text("cannot listen on port ", port, " of 127.0.0.1. Choose another, or 0 for any"));
  }
  return std::unique_ptr<HttpServer>(std::move(server));
}

}  // namespace quire::detail::inspection

#include "online/keys.hpp"

#include <SDL.h>

#include <filesystem>

#include "online/inputs.hpp"

namespace arena {

Login Login::from(const std::string& token) {
  const std::size_t space = token.rfind(' ');
  return {token.substr(0, space), space == std::string::npos ? "" : token.substr(space + 1)};
}

std::string default_keys_folder() {
  const std::unique_ptr<char, void (*)(void*)> folder(SDL_GetPrefPath("quire", "arena"), SDL_free);
  return folder ? folder.get() : "";
}

quire::Result<quire::net::Identity> server_identity(const Options& options) {
  return quire::net::Identity::load_or_create(std::filesystem::path(options.keys) / "server.key");
}

quire::net::EnetClientOptions route_to_server(const Options& options, const std::string& name) {
  const std::filesystem::path folder = options.keys;
  // The secret is the fingerprint of a key that is shown to no one: it is random, and its file is private.
  const auto log_in = [folder, name](const std::string& server) -> quire::Result<std::string> {
    const auto key = quire::net::Identity::load_or_create(folder / "secrets" / (server + ".key"));
    if (!key) return key.error();
    return name + " " + key->fingerprint();
  };
  // The server of a trial has a new port each time, which is not worth remembering.
  const bool remembers = !options.bot || options.fingerprint.empty();
  return {.address = options.join,
          .port = static_cast<std::uint16_t>(options.port),
          .timeout = patience,
          .simulated_loss = options.loss,
          .fingerprint = options.fingerprint,
          .known_servers = remembers ? folder / "known_servers" : "",
          .token_for = log_in,
          .simulated_latency = std::chrono::milliseconds(options.latency),
          .simulated_jitter = std::chrono::milliseconds(options.jitter)};
}

}  // namespace arena

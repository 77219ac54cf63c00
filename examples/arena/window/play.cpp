#include "window/play.hpp"

#include <chrono>
#include <cstdio>
#include <list>
#include <thread>

#include "inspector.hpp"
#include "interrupt.hpp"
#include "online/autopilot.hpp"
#include "online/keys.hpp"
#include "window/draw.hpp"
#include "window/show.hpp"
#include "window/window.hpp"

namespace arena {
namespace {

class Session {
 public:
  Session(Window& window, Host* host, const Options& options) : window_(window), host_(host), options_(options) {}

  quire::Result<void> join() {
    quire::Result<void> joined = player_.join(route_for(options_.name));
    while (joined && wingmen_.size() < options_.wingmen) {
      const std::string name = options_.name.substr(0, 9) + "-" + std::to_string(wingmen_.size() + 2);
      joined = wingmen_.emplace_back(autopilot).join(route_for(name));
    }
    return joined;
  }

  [[nodiscard]] Player& player() { return player_; }

  quire::Result<void> run_in_real_time() {
    using Clock = std::chrono::steady_clock;
    for (Clock::time_point last = Clock::now(); handle_events();) {
      // For a screen that does not hold the frames back.
      std::this_thread::sleep_until(last + std::chrono::milliseconds(4));
      const Clock::time_point now = Clock::now();
      const float seconds = std::chrono::duration<float>(now - std::exchange(last, now)).count();
      if (quire::Result<void> advanced = advance(seconds); !advanced) return advanced;
      draw();
      SDL_RenderPresent(window_.renderer());
    }
    return {};
  }

  quire::Result<void> run_frames() {
    for (std::uint64_t frames = 0; frames < options_.frames && handle_events();) {
      const bool flying = static_cast<bool>(player_.ship());
      // Another machine's server will not hurry.
      if (!flying || host_ == nullptr) std::this_thread::sleep_for(std::chrono::duration<float>(step));
      if (quire::Result<void> advanced = advance(step); !advanced) return advanced;
      frames += flying ? 1 : 0;
    }
    draw();
    return options_.screenshot.empty() ? quire::Result<void>() : window_.photograph(options_.screenshot);
  }

 private:
  [[nodiscard]] quire::net::EnetClientOptions route_for(const std::string& name) const {
    quire::net::EnetClientOptions route = route_to_server(options_, name);
    if (host_ == nullptr) return route;
    // The player's own server is reached over UDP, like any other.
    route.address = options_.own_address();
    route.port = host_->port();
    route.fingerprint = host_->fingerprint();
    route.known_servers.clear();
    return route;
  }

  quire::Result<void> advance(float seconds) {
    player_.frame(seconds);
    for (Player& wingman : wingmen_) wingman.frame(seconds);
    // The server sends once for each step, whatever the screen's rate, so that its ticks are evenly apart.
    for (owed_ = std::min(owed_ + seconds, 8 * step); host_ != nullptr && owed_ >= step; owed_ -= step)
      host_->game().tick();
    notice_seconds_ -= seconds;
    if (const auto& error = player_.link().error()) return *error;
    return {};
  }

  void draw() {
    // However the window is shaped, it shows no more than a client is told of.
    const vec2 pixels = window_.size();
    const float zoom = std::max(pixels.x / 1500, pixels.y / 950);
    const Camera camera{show_.focus(), pixels / (2 * zoom)};
    SDL_SetRenderDrawColor(window_.renderer(), 4, 5, 13, 255);
    SDL_RenderClear(window_.renderer());
    canvas_.look(camera.centre, pixels / 2.0F, zoom);
    draw_sky(canvas_, camera);
    draw_things(canvas_, player_.game(), player_.ship());
    sparks_.draw(canvas_);

    const float scale = std::min(pixels.x / 1200, pixels.y / 675);
    canvas_.look({}, {}, scale);
    draw_panel(canvas_, pixels / scale, player_, notice_seconds_ > 0 ? notice_ : "");
  }

  /// False when it is time to go.
  bool handle_events() {
    for (SDL_Event event; SDL_PollEvent(&event) != 0;) {
      const SDL_Keycode key = event.type == SDL_KEYDOWN && event.key.repeat == 0 ? event.key.keysym.sym : 0;
      if (event.type == SDL_QUIT || key == SDLK_ESCAPE) return false;
      if (host_ == nullptr) continue;
      const std::string file = options_.save.empty() ? "arena.quire" : options_.save;
      if (key == SDLK_F5) tell("saved", host_->save(file));
      if (key == SDLK_F9) tell("loaded", host_->load(file));
    }
    return interrupted == 0;
  }

  void tell(const std::string& done, const quire::Result<void>& outcome) {
    if (!outcome) std::fprintf(stderr, "arena: %s\n", outcome.error().message().c_str());
    notice_ = outcome ? done : "not " + done + ": see the terminal";
    notice_seconds_ = 3;
  }

  Window& window_;
  Host* host_;
  const Options& options_;
  Canvas canvas_{window_.renderer()};
  Sparks sparks_{!options_.no_gpu};
  Player player_{[this](const quire::World& world, Entity ship) {
    return options_.autopilot ? autopilot(world, ship) : read_keyboard();
  }};
  Show show_{player_, sparks_};
  std::list<Player> wingmen_;
  std::string notice_ = "arrows: fly   space: fire   F5: save   F9: load";
  float notice_seconds_ = 10;
  /// The seconds that the server has yet to run.
  float owed_ = 0;
};

}  // namespace

quire::Result<void> play(Host* host, const Options& options) {
  const quire::Result<std::unique_ptr<Window>> window = Window::open();
  if (!window) return window.error();
  Session session(**window, host, options);
  if (quire::Result<void> joined = session.join(); !joined) return joined;
  quire::Result<std::shared_ptr<void>> inspector = std::shared_ptr<void>();
  if (options.inspect && host == nullptr) inspector = open_inspector(session.player().game(), nullptr);
  if (!inspector) return inspector.error();
  return options.frames != 0 ? session.run_frames() : session.run_in_real_time();
}

}  // namespace arena

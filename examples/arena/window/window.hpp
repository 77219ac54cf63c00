#pragma once

#include <SDL.h>

#include <memory>
#include <string>

#include "game/flight.hpp"

namespace arena {

/// SDL, with one window and its renderer.
class Window {
 public:
  static quire::Result<std::unique_ptr<Window>> open();
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window();

  [[nodiscard]] SDL_Renderer* renderer() const { return renderer_; }
  /// In pixels.
  [[nodiscard]] vec2 size() const;
  /// What has been drawn and not yet presented, as a BMP file.
  [[nodiscard]] quire::Result<void> photograph(const std::string& file) const;

 private:
  Window() = default;

  SDL_Window* window_ = nullptr;
  SDL_Renderer* renderer_ = nullptr;
};

Controls read_keyboard();

}  // namespace arena

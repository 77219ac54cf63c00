#include "window/window.hpp"

namespace arena {
namespace {

quire::Error sdl_error(const std::string& what) { return {quire::ErrorCode::io, what + ": " + SDL_GetError()}; }

}  // namespace

quire::Result<std::unique_ptr<Window>> Window::open() {
  std::unique_ptr<Window> made(new Window());
  if (SDL_Init(SDL_INIT_VIDEO) == 0) {
    made->window_ = SDL_CreateWindow("Quire arena", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, 1280, 720,
                                     SDL_WINDOW_RESIZABLE | SDL_WINDOW_ALLOW_HIGHDPI);
  }
  if (made->window_ != nullptr) made->renderer_ = SDL_CreateRenderer(made->window_, -1, SDL_RENDERER_PRESENTVSYNC);
  if (made->renderer_ == nullptr) return sdl_error("cannot open a window");
  return made;
}

Window::~Window() {
  if (renderer_ != nullptr) SDL_DestroyRenderer(renderer_);
  if (window_ != nullptr) SDL_DestroyWindow(window_);
  SDL_Quit();
}

vec2 Window::size() const {
  glm::ivec2 pixels{};
  SDL_GetRendererOutputSize(renderer_, &pixels.x, &pixels.y);
  return glm::max(pixels, 1);
}

quire::Result<void> Window::photograph(const std::string& file) const {
  const glm::ivec2 pixels(size());
  const std::unique_ptr<SDL_Surface, decltype(&SDL_FreeSurface)> picture(
      SDL_CreateRGBSurfaceWithFormat(0, pixels.x, pixels.y, 24, SDL_PIXELFORMAT_BGR24), SDL_FreeSurface);
  if (!picture ||
      SDL_RenderReadPixels(renderer_, nullptr, SDL_PIXELFORMAT_BGR24, picture->pixels, picture->pitch) != 0 ||
      SDL_SaveBMP(picture.get(), file.c_str()) != 0) {
    return sdl_error("cannot write " + file);
  }
  return {};
}

Controls read_keyboard() {
  const Uint8* keys = SDL_GetKeyboardState(nullptr);
  const auto held = [&](SDL_Scancode one, SDL_Scancode other) { return keys[one] != 0 || keys[other] != 0; };
  const int turn = held(SDL_SCANCODE_RIGHT, SDL_SCANCODE_D) - held(SDL_SCANCODE_LEFT, SDL_SCANCODE_A);
  return {.turn = static_cast<std::int8_t>(127 * turn),
          .thrust = held(SDL_SCANCODE_UP, SDL_SCANCODE_W),
          .brake = held(SDL_SCANCODE_DOWN, SDL_SCANCODE_S),
          .fire = held(SDL_SCANCODE_SPACE, SDL_SCANCODE_RETURN)};
}

}  // namespace arena

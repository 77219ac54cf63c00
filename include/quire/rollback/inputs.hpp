#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <string>
#include <string_view>

#include "quire/schedule/detail/state_description.hpp"

namespace quire {
namespace rollback {

inline constexpr int max_players = 8;
/// The longest encoding of one input.
inline constexpr std::size_t max_input_size = 900;

/// The resource that has every player's input for the step that is running. It is external, since whatever runs the
/// steps sets it before each.
template <class Input>
class Inputs {
 public:
  /// That of a player who is absent is `Input{}`. A number from max_players up is a failure.
  [[nodiscard]] const Input& operator[](std::integral auto player) const { return values_[checked(player)]; }
  [[nodiscard]] Input& operator[](std::integral auto player) { return values_[checked(player)]; }
  /// False before a player has joined, and after one has left. Every peer has that change at the same tick.
  [[nodiscard]] bool present(std::integral auto player) const { return (present_ >> checked(player) & 1U) != 0; }

  /// How many players the session has room for.
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] const Input* begin() const noexcept { return values_.data(); }
  [[nodiscard]] const Input* end() const noexcept { return begin() + size_; }

  /// For the library's own use. `present` has a bit for each player.
  void set_players(std::size_t size, unsigned present) noexcept {
    size_ = size;
    present_ = present;
  }

 private:
  static std::size_t checked(std::integral auto player) {
    const auto number = static_cast<std::size_t>(player);
    if (number >= std::size_t{max_players}) detail::fail("rollback::Inputs has players from 0 to 7 only");
    return number;
  }

  std::array<Input, max_players> values_{};
  std::size_t size_ = 0;
  unsigned present_ = 0;
};

}  // namespace rollback

namespace detail {

/// How the name of an Inputs<T> begins.
inline constexpr std::string_view inputs_prefix = "quire::inputs(";

template <class Input>
QUIRE_DETAIL_PER_MODULE auto quire_description(TypeTag<rollback::Inputs<Input>> /*tag*/) {
  static const std::string name =
      std::string(inputs_prefix).append(default_state_name(signature_of<Input>(), default_state_names())).append(")");
  return describe<rollback::Inputs<Input>, true>(name, external, resource_only, unchecked_members);
}
template <class Input>
constexpr auto quire_fields(TypeTag<rollback::Inputs<Input>> /*tag*/) {
  return [](auto /*self*/) { return member_list(Trusted{}); };
}

/// An input and its resource, for code that does not know the type.
struct InputType {
  ComponentId input;
  ComponentId resource;
  void* (*input_of)(void* resource, std::size_t player);
  void (*set_players)(void* resource, std::size_t size, unsigned present);
};

template <class Input>
InputType input_type() {
  static_assert(Described<Input>, "quire: an input needs a description. Write QUIRE_FIELDS(Type, (members)) after it");
  static_assert(std::default_initializable<Input>, "quire: an input needs a default, for a player who is absent");
  using Resource = rollback::Inputs<Input>;
  return {
      ComponentId::of<Input>(), ComponentId::of<Resource>(),
      [](void* all, std::size_t player) -> void* { return std::addressof((*static_cast<Resource*>(all))[player]); },
      [](void* all, std::size_t size, unsigned present) { static_cast<Resource*>(all)->set_players(size, present); }};
}

}  // namespace detail
}  // namespace quire

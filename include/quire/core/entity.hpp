#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string>

namespace quire {

/// An entity's id: a generation in bits 47..24 and an index in bits 23..0, so it survives a trip through a double.
/// `Entity{}` is null and never alive.
class Entity {
 public:
  static constexpr std::uint32_t max_index = 0xFFFFFF;
  static constexpr std::uint32_t max_generation = 0xFFFFFF;

  constexpr Entity() noexcept = default;

  /// Keeps every bit. An id with bits above 47 is never alive, and spawn_at refuses it.
  [[nodiscard]] static constexpr Entity from_bits(std::uint64_t bits) noexcept { return Entity(bits); }

  /// A part that needs more than 24 bits gives an id that is never alive, rather than some other entity's.
  [[nodiscard]] static constexpr Entity from_parts(std::uint32_t index, std::uint32_t generation) noexcept {
    const std::uint64_t overflow = index > max_index ? std::uint64_t{1} << 63 : 0;
    return Entity(overflow | (std::uint64_t{generation} << 24) | (index & max_index));
  }

  [[nodiscard]] constexpr std::uint32_t index() const noexcept { return static_cast<std::uint32_t>(bits_) & max_index; }
  [[nodiscard]] constexpr std::uint32_t generation() const noexcept {
    return static_cast<std::uint32_t>(bits_ >> 24) & max_generation;
  }
  [[nodiscard]] constexpr std::uint64_t bits() const noexcept { return bits_; }

  /// False for the null id. Says nothing about being alive.
  constexpr explicit operator bool() const noexcept { return bits_ != 0; }

  friend constexpr auto operator<=>(Entity, Entity) noexcept = default;

 private:
  constexpr explicit Entity(std::uint64_t bits) noexcept : bits_(bits) {}

  std::uint64_t bits_ = 0;
};

/// "7v2" for index 7 in generation 2, or "null".
[[nodiscard]] std::string to_string(Entity entity);
std::ostream& operator<<(std::ostream& stream, Entity entity);

}  // namespace quire

template <>
struct std::hash<quire::Entity> {
  std::size_t operator()(quire::Entity entity) const noexcept {
    return static_cast<std::size_t>(entity.bits() ^ (entity.bits() >> 32));
  }
};

// The last versions of each value that the server has sent: the bases of its differences, and what a client draws.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "net/wire/entries.hpp"
#include "net/wire/update.hpp"

namespace quire::detail::replication {

class History {
 public:
  struct Version {
    /// The value was this at `tick`, and is known to have stayed so up to `until`.
    Tick tick;
    Tick until;
    bool present;
    std::string bytes;
  };

  struct Versions {
    /// Null if the value's first version is later, or has been dropped.
    [[nodiscard]] const Version* at(Tick tick) const noexcept;

    std::uint32_t number = 0;
    /// The versions before this tick may have been dropped.
    Tick whole_from = 0;
    /// By rising tick.
    std::vector<Version> list{};
  };

  struct Timeline {
    /// Null if the entity has never had that kind.
    [[nodiscard]] const Versions* find(std::uint32_t number) const noexcept;

    Tick spawned = 0;
    /// The tick of its spawn or its last reliable update.
    Tick assured = 0;
    std::vector<Versions> values{};
    /// Its parent since that tick, as the server names it. What it was before lies in another space, so none is drawn.
    Entity parent{};
    Tick parent_since = 0;
    bool is_listed = false;
  };

  History() { timelines_[resource_index]; }

  /// Null if the client has no entity with that index.
  [[nodiscard]] const Timeline* find(std::uint32_t index) const noexcept {
    const auto found = timelines_.find(index);
    return found != timelines_.end() ? &found->second : nullptr;
  }
  void spawn(std::uint32_t index, std::span<const ValueEntry> entries, Tick tick);
  /// The entity's values were as before up to `base`. Updates may come in any order, and again.
  /// Returns the earliest tick after which a value that is interpolated had been waiting for this, or else `tick`.
  Tick add(std::uint32_t index, std::span<const ValueEntry> entries, Tick base, Tick tick, bool reliable);
  void erase(std::uint32_t index) noexcept;
  /// From now on, only the values from this tick on are needed.
  void set_floor(Tick floor);

  /// Empty if the entity had no such value then. A tick before its spawn counts as that.
  [[nodiscard]] std::optional<ValueCodec::Between> between(std::uint32_t index, std::uint32_t number,
                                                           double tick) const;

 private:
  /// More than a server keeps unless it is told to. Past it, an entity keeps only its latest values.
  static constexpr std::size_t most_bytes = std::size_t{512} << 20;

  [[nodiscard]] static std::size_t cost_of(const Version& version) noexcept {
    return sizeof(Version) + version.bytes.size();
  }
  void drop_before(Versions& versions, Tick floor, std::size_t at_least) noexcept;

  std::unordered_map<std::uint32_t, Timeline> timelines_;
  /// The entities that may have more than one version of a value.
  std::vector<std::uint32_t> listed_;
  Tick floor_ = 0;
  Tick swept_ = 0;
  /// Of all versions but the latest of each value.
  std::size_t old_bytes_ = 0;
};

}  // namespace quire::detail::replication

#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>

#include "quire/cluster/components.hpp"
#include "quire/cluster/detail/exact_sum.hpp"
#include "quire/cluster/detail/position_type.hpp"
#include "quire/cluster/neighbours.hpp"
#include "quire/cluster/options.hpp"
#include "quire/cluster/outcome.hpp"
#include "quire/core/world.hpp"
#include "quire/save/load.hpp"
#include "quire/save/save.hpp"

namespace quire::detail::clustering {

struct Node;

/// Calls `function([Entity,] values...)` with a row that starts with its entity.
template <class F, class... Values>
auto call_with_row(F& function, Entity entity, Values&... values) {
  if constexpr (std::is_invocable_v<F&, Values&...>) {
    return function(values...);
  } else {
    static_assert(std::is_invocable_v<F&, Entity, Values&...>,
                  "quire: sum's function takes what a callback of the query's each would");
    return function(entity, values...);
  }
}

}  // namespace quire::detail::clustering

namespace quire::cluster {

/// One rank's share of a simulation. Its world has the entities in its part of space, and ghosts of those within reach.
///
/// Every rank makes the collective calls, in the same order and outside any loop. Each gives all ranks the same
/// outcome. After a rank has destroyed its cluster or ended, the others' calls are errors. The calls that return a
/// plain number are failures then, on every rank.
class Cluster {
 public:
  /// An entity by its id in this world or by its global one.
  using Who = std::variant<Entity, GlobalId>;

  /// Collective. T is the described component that places an entity. It, or its member, is 2 or 3 numbers, as for a
  /// spatial index. It starts MPI unless the program has, and then ends it at exit. It moves no entity.
  template <class T, auto Member = nullptr>
  static Result<Cluster> create(World& world, const Options& options) {
    return create(world, detail::clustering::position_type<T, Member>(), options);
  }
  template <auto Member>
  static Result<Cluster> create(World& world, const Options& options) {
    return create<detail::OwnerOf<Member>, Member>(world, options);
  }
  Cluster(Cluster&& other) noexcept;
  Cluster& operator=(Cluster&& other) noexcept;
  /// Waits for no other rank, and leaves the world as it is.
  ~Cluster();

  // Collective calls

  /// Gives ids to new entities, wraps positions, moves each entity to the rank that has its place, delivers events and
  /// renews the ghosts. After an error every entity is still on exactly one rank, and the call may be made again.
  Outcome exchange();
  /// Moves the borders so that each rank has as many entities, and then does as exchange but for delivering events.
  Outcome balance();
  /// Evens out the total of `work(Entity)`, which is finite and not negative.
  Outcome balance(detail::FunctionRef<double(Entity)> work);

  /// The total of `function([Entity,] values...)` over the query's matches on all ranks. Floating values are added
  /// exactly and rounded once, to a double. Integers give a 64-bit integer of their signedness.
  template <class Q, class F>
  auto sum(Q&& query, F&& function) const {
    detail::check_temporary_query<std::remove_cvref_t<Q>::reads_changes && !std::is_lvalue_reference_v<Q>>();
    const auto term_of = [&](auto&&... row) { return detail::clustering::call_with_row(function, row...); };
    using Term = decltype(std::apply(term_of, *query.with_entity().begin()));
    static_assert(std::is_arithmetic_v<Term>, "quire: sum's function returns one number. Call sum for each of several");
    const detail::clustering::ExactSum total = add_up([&](detail::clustering::ExactSum& own) {
      for (auto&& row : query.with_entity()) {
        if constexpr (std::is_integral_v<Term>) {
          own.add_integer(static_cast<std::uint64_t>(std::apply(term_of, row)));
        } else {
          own.add(static_cast<double>(std::apply(term_of, row)));
        }
      }
    });
    if constexpr (std::is_integral_v<Term>) {
      return static_cast<std::conditional_t<std::is_signed_v<Term>, std::int64_t, std::uint64_t>>(total.integer());
    } else {
      return total.rounded();
    }
  }
  /// How many entities all ranks have, without ghosts.
  [[nodiscard]] std::uint64_t count() const;
  /// As quire::checksum, of all ranks' entities under their global ids and of rank 0's resources.
  std::uint64_t checksum() const;

  /// Does as exchange but for delivering events, and writes a checkpoint into a folder that all ranks share. Whatever
  /// fails or is killed, the folder holds either its last checkpoint or this one.
  Outcome save(const std::filesystem::path& folder, const SaveOptions& options = {});
  /// Replaces the simulation by a checkpoint of any number of ranks, balanced and with its ghosts. A checkpoint that
  /// cannot be read, or is of another space, leaves the world as it was. Entities get new ids in the world.
  Outcome load(const std::filesystem::path& folder, const LoadOptions& options = {});

  // Calls for systems, on any thread. The next exchange reports their mistakes.

  /// Has the next exchange call World::notify with the event, on the rank that has the target, unless that has died.
  /// Events come by the sender's global id, and then in the order sent. The sender is no ghost, and T is described.
  template <detail::TypedValue T>
  void send(Who sender, Who target, T&& event) {
    send(sender, target, detail::value_of(std::forward<T>(event)));
  }
  void send(Who sender, Who target, const ComponentValue& event);
  /// Who sent the event that an observer is being shown. Empty at any other time.
  [[nodiscard]] std::optional<GlobalId> sender() const;
  /// An id to spawn an entity with. It follows from the parent's id, the tick, and how many the parent has asked for.
  [[nodiscard]] GlobalId newborn_id(Who parent);
  /// Finds the neighbours of all this rank's entities at once, which shares the work of looking. It reads
  /// the positions, and takes 4 bytes for each neighbour. A radius beyond `reach` is a failure.
  [[nodiscard]] Neighbours neighbours(double radius) const;

  // This rank's view

  [[nodiscard]] int rank() const;
  /// How many ranks there are.
  [[nodiscard]] int size() const;
  [[nodiscard]] int ranks() const { return size(); }
  /// The part of space that this rank has, or another. A rank that does not exist is a failure.
  [[nodiscard]] Box part() const { return part(rank()); }
  [[nodiscard]] Box part(int of_rank) const;
  /// The rank whose part has the place. For a place outside the space, one at its edge.
  [[nodiscard]] int owner(const Point& place) const;
  [[nodiscard]] bool owns(const Point& place) const { return owner(place) == rank(); }
  template <class Position>
  [[nodiscard]] bool owns(const Position& position) const {
    return owns(detail::coordinates_of(position));
  }
  /// The entity or its unshifted ghost, if this world has had either since the last exchange. Otherwise null.
  [[nodiscard]] Entity find(GlobalId id) const;
  [[nodiscard]] const Traffic& traffic() const;
  [[nodiscard]] const Options& options() const;

 private:
  explicit Cluster(std::unique_ptr<detail::clustering::Node> node) noexcept;

  static Result<Cluster> create(World& world, const detail::clustering::PositionType& position, const Options& options);
  detail::clustering::ExactSum add_up(detail::FunctionRef<void(detail::clustering::ExactSum&)> add_own) const;
  [[nodiscard]] detail::clustering::Node& node() const;

  std::unique_ptr<detail::clustering::Node> node_;
};

}  // namespace quire::cluster

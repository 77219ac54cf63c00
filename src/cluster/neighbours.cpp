// Putting a world's positions in the order of their global ids, and keeping each entity's neighbours among them.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

#include "cluster/neighbour_search.hpp"
#include "cluster/node.hpp"
#include "core/base/sparse_array.hpp"
#include "core/base/support.hpp"
#include "quire/core/detail/row_loop.hpp"

namespace quire::detail::clustering {

struct NeighbourLists {
  struct List {
    const std::uint32_t* numbers = nullptr;
    std::uint32_t count = 0;
    /// The number of its own point.
    std::uint32_t centre = 0;
  };
  struct Key {
    std::uint64_t id;
    /// In `unsorted`.
    std::uint32_t place;
    bool is_centre;
  };

  /// By rising global id.
  std::vector<ListedPoint> points;
  /// By the entity's index. An entry counts only if its centre is that entity.
  SparseArray<List> lists;
  NeighbourFinder search;

  std::vector<ListedPoint> unsorted;
  std::vector<Key> keys;
  std::vector<Key> spare_keys;
  std::vector<std::uint32_t> centres;
};

namespace {

void gather_points(const World& world, const PositionType& position, NeighbourLists& into) {
  const AccessDescriptor access = AccessDescriptor()
                                      .read(position.component)
                                      .read_optional(ComponentId::of<GlobalId>())
                                      .read_optional(ComponentId::of<Ghost>());
  const std::size_t size = position.component.size();
  into.unsorted.clear();
  into.keys.clear();
  world.query(access).each_run([&](const Run& run) {
    const auto* values = static_cast<const std::byte*>(run.column(0));
    const auto* ids = static_cast<const GlobalId*>(run.column(1));
    const bool are_centres = run.column(2) == nullptr;
    for (std::size_t row = 0; row < run.size(); ++row) {
      const Point at = position.read(values + (row * size));
      if (!std::isfinite(at[0]) || !std::isfinite(at[1]) || !std::isfinite(at[2])) continue;
      into.keys.push_back({ids != nullptr ? ids[row].value : UINT64_MAX,
                           static_cast<std::uint32_t>(into.unsorted.size()), are_centres});
      into.unsorted.push_back({at, run.entities()[row]});
    }
  });
}

/// A radix sort, which skips the digits that all ids share.
void sort_keys(NeighbourLists& lists) {
  using Key = NeighbourLists::Key;
  std::vector<Key>& keys = lists.keys;
  std::uint64_t varying = 0;
  for (const Key& key : keys) varying |= key.id ^ keys.front().id;
  lists.spare_keys.resize(keys.size());
  for (unsigned shift = 0; shift < 64; shift += 8) {
    if ((varying >> shift & 0xFF) == 0) continue;
    std::array<std::uint32_t, 257> starts{};
    for (const Key& key : keys) ++starts[(key.id >> shift & 0xFF) + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (const Key& key : keys) lists.spare_keys[starts[key.id >> shift & 0xFF]++] = key;
    keys.swap(lists.spare_keys);
  }
}

/// The images of one entity go by their places, as in a spatial index. That matters only where one centre can see two.
void sort_images(NeighbourLists& lists) {
  using Key = NeighbourLists::Key;
  for (auto first = lists.keys.begin(); first != lists.keys.end();) {
    const auto end = std::find_if(first, lists.keys.end(), [&](const Key& key) { return key.id != first->id; });
    std::ranges::sort(first, end, {}, [&](const Key& key) { return lists.unsorted[key.place].at; });
    first = end;
  }
}

bool sees_two_images(const Space& space) noexcept {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (space.periodic[axis] && 2 * space.reach >= space.box.high[axis] - space.box.low[axis]) return true;
  }
  return false;
}

}  // namespace

std::shared_ptr<const NeighbourLists> find_neighbours(Node& node, double radius) {
  if (std::isnan(radius) || radius < 0 || radius > node.space.reach) {
    fail(text("neighbours were asked for within ", radius, ", but ghosts reach only from 0 to ", node.options.reach,
              ". Raise the cluster's reach"));
  }
  std::shared_ptr<NeighbourLists> lists;
  {
    const std::scoped_lock lock(node.mutex);
    if (node.neighbour_lists.use_count() != 1) node.neighbour_lists = std::make_shared<NeighbourLists>();
    lists = node.neighbour_lists;
  }
  gather_points(node.roster.world(), node.space.position, *lists);
  sort_keys(*lists);
  if (sees_two_images(node.space)) sort_images(*lists);
  lists->points.resize(lists->keys.size());
  lists->centres.clear();
  for (std::uint32_t number = 0; number < lists->keys.size(); ++number) {
    lists->points[number] = lists->unsorted[lists->keys[number].place];
    if (lists->keys[number].is_centre) lists->centres.push_back(number);
  }
  lists->lists.for_each([&](std::uint32_t index, const NeighbourLists::List& /*list*/) { lists->lists[index] = {}; });
  lists->search.run(lists->points, lists->centres, radius,
                    [&](std::uint32_t centre, std::span<const std::uint32_t> near) {
                      lists->lists.at(lists->points[centre].entity.index()) = {
                          near.data(), static_cast<std::uint32_t>(near.size()), centre};
                    });
  return lists;
}

}  // namespace quire::detail::clustering

namespace quire::cluster {

NeighbourRange Neighbours::of(Entity entity) const& noexcept {
  // The lists lie in the order of space, and a loop mostly goes by index.
  const auto next = lists_->lists.get(entity.index() + 1);
  for (std::uint32_t i = 0; i < std::min(next.count, 64U); i += 16) QUIRE_DETAIL_PREFETCH(next.numbers + i);
  const auto list = lists_->lists.get(entity.index());
  if (list.count == 0 || lists_->points[list.centre].entity != entity) return {};
  return {lists_->points.data(), lists_->points[list.centre].at, {list.numbers, list.count}};
}

}  // namespace quire::cluster

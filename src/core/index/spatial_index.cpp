// Entities by where they are, in the slots of a hashed grid.
#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <functional>
#include <iterator>
#include <memory>
#include <mutex>
#include <optional>
#include <tuple>
#include <vector>

#include "core/access/blocks.hpp"
#include "core/access/indexes.hpp"
#include "core/access/system_state.hpp"
#include "core/access/world_ref.hpp"
#include "core/index/grid.hpp"
#include "core/index/kinds.hpp"
#include "core/query/ghosts.hpp"
#include "core/types/numbers.hpp"
#include "core/types/registry/task.hpp"

namespace quire {
namespace detail {
namespace {

bool has_nan(const Coordinates& at) noexcept { return std::isnan(at[0]) || std::isnan(at[1]) || std::isnan(at[2]); }

double load_number(const TypeInfo& type, const std::byte* value) noexcept {
  if (type.kind == TypeKind::floating) return load_floating(value, type.size);
  return type.kind == TypeKind::signed_integer ? static_cast<double>(load_signed(value, type.size))
                                               : static_cast<double>(load_unsigned(value, type.size));
}

bool is_in_simulating_system(const Core& core) {
  if (const SystemState* running = RunningSystem::in(core)) return running->simulates();
  const Task* task = Task::sharing(core);
  return task != nullptr && std::ranges::any_of(present_systems(core), [&](const auto& state) {
           return state->name == task->system && state->simulates();
         });
}

class PlaceIndex final : public IndexState {
 public:
  using IndexState::IndexState;

  void set_cell(double cell) {
    const std::scoped_lock lock(mutex());
    if (std::exchange(cell_, cell) != cell) has_grid_ = false;
  }

  /// By rising index.
  [[nodiscard]] std::vector<Placed> points() const {
    std::vector<Placed> all;
    all.reserve(size_);
    scan([&](const Placed& point) { all.push_back(point); });
    return all;
  }

  /// Puts what is listed by rising index in the order of its global ids, which is the same on every rank of a cluster.
  template <class T, class EntityOf>
  void order_globally(std::vector<T>& listed, EntityOf entity_of) const {
    if (!has_global_ids()) return;
    std::vector<std::pair<GlobalKey, T>> keyed;
    keyed.reserve(listed.size());
    for (const T& one : listed) keyed.emplace_back(global_key(std::invoke(entity_of, one)), one);
    std::ranges::sort(keyed, {}, &std::pair<GlobalKey, T>::first);
    for (std::size_t i = 0; i < keyed.size(); ++i) listed[i] = keyed[i].second;
  }

  [[nodiscard]] bool has_ghosts() const noexcept { return ghost_ && has_used(core(), *ghost_.component()); }
  /// Only if has_ghosts.
  [[nodiscard]] bool is_ghost(Entity entity) const noexcept {
    return core().find(entity, *ghost_.component()) != nullptr;
  }

  /// A failure if a system that simulates looks farther than a cluster's ghosts reach.
  void check_reach(double radius) const {
    // A radius that was the reach before it was rounded to a float passes.
    constexpr double rounding = 1 + 0x1p-20;
    const double* reach = cluster_reach();
    if (reach == nullptr || !(radius > *reach * rounding) || !is_in_simulating_system(core())) return;
    fail(text("a system has looked as far as ", radius, " in a spatial index, but the cluster's ghosts reach only ",
              *reach, ". Raise its reach, or mark the system as presents()"));
  }

  /// For a system that simulates, takes those beyond a cluster's reach off the end.
  void cut_at_reach(const Coordinates& centre, std::vector<Entity>& by_distance) const {
    const double* reach = cluster_reach();
    if (reach == nullptr || std::isinf(*reach)) return;
    const auto beyond = std::ranges::partition_point(by_distance, [&, radius = Radius(*reach)](Entity entity) {
      return radius.spans(centre, nodes_[entity.index()].point.at);
    });
    if (beyond != by_distance.end() && is_in_simulating_system(core())) by_distance.erase(beyond, by_distance.end());
  }

  /// Those in the box that `accepts`, by rising index or global id.
  template <class F>
  [[nodiscard]] std::vector<Entity> select(const std::array<Coordinates, 2>& box, F accepts) {
    std::vector<Entity> found;
    const bool scanned = visit(box, [&](const Placed& point) {
      if (accepts(point.at)) found.push_back(point.entity);
    });
    if (!scanned) {
      std::ranges::sort(found, {}, [](Entity one) { return one.index(); });
      found.erase(std::unique(found.begin(), found.end()), found.end());
    }
    order_globally(found, std::identity());
    return found;
  }

  [[nodiscard]] std::vector<Entity> nearest(const Coordinates& centre, std::size_t count) {
    using Ranked = std::tuple<std::pair<int, double>, std::uint32_t>;
    std::vector<Ranked> ranked;
    const auto rank = [&](const Placed& point) {
      ranked.emplace_back(distance_rank(centre, point.at), point.entity.index());
    };
    need_grid();
    // No round costs more than a scan, and the cubes of each are several times those of the last.
    constexpr int most_rounds = 12;
    double radius = edge_;
    bool is_whole = false;
    for (int round = 0; round < most_rounds && !is_whole && count < size_ / 4; ++round, radius *= 2) {
      const Radius reach(radius);
      if (is_quicker_to_scan(grid_.cover(reach.box(centre)))) break;
      ranked.clear();
      std::size_t seen = 0;
      visit(reach.box(centre), [&](const Placed& point) {
        ++seen;
        if (reach.spans(centre, point.at)) rank(point);
      });
      if (ranked.size() >= count) {
        std::ranges::sort(ranked);
        ranked.erase(std::unique(ranked.begin(), ranked.end()), ranked.end());
      }
      is_whole = ranked.size() >= count;
      if (seen > size_ / 4) break;
    }
    if (!is_whole) {
      ranked.clear();
      scan(rank);
      std::ranges::partial_sort(ranked, ranked.begin() + static_cast<std::ptrdiff_t>(std::min(count, ranked.size())));
    }
    std::vector<Entity> found(std::min(count, ranked.size()));
    if (has_global_ids() && !found.empty()) {
      const auto farthest = std::get<0>(ranked[found.size() - 1]);
      std::erase_if(ranked, [&](const Ranked& one) { return std::get<0>(one) > farthest; });
      std::ranges::sort(ranked, {}, [&](const Ranked& one) {
        return std::pair(std::get<0>(one), global_key(nodes_[std::get<1>(one)].point.entity));
      });
    }
    for (std::size_t i = 0; i < found.size(); ++i) found[i] = nodes_[std::get<1>(ranked[i])].point.entity;
    cut_at_reach(centre, found);
    return found;
  }

  [[nodiscard]] std::size_t size() const noexcept override { return size_; }
  [[nodiscard]] std::size_t bytes() const noexcept override {
    return nodes_.bytes() + bytes_of(slots_) + (slots_.empty() ? 0 : size_ * sizeof(Placed) * 3 / 2);
  }

 private:
  struct Node {
    Placed point;
    std::uint32_t slot = 0;
    std::uint32_t place = 0;
  };
  /// Copies of the points, so that a lookup reads them in a row.
  using Slot = std::vector<Placed>;
  /// The place tells apart the images of one entity in a periodic space.
  using GlobalKey = std::tuple<std::uint64_t, Coordinates, std::uint32_t>;

  /// Null outside a cluster.
  [[nodiscard]] const double* cluster_reach() const noexcept {
    return reach_ ? static_cast<const double*>(find_resource(core(), *reach_.component())) : nullptr;
  }
  [[nodiscard]] bool has_global_ids() const noexcept { return global_id_ && has_used(core(), *global_id_.component()); }
  [[nodiscard]] GlobalKey global_key(Entity entity) const noexcept {
    const void* id = core().find(entity, *global_id_.component());
    if (id == nullptr) return {UINT64_MAX, {}, entity.index()};
    return {*static_cast<const std::uint64_t*>(id), nodes_[entity.index()].point.at, entity.index()};
  }

  template <class F>
  void scan(F&& visitor) const {
    nodes_.for_each([&](std::uint32_t /*index*/, const Node& node) {
      if (node.point.entity) visitor(node.point);
    });
  }

  /// A cube or a point of the grid costs about as much as four steps of a scan.
  [[nodiscard]] bool is_quicker_to_scan(const Grid::Cubes& cubes) const noexcept {
    const std::size_t budget = std::min(std::max<std::size_t>(nodes_.bytes() / sizeof(Node) / 4, 1), slots_.size() - 1);
    if (cubes.count() > static_cast<double>(budget)) return true;
    std::size_t listed = 0;
    grid_.for_each_run(cubes, [&](std::uint32_t first, std::uint32_t end) {
      for (; first != end; ++first) {
        listed += slots_[first].size();
        QUIRE_DETAIL_PREFETCH(slots_[first].data());
      }
    });
    return listed > budget;
  }

  /// Shows all that lie in the box, and perhaps others or some twice. True if it showed each once, by rising index.
  template <class F>
  bool visit(const std::array<Coordinates, 2>& box, F&& visitor) {
    need_grid();
    const Grid::Cubes cubes = grid_.cover(box);
    if (is_quicker_to_scan(cubes)) {
      scan(visitor);
      return true;
    }
    grid_.for_each_run(cubes, [&](std::uint32_t first, std::uint32_t end) {
      for (; first != end; ++first) {
        for (const Placed& point : slots_[first]) visitor(point);
      }
    });
    return false;
  }

  /// The grid is made for the first lookup that needs it, since each_pair has its own.
  void need_grid() {
    if (has_grid_.load(std::memory_order_acquire)) return;
    const std::scoped_lock lock(mutex());
    if (has_grid_.load(std::memory_order_relaxed)) return;
    edge_ = cell_ ? *cell_ : fitting_edge(points());
    crowding_ = 0;
    slots_ = std::vector<Slot>(std::bit_ceil(std::max<std::size_t>(size_ / 2, 256)));
    grid_ = Grid(edge_, slots_.size());
    scan([&](const Placed& point) { list(point, grid_.enter(point.at)); });
    gridded_size_ = size_;
    gridded_crowding_ = crowding_;
    moves_ = 0;
    has_grid_.store(true, std::memory_order_release);
  }

  void list(const Placed& point, std::uint32_t slot) {
    slots_[slot].push_back(point);
    nodes_[point.entity.index()] = {slots_[slot].back(), slot, static_cast<std::uint32_t>(slots_[slot].size() - 1)};
    crowding_ += slots_[slot].size();
    ++moves_;
  }

  void unlist(const Node& node) noexcept {
    Slot& slot = slots_[node.slot];
    crowding_ -= slot.size();
    if (node.place + 1 != slot.size()) nodes_[(slot[node.place] = slot.back()).entity.index()].place = node.place;
    slot.pop_back();
  }

  void prefetch(std::uint32_t index) const noexcept override { QUIRE_DETAIL_PREFETCH(nodes_.find(index)); }

  void put(Entity entity, const void* value) override {
    const Coordinates at = place_of(key(), value);
    if (has_nan(at)) return erase(entity.index());
    Node& node = nodes_.at(entity.index());
    if (node.point.entity == entity && node.point.at == at) return;
    const Node before = node;
    const bool is_listed = has_grid_.load(std::memory_order_relaxed);
    const std::uint32_t slot = is_listed ? grid_.enter(at) : 0;
    if (is_listed && (!before.point.entity || slot != before.slot)) {
      list({at, entity}, slot);
      if (before.point.entity) unlist(before);
    } else {
      node.point = {at, entity};
      if (is_listed) slots_[slot][node.place] = node.point;
    }
    size_ += before.point.entity ? 0 : 1;
  }

  void erase(std::uint32_t index) override {
    Node* node = nodes_.find(index);
    if (node == nullptr || !node->point.entity) return;
    if (has_grid_.load(std::memory_order_relaxed)) unlist(*node);
    *node = {};
    --size_;
  }

  /// Once enough has changed to pay for it, the grid is fitted to the entities again.
  void finish_update(std::size_t erased) override {
    if (erased != 0) nodes_.note_unused(erased, [](const Node& node) { return !node.point.entity; });
    constexpr std::size_t slack = 64;
    if (!has_grid_.load(std::memory_order_relaxed)) return;
    const bool has_new_size = size_ > (2 * gridded_size_) + slack || gridded_size_ > (4 * size_) + slack;
    const bool has_new_density = !cell_ && 8 * moves_ > size_ + slack &&
                                 (crowding_ > 3 * gridded_crowding_ || 2 * crowding_ < gridded_crowding_);
    if (has_new_size || has_new_density || moves_ > 32 * (size_ + slack)) has_grid_ = false;
  }

  void clear() noexcept override {
    nodes_.clear();
    slots_ = std::vector<Slot>();
    size_ = 0;
    has_grid_ = false;
  }

  ComponentId global_id_ = global_id_type();
  ComponentId ghost_ = ghost_type();
  /// A resource of one double.
  ComponentId reach_ = ComponentId::find("quire::cluster_reach");
  SparseArray<Node> nodes_;
  std::size_t size_ = 0;
  std::optional<double> cell_;
  /// The members below mean something only while this is set.
  std::atomic<bool> has_grid_ = false;
  Grid grid_;
  double edge_ = 1;
  std::vector<Slot> slots_;
  /// How many pairs share a slot, each entity with itself included.
  std::uint64_t crowding_ = 0;
  std::uint64_t gridded_crowding_ = 0;
  std::size_t gridded_size_ = 0;
  std::size_t moves_ = 0;
};

}  // namespace

Coordinates place_of(const IndexKey& how, const void* key) {
  if (how.place != nullptr) return how.place(key);
  const auto* bytes = static_cast<const std::byte*>(key);
  const TypeInfo& type = *how.type;
  Coordinates at{};
  for (std::size_t i = 0; i < type.length; ++i) at[i] = load_number(*type.element, bytes + (i * type.element->size));
  for (std::size_t i = 0; i < type.fields.size(); ++i)
    at[i] = load_number(*type.fields[i].type, bytes + type.fields[i].offset);
  return at;
}

std::shared_ptr<IndexState> make_spatial_index(Core& core, const IndexKey& key) {
  return std::make_shared<PlaceIndex>(core, key);
}

void set_cell(IndexState& index, double cell) { static_cast<PlaceIndex&>(index).set_cell(cell); }

}  // namespace detail

using detail::PlaceIndex;

std::vector<Entity> UntypedSpatialIndex::within(const Point& centre, double radius) const {
  auto& index = static_cast<PlaceIndex&>(current());
  if (std::isnan(radius) || radius < 0 || detail::has_nan(centre)) return {};
  index.check_reach(radius);
  const detail::Radius reach(radius);
  return index.select(reach.box(centre), [&](const Point& at) { return reach.spans(centre, at); });
}

std::vector<Entity> UntypedSpatialIndex::in_box(const Point& low, const Point& high) const {
  auto& index = static_cast<PlaceIndex&>(current());
  for (std::size_t axis = 0; axis < 3; ++axis) {
    // The corners may have been rounded to floats.
    const double rounding = 0x1p-23 * std::min(std::abs(low[axis]), std::abs(high[axis]));
    index.check_reach(((high[axis] - low[axis]) / 2) - rounding);
  }
  return index.select({low, high}, [&](const Point& at) {
    const auto holds = [&](std::size_t axis) { return low[axis] <= at[axis] && at[axis] <= high[axis]; };
    return holds(0) && holds(1) && holds(2);
  });
}

std::vector<Entity> UntypedSpatialIndex::nearest(const Point& centre, std::size_t count) const {
  auto& index = static_cast<PlaceIndex&>(current());
  return count != 0 && !detail::has_nan(centre) ? index.nearest(centre, count) : std::vector<Entity>();
}

void UntypedSpatialIndex::each_pair(double radius,
                                    detail::FunctionRef<void(Entity, std::span<const Entity>)> visit) const {
  const auto& index = static_cast<PlaceIndex&>(current());
  if (std::isnan(radius) || radius < 0) return;
  index.check_reach(radius);
  detail::Scope scope(index.core());
  std::vector<detail::Placed> points = index.points();
  index.order_globally(points, &detail::Placed::entity);
  const bool has_ghosts = index.has_ghosts();
  std::vector<Entity> owned;
  for_each_pair(points, radius, [&](Entity one, std::span<const Entity> others) {
    if (!has_ghosts || !index.is_ghost(one)) return visit(one, others);
    // A pair of ghosts is for another rank to visit.
    owned.clear();
    std::ranges::remove_copy_if(others, std::back_inserter(owned), [&](Entity other) { return index.is_ghost(other); });
    if (!owned.empty()) visit(one, owned);
  });
  scope.finish();
}

}  // namespace quire

#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "core/change_log.hpp"
#include "core/ordering.hpp"
#include "core/plan.hpp"
#include "core/row_set.hpp"

namespace quire::detail {

/// What one query object adds to its plan: change cursors, link filters, Up terms and an order.
struct QueryState {
  struct LinkFilter {
    const Component* relation;
    Entity target;
  };

  /// Takes over the cursors, filters and order of `model`, if there is one.
  QueryState(std::shared_ptr<Plan> matched, const QueryState* model);
  QueryState(const QueryState&) = delete;
  QueryState& operator=(const QueryState&) = delete;
  ~QueryState();

  [[nodiscard]] static bool needed_by(const Plan& plan) noexcept;

  /// True if an entity that the plan has fetched passes too. Fills the run's Up columns.
  [[nodiscard]] bool passes(Entity entity, Cell* run);
  /// The runs of the next pass: cached ones, or else `cells`, filled. It leaves the cursors alone.
  [[nodiscard]] const std::vector<Cell>& select(std::vector<Cell>& cells, bool ordered);
  /// Moves the cursors to the present, and returns the version of the pass's own writes, or 0.
  std::uint64_t advance() noexcept;
  /// Keeps the entities of these runs, but for the first `skipped`, for the next pass.
  void keep_unvisited(const Cell* begin, const Cell* end, std::size_t skipped);

  std::shared_ptr<Plan> plan;
  std::vector<LinkFilter> links;
  std::unique_ptr<Ordering> ordering;
  /// Null unless the ordering is by a component.
  ComponentId sort_key;
  /// Held during all of the above, so that threads which only read may share a query.
  std::recursive_mutex mutex;
  /// Passes that are under way, and may be walking the ordering's runs.
  std::size_t passes_running = 0;
  /// Lent to each pass, so that a steady one allocates nothing.
  std::vector<Cell> spare_cells;

 private:
  struct Reader {
    const Component* component;
    bool additions;
    Cursor cursor{};
    ChangeLog* log = nullptr;
  };

  struct Ancestor {
    std::uint64_t selection = 0;
    const void* value = nullptr;
  };

  [[nodiscard]] bool follows_changes() const noexcept { return has_run_ && !readers_.empty(); }
  [[nodiscard]] bool is_new(Entity entity) const noexcept;
  [[nodiscard]] const void* nearest_ancestor(Entity entity, std::size_t column);
  void offer(std::vector<Cell>& cells, Entity entity, Cell* row);
  [[nodiscard]] bool gather_changed_rows(const Reader& reader);
  void select_changed_rows(std::vector<Cell>& cells, const Reader& reader);
  void select_changed_entities(std::vector<Cell>& cells, const Reader& reader);

  std::vector<Reader> readers_;
  bool has_run_ = false;
  bool has_up_ = false;
  /// Sorted. A pass that was left early did not reach them.
  std::vector<Entity> unvisited_;
  RowSet rows_;
  /// By column. What each entity passes down, remembered for one selection so that a deep chain is walked once.
  std::vector<std::unique_ptr<SparseArray<Ancestor>>> ancestors_;
  std::vector<Entity> chain_;
  /// 0 outside select.
  std::uint64_t selection_ = 0;
  std::uint64_t selections_ = 0;
};

}  // namespace quire::detail

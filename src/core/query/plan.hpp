#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/observe/observed_stores.hpp"
#include "core/query/page_list.hpp"
#include "quire/core/detail/query_handle.hpp"

namespace quire::detail {

/// Each inner list is one in_domains call: an entity needs a component of one of its domains.
using DomainFilters = std::vector<std::vector<Domain>>;

/// Which entities match a list of terms, and the cached runs that visit them. Changed and Added count as With here, and
/// joined terms have no say, and null columns, except in joined_runs. Threads that only read the world may use it
/// together.
class Plan {
 public:
  struct Source {
    const Component* component;
    TermKind kind;
    bool optional;
    SparseSet* pool = nullptr;
  };

  /// A term that Joins answers. The terms of a Via follow it, and so do the others of an AnyOf.
  struct Join {
    const Component* component;
    TermKind kind;
    bool optional = false;
    Reach reach = Reach::self;
    bool is_nested = false;
    const Component* relation = nullptr;
    std::size_t column = 0;
    /// The index of the next term that is no part of this one.
    std::size_t end = 0;
  };

  /// `ghost` is what ghost_type gives.
  Plan(ObservedStores& stores, std::span<const Term> terms, DomainFilters domains, ComponentId ghost);

  /// Null once the world is gone.
  [[nodiscard]] ObservedStores* stores() const noexcept { return stores_; }
  /// A failure if the world is gone.
  [[nodiscard]] ObservedStores& live_stores() const {
    if (stores_ == nullptr) fail_without_world();
    return *stores_;
  }
  [[nodiscard]] const std::vector<Term>& terms() const noexcept { return terms_; }
  [[nodiscard]] const DomainFilters& domains() const noexcept { return domains_; }
  /// One for each column.
  [[nodiscard]] const std::vector<Source>& sources() const noexcept { return sources_; }
  /// How many cells one run takes.
  [[nodiscard]] std::size_t stride() const noexcept { return run_header + sources_.size(); }
  [[nodiscard]] bool has_joins() const noexcept { return !joins_.empty(); }
  [[nodiscard]] std::span<const Join> joins() const noexcept { return joins_; }
  /// A query of it needs a QueryState.
  [[nodiscard]] bool needs_state() const noexcept { return has_joins() || reads_changes_; }

  /// The runs, none of them sparse.
  [[nodiscard]] Runs runs() {
    update();
    return !is_paged_ ? row_runs_.runs() : pages_.sparse_runs() == 0 ? pages_.runs() : dense_runs();
  }
  /// The rows of runs() in their order, as runs that may be sparse.
  [[nodiscard, gnu::always_inline]] Runs any_runs() {
    update();
    return is_paged_ ? pages_.runs() : row_runs_.runs();
  }
  /// The runs of the matches that meet the joined terms too. With `shared`, neighbours that get the same values from
  /// those make one run. Otherwise each run is one row.
  [[nodiscard]] Runs joined_runs(bool shared);
  [[nodiscard]] std::size_t count() {
    update();
    return is_paged_ ? pages_.rows() : row_count_;
  }
  /// Rises each time that the runs change.
  [[nodiscard]] std::uint64_t revision() {
    update();
    return revision_;
  }
  /// The pages in which rows match, or would but for the pools, in the order of visits.
  [[nodiscard]] std::span<const PageList::Entry> pages() {
    update();
    return pages_.entries();
  }
  /// The pool whose order the runs follow, or null if they follow the pages or there are none.
  [[nodiscard]] const SparseSet* driving_pool();

  template <class F>
  void for_each_entity(F&& visit) {
    for (const RunRef run : runs()) {
      for (const Entity entity : run.entities()) visit(entity);
    }
  }

  [[nodiscard]] bool matches(Entity entity) const noexcept;
  /// If the entity matches, fills a run of that one row.
  [[nodiscard]] bool fetch(Entity entity, RunSlot run) const noexcept;
  /// Appends a fetched row, extending the last run where the row follows it in every column.
  void append_row(RunBuffer& runs, RunRef row) const;

  /// No pool has a say in which entities match.
  [[nodiscard]] bool ignores_pools() const noexcept;
  /// No pool has a say in which entities match, and every column is in the pages.
  [[nodiscard]] bool is_paged() const noexcept { return is_paged_; }

  /// Counts the write terms as changed in these runs, which may be sparse.
  void note_writes(Runs runs, std::uint64_t own_version) noexcept {
    if (!has_writes_) return;
    if (stamped_ != load_relaxed(stores_->version) || stores_->observers.any_changed_logs())
      note_any_writes(runs, own_version);
  }
  /// Counts the write terms as changed in the first `rows` rows of one run. With `only`, just that component.
  void note_writes(RunRef run, std::size_t rows, std::uint64_t own_version,
                   const Component* only = nullptr) const noexcept;

  // For the PlanCache, which first makes room, in the plan and in the stale flags of the pool.

  void make_room_for_pool(const Component& pooled);
  /// Does nothing for a pool that has no say in the plan.
  void add_pool(SparseSet& pool) noexcept;
  /// Takes the plan out of the stale flags of its pools, where it must be the last.
  void withdraw() noexcept;
  void detach() noexcept;
  [[nodiscard]] std::size_t bytes() const noexcept;

  /// The address of the interned list that it was last found by.
  std::atomic<const Term*> found_by = nullptr;
  /// For the PlanCache: the counts of running loops that a pass raises. It only grows.
  std::vector<std::atomic<std::uint32_t>*> writer_counts;

 private:
  friend class PageMatch;
  class RunWriter;

  struct PoolFilter {
    const Component* component;
    SparseSet* pool = nullptr;

    [[nodiscard]] bool contains(Entity entity) const noexcept { return pool != nullptr && pool->contains(entity); }
  };

  /// An AnyOf, or an in_domains.
  struct Clause {
    std::vector<const Component*> paged{};
    std::vector<PoolFilter> pooled{};
    std::vector<Domain> domains{};

    [[nodiscard]] bool covers(const Component& component) const noexcept;
    /// Calls `visit(column)` for those of the page that meet the clause.
    template <class F>
    void for_each_column(const PageStore& pages, std::uint32_t id, F&& visit) const {
      for (const Component* component : paged) {
        if (const Column* column = pages.column(id, *component)) visit(*column);
      }
      for (const Column& column : domains.empty() ? std::span<Column>() : pages[id].all_columns()) {
        if (covers(column.component())) visit(column);
      }
    }
  };

  struct Driver {
    const SparseSet* pool = nullptr;
    const GroupData* group = nullptr;
    /// How many of the pool's entries can match. `absent` if the pages drive.
    std::uint32_t size = SparseSet::absent;
  };

  /// Some of the runs of a plan in which pools have a say. No run crosses into the next.
  struct Segment {
    std::size_t first_run;
    std::size_t rows = 0;
    /// The world's version when its write terms were last stamped.
    std::uint64_t stamped = 0;
  };

  /// Runs that are made from the others when they are asked for.
  struct DerivedRuns {
    RunBuffer runs;
    std::atomic<std::uint64_t> revision = 0;
  };

  [[noreturn]] static void fail_without_world();
  void add_term(const Term& term);
  /// Takes the joined term at `first` and all that it holds, and returns the index of the next.
  std::size_t add_join(std::size_t first);
  [[nodiscard]] bool passes_pools(Entity entity, Location location) const noexcept;
  [[nodiscard]] bool passes_page(Location location) const noexcept;
  [[nodiscard]] const void* value_of(const Source& source, Entity entity, Location location) const noexcept;

  void update() {
    if (cursor_.load(std::memory_order_acquire) != stores_->pages.journal().head() ||
        stale_.load(std::memory_order_acquire)) [[unlikely]] {
      catch_up();
    }
  }
  void catch_up();
  /// Brings pages_ up to date, under the world's mutex.
  void mend_pages();
  /// False if the journal no longer has all the changes, or they are so many that starting again is quicker.
  bool find_changed_pages(TempVector<PageList::Key>& changed);
  void find_all_pages(TempVector<PageList::Key>& found) const;
  [[nodiscard]] Runs dense_runs();
  /// Picks the smallest source.
  [[nodiscard]] Driver choose_driver() const noexcept;
  void build_row_runs();
  /// If a required external pool is much smaller than the world, finds the matches through it, in the pages' order.
  [[nodiscard]] bool find_rows_by_external_pool(TempVector<std::uint64_t>& ranks) const;
  void build_from_pages();
  /// If the driver's pools hold every column and all of their rows match, makes runs of their arrays.
  [[nodiscard]] bool take_whole_pool(const Driver& driver);
  /// Appends the runs of one chunk of the driver, as a segment.
  void add_pool_chunk(const Driver& driver, std::uint32_t chunk);
  /// Makes again the segments whose ids have changed, and returns the first of the chunks that have yet to be added.
  [[nodiscard]] std::uint32_t mend_pool_chunks(const Driver& driver);
  void keep_segments(std::size_t count);
  void note_any_writes(Runs runs, std::uint64_t own_version) noexcept;
  void stamp_row_runs(std::uint64_t version) noexcept;
  void note_page_writes(std::uint64_t own_version) noexcept;

  ObservedStores* stores_;
  /// How much of the page journal it has read. 0 makes it start again.
  std::atomic<std::uint64_t> cursor_ = 0;
  /// The runs that depend on pools must be built again.
  std::atomic<bool> stale_ = true;
  bool is_paged_ = false;
  bool has_writes_ = false;

  bool reads_changes_ = false;

  bool has_paged_column_ = false;
  bool has_pooled_column_ = false;
  /// The matching pages, with runs only for a plan that is_paged.
  PageList pages_;
  /// The world's version when all the runs were last stamped; another pass need not stamp them again.
  std::uint64_t stamped_ = 0;
  std::uint64_t revision_ = 0;
  std::vector<Source> sources_;

  /// The runs of a plan in which pools have a say.
  RunBuffer row_runs_;
  /// Where each of those starts in the pages.
  std::vector<Location> row_starts_;
  std::vector<Segment> segments_;
  std::size_t row_count_ = 0;
  /// While the pages stay as they are, the ids of the one pool that drives, and where its arrays were. Otherwise empty.
  std::vector<Entity> seen_ids_;
  std::pair<const void*, const void*> seen_arrays_;
  DerivedRuns dense_;
  /// By joined_runs' argument.
  std::array<DerivedRuns, 2> joined_;
  /// The rows of those, in runs that are as long as the plan's own allow, for noting their writes.
  std::array<RunBuffer, 2> joined_rows_;
  /// The revision of the shared joined runs and the world's version, when they were last stamped.
  std::pair<std::uint64_t, std::uint64_t> joined_stamped_;
  /// Rises whenever a paged value that a joined term asks for may have come, gone or moved.
  std::uint64_t joined_changes_ = 0;

  /// The ColumnTable::bit of the components that every match has, of all that have a say, and of the joined terms.
  std::uint32_t required_bits_ = 0;
  std::uint32_t named_bits_ = 0;
  std::uint32_t joined_bits_ = 0;
  std::vector<Term> terms_;
  DomainFilters domains_;
  std::vector<const Component*> required_;
  std::vector<const Component*> excluded_;
  std::vector<PoolFilter> required_pools_;
  std::vector<PoolFilter> excluded_pools_;
  std::vector<Clause> clauses_;
  std::vector<Join> joins_;
  std::vector<PoolFilter> joined_pools_;
  std::vector<SparseSet*> pools_;
};

}  // namespace quire::detail

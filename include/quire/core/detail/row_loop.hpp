// The typed loops over a query's runs: the only part of iteration that is compiled into the user's program.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <iterator>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>

#include "quire/core/detail/compiler.hpp"
#include "quire/core/detail/copied_terms.hpp"
#include "quire/core/detail/query_handle.hpp"
#include "quire/core/terms.hpp"

// The loop is kept out of line, with the callback flattened into it, so that it can be compiled once for each
// instruction set. GCC's -O2 vectorises only loops that need no run-time checks, so it is given the rules of -O3.
#if defined(__OPTIMIZE__) && defined(__clang__)
#define QUIRE_DETAIL_ROW_LOOP gnu::noinline, gnu::flatten
#elif defined(__OPTIMIZE__) && defined(__GNUC__)
#define QUIRE_DETAIL_ROW_LOOP gnu::noinline, gnu::flatten, gnu::optimize("tree-vectorize", "vect-cost-model=dynamic")
#else
#define QUIRE_DETAIL_ROW_LOOP
#endif

// AVX2 without FMA rounds exactly as the baseline does. MinGW's GCC does not align its stack for AVX.
#if defined(__OPTIMIZE__) && defined(__GNUC__) && defined(__x86_64__) && !defined(__AVX2__) && !defined(_WIN32) && \
    !defined(QUIRE_NO_AVX2)
#define QUIRE_DETAIL_PICKS_AVX2
#endif

namespace quire::detail {

[[nodiscard]] bool processor_has_avx2() noexcept;

/// Lets a callback take a pointer or a Mut as `auto&`, as it does the other arguments.
template <class T>
[[gnu::always_inline]] inline T& as_lvalue(T&& argument) noexcept {
  return static_cast<T&>(argument);
}

template <class Columns, class Indices>
struct RowsOf;

template <class... Columns, std::size_t... I>
struct RowsOf<TypeList<Columns...>, std::index_sequence<I...>> {
  /// Room for one run.
  using Cells = std::array<Cell, run_header + sizeof...(Columns)>;

  template <class Column>
  using Argument = decltype(Column::row(nullptr, 0, nullptr, WriteContext{}));
  using Tuple = std::tuple<Argument<Columns>...>;
  using TupleWithEntity = std::tuple<Entity, Argument<Columns>...>;

  template <class F>
  static constexpr bool takes_entity = std::is_invocable_v<F&, Entity, Argument<Columns>&...>;
  template <class F>
  static constexpr bool takes_values = std::is_invocable_v<F&, Argument<Columns>&...>;

  template <class F, class... First>
  static constexpr bool copies_a_term = takes_a_copy<std::remove_cv_t<F>, First..., Argument<Columns>...>();

  template <bool WithEntity>
  static auto tuple([[maybe_unused]] RunRef run, [[maybe_unused]] std::size_t row,
                    [[maybe_unused]] const WriteContext& context) noexcept {
    if constexpr (WithEntity) {
      return TupleWithEntity(run.ids()[row], Columns::row(column<Columns>(run, I), row, run.ids(), context)...);
    } else {
      return Tuple(Columns::row(column<Columns>(run, I), row, run.ids(), context)...);
    }
  }

  /// Calls `callback` for each row from `progress.run` on. `F` is a reference, or a value to be copied into the loop.
  template <class F, bool WithEntity, bool Sparse>
  static void each(Progress& progress, const WriteContext& context, std::remove_reference_t<F>& callback) {
    while (progress.run != progress.end) {
      if constexpr (Sparse) {
        if (progress.run.is_sparse()) {
          each_sparse<F, WithEntity>(progress, context, callback);
          continue;
        }
      }
#ifdef QUIRE_DETAIL_PICKS_AVX2
      static const bool wide = processor_has_avx2();
      if (wide) {
        each_avx2<F, WithEntity>(progress, context, callback);
        continue;
      }
#endif
      each_baseline<F, WithEntity>(progress, context, callback);
    }
  }

  template <class F>
  static void call_with_run(F& callback, RunRef run) {
    const std::span<const Entity> ids = run.entities();
    if constexpr (std::is_invocable_v<F&, std::span<const Entity>, std::span<typename Columns::Value>...>) {
      callback(ids, Columns::run(run.column(I), ids.size())...);
    } else {
      static_assert(std::is_invocable_v<F&, std::span<typename Columns::Value>...>,
                    "quire: each_run's callback takes std::span<const Entity>, then a std::span for each term that is "
                    "not a filter, const where the term is");
      callback(Columns::run(run.column(I), ids.size())...);
    }
  }

 private:
  template <class Column>
  static typename Column::Value* column(RunRef run, std::size_t index) noexcept {
    return static_cast<typename Column::Value*>(run.column(index));
  }

  /// Hands the loop's position over only when it is left, so that the position stays in registers.
  struct Position {
    Progress& progress;
    RunRef run = progress.run;
    std::size_t row = 0;

    ~Position() {
      progress.run = run;
      progress.row = row;
    }
  };

  template <bool WithEntity, class F>
  [[gnu::always_inline]] static void call(F& callback, [[maybe_unused]] const Entity* ids,
                                          [[maybe_unused]] std::size_t row,
                                          [[maybe_unused]] const WriteContext& context,
                                          typename Columns::Value*... columns) {
    if constexpr (WithEntity) {
      callback(Entity(ids[row]), as_lvalue(Columns::row(columns, row, ids, context))...);
    } else {
      callback(as_lvalue(Columns::row(columns, row, ids, context))...);
    }
  }

  // Stops at a sparse run. No __restrict and no ivdep: a callback may reach any row of any column.
  template <class F, bool WithEntity>
  [[gnu::always_inline]] static void each_inline(Progress& progress, const WriteContext& context,
                                                 std::remove_reference_t<F>& original) {
    F callback = original;
    const RunRef end = progress.end;
    for (Position at{progress}; at.run != end && !at.run.is_sparse(); ++at.run) {
      const Entity* const ids = at.run.ids();
      const std::size_t rows = at.run.size();
      [[maybe_unused]] const std::tuple columns{column<Columns>(at.run, I)...};
      if (const RunRef next = at.run + 1; next != end) (QUIRE_DETAIL_PREFETCH(next.column(I)), ...);
      for (at.row = 0; at.row < rows; ++at.row)
        call<WithEntity>(callback, ids, at.row, context, std::get<I>(columns)...);
    }
  }

  // Takes short runs of either kind, and stops at a long one.
  template <class F, bool WithEntity>
  [[QUIRE_DETAIL_ROW_LOOP]] static void each_sparse(Progress& progress, const WriteContext& context,
                                                    std::remove_reference_t<F>& original) {
    F callback = original;
    const RunRef end = progress.end;
    for (Position at{progress}; at.run != end && (at.run.is_sparse() || at.run.size() < 32); ++at.run) {
      const Entity* const ids = at.run.ids();
      [[maybe_unused]] const std::tuple columns{column<Columns>(at.run, I)...};
      std::uint64_t rows = at.run.is_sparse() ? at.run.mask() : (std::uint64_t{1} << at.run.size()) - 1;
      for (; rows != 0; rows &= rows - 1) {
        at.row = static_cast<unsigned>(std::countr_zero(rows));
        call<WithEntity>(callback, ids, at.row, context, std::get<I>(columns)...);
      }
    }
  }

  template <class F, bool WithEntity>
  [[QUIRE_DETAIL_ROW_LOOP]] static void each_baseline(Progress& progress, const WriteContext& context,
                                                      std::remove_reference_t<F>& callback) {
    each_inline<F, WithEntity>(progress, context, callback);
  }

#ifdef QUIRE_DETAIL_PICKS_AVX2
  template <class F, bool WithEntity>
  [[QUIRE_DETAIL_ROW_LOOP, gnu::target("avx2")]] static void each_avx2(Progress& progress, const WriteContext& context,
                                                                       std::remove_reference_t<F>& callback) {
    each_inline<F, WithEntity>(progress, context, callback);
  }
#endif
};

template <class... Columns>
auto rows_of(TypeList<Columns...>) -> RowsOf<TypeList<Columns...>, std::index_sequence_for<Columns...>>;

template <class... Terms>
using Rows = decltype(rows_of(ColumnsOf<Terms...>{}));

template <bool TakesCopy>
consteval void check_no_copy() {
  static_assert(!TakesCopy,
                "quire: the callback takes a component as a copy, so what it writes would be lost. Take it as T& or "
                "auto&, or if it only reads, write the term as const T");
}

/// A generic callback fits both forms; asking about the form without the entity first keeps it from being compiled
/// against arguments that it was not written for.
template <class R, class F>
consteval bool passes_entity() {
  if constexpr (R::template takes_values<F>) {
    check_no_copy<R::template copies_a_term<F>>();
    return false;
  } else if constexpr (R::template takes_entity<F>) {
    check_no_copy<R::template copies_a_term<F, Entity>>();
    return true;
  } else {
    static_assert(R::template takes_entity<F>,
                  "quire: the callback takes an optional Entity, then one parameter for each term that is not a "
                  "filter: T& for T, const T& for const T, T* for Optional<T>, Mut<T> for Mut<T>");
    return true;
  }
}

/// A loop over its own copy of a closure keeps the captures in registers, since no store can alias them. The copy is
/// made only where the caller cannot tell: of a temporary, or of a lambda that is not mutable.
template <class R, class F, bool WithEntity>
consteval bool copies_callback() {
  using Plain = std::remove_cvref_t<F>;
  if constexpr (!std::is_class_v<Plain>) {
    return false;
  } else if constexpr (!std::is_trivially_copy_constructible_v<Plain> || sizeof(Plain) > 256) {
    return false;
  } else if constexpr (!std::is_lvalue_reference_v<F>) {
    return true;
  } else if constexpr (std::is_copy_assignable_v<Plain>) {
    return false;  // not a closure with captures
  } else if constexpr (WithEntity) {
    return R::template takes_entity<const Plain>;
  } else {
    return R::template takes_values<const Plain>;
  }
}

/// Sparse runs make a pass go in several legs, each with a fresh copy of the callback if it is copied. So they are only
/// for one that is not copied, or has no state of its own to lose.
template <class R, class F>
consteval bool takes_sparse_runs() {
  using Plain = std::remove_cvref_t<F>;
  constexpr bool with_entity = passes_entity<R, std::remove_reference_t<F>>();
  if constexpr (!copies_callback<R, F, with_entity>() || std::is_empty_v<Plain>) {
    return true;
  } else if constexpr (with_entity) {
    return R::template takes_entity<const Plain>;
  } else {
    return R::template takes_values<const Plain>;
  }
}

/// Runs the rows from `progress.run` to `progress.end`.
template <class R, bool Sparse = false, class F>
void run_rows(Progress& progress, const WriteContext& context, F&& callback) {
  using Callback = std::remove_reference_t<F>;
  constexpr bool with_entity = passes_entity<R, Callback>();
  using Held = std::conditional_t<copies_callback<R, F, with_entity>(), Callback, Callback&>;
  R::template each<Held, with_entity, Sparse>(progress, context, callback);
}

/// Tells a Loop how far it got if it is left early.
struct StopGuard {
  Loop& loop;
  Progress progress{loop.begin(), loop.end()};

  ~StopGuard() {
    if (progress.run != progress.end) loop.stop_at(progress.run, progress.row + 1);
  }
};

/// The iterator of a range-for. It owns the pass, which ends when the iterator does.
template <class R, bool WithEntity>
class RowIterator {
 public:
  using value_type = std::conditional_t<WithEntity, typename R::TupleWithEntity, typename R::Tuple>;
  using difference_type = std::ptrdiff_t;

  explicit RowIterator(const QueryHandle& query)
      : loop_(query, Loop::Writes::counted, Loop::Form::any), run_(loop_.begin()) {
    enter_run();
  }
  RowIterator(RowIterator&&) noexcept = default;
  RowIterator& operator=(RowIterator&& other) noexcept {
    report();
    loop_ = std::move(other.loop_);
    run_ = other.run_;
    row_ = other.row_;
    rows_ = other.rows_;
    later_rows_ = other.later_rows_;
    return *this;
  }
  ~RowIterator() { report(); }

  value_type operator*() const noexcept { return R::template tuple<WithEntity>(run_, row_, loop_.context()); }

  RowIterator& operator++() noexcept {
    if (++row_ != rows_) [[likely]] {
      return *this;
    }
    if (later_rows_ != 0) {
      enter_next_row();
    } else {
      ++run_;
      enter_run();
    }
    return *this;
  }
  void operator++(int) noexcept { ++*this; }

  bool operator==(std::default_sentinel_t /*end*/) const noexcept { return rows_ == 0; }

 private:
  void enter_run() noexcept {
    row_ = 0;
    rows_ = run_ != loop_.end() ? run_.size() : 0;
    if (rows_ == 0 || !run_.is_sparse()) return;
    later_rows_ = run_.mask();
    enter_next_row();
  }
  void enter_next_row() noexcept {
    row_ = static_cast<unsigned>(std::countr_zero(later_rows_));
    rows_ = row_ + 1;
    later_rows_ &= later_rows_ - 1;
  }
  void report() noexcept {
    if (rows_ != 0) loop_.stop_at(run_, row_ + 1);
  }

  Loop loop_;
  RunRef run_;
  std::size_t row_ = 0;
  std::size_t rows_ = 0;
  /// In a sparse run, a bit for each row that is still to come.
  std::uint64_t later_rows_ = 0;
};

}  // namespace quire::detail

// A run is a number of rows that lie together in every column of a query.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "quire/core/entity.hpp"

namespace quire::detail {

/// A run is stored as consecutive cells: its ids, its number of rows, and then the address of each column. A list that
/// may have sparse runs gives each run one more, for a mask.
union Cell {
  const Entity* ids;
  std::size_t rows;
  void* column;
  std::uint64_t mask;
};

inline constexpr std::size_t run_header = 2;
/// In a run's number of rows: it has at most 64, and only those of its mask match. Only a typed loop is given such
/// runs.
inline constexpr std::size_t sparse_flag = ~(~std::size_t{0} >> 1);

/// Points at one run of a list, and is that list's iterator.
class RunRef {
 public:
  RunRef() = default;
  RunRef(const Cell* cells, std::size_t columns, std::size_t stride) noexcept
      : cells_(cells), shape_((std::uint64_t{columns} << 32) | stride) {}

  [[nodiscard]] const Entity* ids() const noexcept { return cells_[0].ids; }
  [[nodiscard]] std::size_t size() const noexcept { return cells_[1].rows & ~sparse_flag; }
  [[nodiscard]] std::span<const Entity> entities() const noexcept { return {ids(), size()}; }
  [[nodiscard]] std::size_t columns() const noexcept { return static_cast<std::size_t>(shape_ >> 32); }
  /// Null for an optional column that is absent.
  [[nodiscard]] void* column(std::size_t index) const noexcept { return cells_[run_header + index].column; }
  [[nodiscard]] bool is_sparse() const noexcept { return (cells_[1].rows & sparse_flag) != 0; }
  /// For a sparse run, a bit for each row that matches.
  [[nodiscard]] std::uint64_t mask() const noexcept { return cells_[stride() - 1].mask; }
  [[nodiscard]] std::span<const Cell> cells() const noexcept { return {cells_, stride()}; }

  RunRef operator*() const noexcept { return *this; }
  RunRef operator+(std::size_t runs) const noexcept {
    RunRef later = *this;
    later.cells_ += runs * stride();
    return later;
  }
  RunRef& operator++() noexcept {
    cells_ += stride();
    return *this;
  }
  friend std::size_t operator-(RunRef last, RunRef first) noexcept {
    return static_cast<std::size_t>(last.cells_ - first.cells_) / last.stride();
  }
  friend bool operator==(RunRef left, RunRef right) noexcept { return left.cells_ == right.cells_; }

 private:
  [[nodiscard]] std::size_t stride() const noexcept { return static_cast<std::uint32_t>(shape_); }

  const Cell* cells_ = nullptr;
  /// The number of columns above the number of cells. As two words, each copy would wait for their stores.
  std::uint64_t shape_ = run_header;
};

/// A list of runs that something else owns.
class Runs {
 public:
  Runs() = default;
  Runs(RunRef first, RunRef last) noexcept : begin_(first), end_(last) {}

  [[nodiscard]] RunRef begin() const noexcept { return begin_; }
  [[nodiscard]] RunRef end() const noexcept { return end_; }
  [[nodiscard]] bool empty() const noexcept { return begin_ == end_; }
  [[nodiscard]] std::size_t size() const noexcept { return end_ - begin_; }
  /// For a list with no sparse run.
  [[nodiscard]] std::size_t rows() const noexcept {
    std::size_t sum = 0;
    for (const RunRef run : *this) sum += run.size();
    return sum;
  }

  friend bool operator==(const Runs&, const Runs&) = default;

 private:
  RunRef begin_;
  RunRef end_;
};

/// Writes one run into cells that something else owns.
class RunSlot {
 public:
  explicit RunSlot(std::span<Cell> cells) noexcept : RunSlot(cells.data(), cells.size() - run_header) {}
  RunSlot(Cell* cells, std::size_t columns) noexcept : cells_(cells), columns_(columns) {}

  void set_rows(const Entity* ids, std::size_t rows) const noexcept {
    cells_[0].ids = ids;
    cells_[1].rows = rows;
  }
  void add_rows(std::size_t rows) const noexcept { cells_[1].rows += rows; }
  void set_column(std::size_t index, const void* values) const noexcept {
    cells_[run_header + index].column = const_cast<void*>(values);
  }
  /// Makes it sparse, in a list that has room for masks.
  void set_mask(std::uint64_t mask) const noexcept {
    cells_[1].rows |= sparse_flag;
    cells_[run_header + columns_].mask = mask;
  }
  /// Copies a run that is not sparse.
  void assign(RunRef run) const noexcept {
    for (std::size_t i = 0; i < run_header + columns_; ++i) cells_[i] = run.cells()[i];
  }

  [[nodiscard]] RunRef run() const noexcept { return {cells_, columns_, run_header + columns_}; }

 private:
  Cell* cells_;
  std::size_t columns_;
};

/// Owns a list of runs.
class RunBuffer {
 public:
  RunBuffer() = default;
  explicit RunBuffer(std::size_t columns, bool with_masks = false) noexcept
      : columns_(columns), stride_(run_header + columns + (with_masks ? 1 : 0)) {}

  [[nodiscard]] Runs runs() const noexcept {
    const RunRef first(cells_.data(), columns_, stride_);
    return {first, first + size_};
  }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] RunSlot operator[](std::size_t run) noexcept { return {cells_.data() + (run * stride_), columns_}; }
  [[nodiscard]] RunSlot back() noexcept { return (*this)[size_ - 1]; }

  /// The new run's cells have no particular values.
  RunSlot add() {
    resize(size_ + 1);
    return back();
  }
  /// New runs have no particular values.
  void resize(std::size_t runs) {
    if (runs * stride_ > cells_.size()) [[unlikely]] {
      cells_.resize((std::max)(runs * stride_, cells_.size() + (cells_.size() / 2)));
    }
    size_ = runs;
  }
  void clear() noexcept { size_ = 0; }
  /// Overwrites runs from `place` on with those of a list of the same layout, which may be a part of this one.
  void overwrite(std::size_t place, Runs runs) noexcept {
    if (runs.empty()) return;
    const Cell* first = runs.begin().cells().data();
    std::memmove(cells_.data() + (place * stride_), first,
                 static_cast<std::size_t>(runs.end().cells().data() - first) * sizeof(Cell));
  }
  [[nodiscard]] std::size_t bytes() const noexcept { return cells_.capacity() * sizeof(Cell); }

 private:
  std::vector<Cell> cells_;
  std::size_t size_ = 0;
  std::size_t columns_ = 0;
  std::size_t stride_ = run_header;
};

}  // namespace quire::detail

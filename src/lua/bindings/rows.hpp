// The loops that a script has open, and the handles through which it reaches their rows.
//
// A handle is a light userdata, so a row costs no allocation, and yet no two rows share one. It holds no address, only
// numbers that are looked up at each use: from the top, its loop, its row in that loop, its column, and its shape.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "lua/bindings/references.hpp"
#include "quire/core/untyped_query.hpp"

namespace quire::detail::scripting {

static_assert(sizeof(void*) == 8, "quire: quire::lua packs a row's handle into a pointer of 64 bits");

struct RowHandle {
  static constexpr std::uint64_t shapes = 1 << 14;
  static constexpr std::size_t columns = 16;
  static constexpr std::uint64_t loops = 1 << 22;

  [[nodiscard]] static constexpr RowHandle of_loop(std::uint64_t serial) noexcept { return {serial << 42}; }
  [[nodiscard]] constexpr RowHandle at_row(std::uint64_t row) const noexcept { return {(loop() << 42) | (row << 18)}; }
  [[nodiscard]] constexpr RowHandle part(std::uint64_t column, std::uint64_t shape) const noexcept {
    return {(bits >> 18 << 18) | (column << 14) | shape};
  }

  [[nodiscard]] constexpr std::uint64_t loop() const noexcept { return bits >> 42; }
  [[nodiscard]] constexpr std::size_t row() const noexcept { return (bits >> 18) & 0xFFFFFF; }
  [[nodiscard]] constexpr std::size_t column() const noexcept { return (bits >> 14) & 15; }
  /// 0 for the handle of the loop itself.
  [[nodiscard]] constexpr std::size_t shape() const noexcept { return bits & (shapes - 1); }
  [[nodiscard]] constexpr bool same_row(RowHandle other) const noexcept { return bits >> 18 == other.bits >> 18; }

  std::uint64_t bits = 0;
};

/// A structure or array that lies at a fixed offset in a component.
struct RowShape {
  struct ShapeMember {
    enum class Kind : std::uint8_t { float32, float64, int32, shape, other };

    /// The address of its interned name.
    const void* key;
    std::size_t offset;
    Kind kind;
    std::uint16_t shape;
  };

  /// With no entity and no loop.
  Reference reference;
  std::vector<ShapeMember> members;
  /// The members are an array's items, in order.
  bool numbered = false;
};

/// What each step of a loop gives the script.
enum class Step : std::uint8_t { row, batch };

/// The rows of one run that are in a batch.
struct BatchPart {
  RunRef run;
  std::size_t first;
  std::size_t count;
  /// How many of the batch's rows come before these.
  std::size_t before;
};

/// One pass over a query. Its terms only read, and each value counts as changed when the script writes it.
class OpenLoop {
 public:
  struct LoopColumn {
    ComponentId component;
    std::size_t size = 0;
    std::uint16_t shape = 0;
    bool writable = false;
    /// Its values are other entities'.
    bool joined = false;
    /// In the current row. Null for an absent optional value.
    std::byte* value = nullptr;
    /// The rows of this run that were written, and that the world has not been told of.
    std::size_t written_first = 0;
    std::size_t written_end = 0;
    /// A handle cannot say whether it was taken before or after a replacement. So once a part of this row's value may
    /// have been replaced, the row gives out references, and its handles take their way.
    bool replaced = false;
    /// A value in a row that is still to come may have been replaced.
    bool replaced_elsewhere = false;
  };

  OpenLoop(std::uint64_t number, const UntypedQuery& query, std::vector<LoopColumn> passed, std::uint64_t replacements,
           Step each_step);

  /// False at the end.
  bool advance();
  /// Takes up to `most` rows, all of which have the same optional values. False at the end.
  bool advance_batch(std::size_t most);
  [[nodiscard]] std::span<const BatchPart> batch() const noexcept { return batch_; }
  [[nodiscard]] std::size_t batch_size() const noexcept { return visited_ - batch_start_; }
  /// How many rows came before the batch.
  [[nodiscard]] std::size_t batch_start() const noexcept { return batch_start_; }

  void note_write(LoopColumn& column) noexcept {
    if (column.written_end != row_ && column.written_end != row_ + 1) {
      report_writes(column);
      column.written_first = row_;
    }
    column.written_end = row_ + 1;
  }
  /// Tells the world of the rows that were written since it was last told.
  void report_writes() noexcept {
    for (LoopColumn& column : columns) report_writes(column);
  }
  void note_replacement(Entity replaced, ComponentId component) noexcept;
  /// Applies what the world has queued, if this is the outermost loop.
  void finish();

  [[nodiscard]] Entity entity() const noexcept { return run_.ids()[row_]; }

  /// Points a reference at the row and the column of a handle. Its entity is null unless the loop has been there.
  void locate(Reference& reference, RowHandle handle) const noexcept;
  /// The value in a joined column of a row that the loop has reached.
  [[nodiscard]] const void* joined_value(RowHandle handle) const noexcept;
  [[nodiscard]] const WriteContext& context() const noexcept { return loop_.context(); }
  [[nodiscard]] std::size_t runs() const noexcept { return loop_.runs().size(); }

  /// For a query that picks its own rows, how many there are. Otherwise 0.
  [[nodiscard]] std::size_t picked_rows() const noexcept { return picked_rows_; }
  /// The memory that the picked rows take.
  [[nodiscard]] std::size_t bytes() const noexcept {
    return picked_rows_ == 0 ? 0 : (runs() * run_.cells().size_bytes()) + (picked_rows_ * sizeof(Entity));
  }

  const std::uint64_t serial;
  /// Reference::taken for all of its handles.
  const std::uint64_t taken;
  const Step step;
  RowHandle current;
  std::vector<LoopColumn> columns;

 private:
  void report_writes(LoopColumn& column) noexcept;
  [[nodiscard]] std::size_t run_of_row(std::size_t row) const noexcept;

  QueryHandle query_;
  Loop loop_;
  RunRef run_;
  std::size_t row_ = 0;
  std::size_t visited_ = 0;
  std::size_t picked_rows_ = 0;
  /// How many rows came before each run so far.
  std::vector<std::size_t> run_starts_;
  std::vector<BatchPart> batch_;
  std::size_t batch_start_ = 0;
};

class OpenLoops {
 public:
  /// Pushes the four values of a generic for.
  int open(lua_State* state, const UntypedQuery& query, std::vector<OpenLoop::LoopColumn> columns, Step step);
  void close(const OpenLoop& loop);
  /// For the loops that an error, a coroutine or a hand-made iteration has left. It ends all that are newer than
  /// the loop with that serial, whatever throws.
  void close_all(std::uint64_t after = 0);
  /// The serial of the latest loop.
  [[nodiscard]] std::uint64_t opened() const noexcept { return opened_; }
  /// Call it before anything that may ask the world what has changed.
  void report_writes() const noexcept {
    for (const auto& loop : open_) loop->report_writes();
  }
  void note_replacement(Entity entity, ComponentId component) const noexcept {
    for (const auto& loop : open_) loop->note_replacement(entity, component);
  }
  /// What the open loops keep.
  [[nodiscard]] std::size_t bytes() const noexcept;
  [[nodiscard]] const OpenLoop& innermost() const noexcept { return *open_.back(); }

  /// Null if that loop has ended.
  [[nodiscard]] OpenLoop* find(RowHandle handle) const noexcept {
    // NOLINTNEXTLINE(modernize-loop-convert): <ranges> is a large header for one loop
    for (auto loop = open_.rbegin(); loop != open_.rend(); ++loop) {
      if ((*loop)->current.loop() == handle.loop()) return loop->get();
    }
    return nullptr;
  }
  [[nodiscard]] OpenLoop* find(std::uint64_t serial) const noexcept;

  [[nodiscard]] const RowShape& shape(RowHandle handle) const noexcept { return shapes_[handle.shape()]; }
  /// 0 if its values must take the general way.
  [[nodiscard]] std::uint16_t shape_of(lua_State* state, ComponentId component);

 private:
  std::uint16_t add_shape(lua_State* state, const Reference& reference, const TypeInfo* type, std::size_t offset);

  std::vector<std::unique_ptr<OpenLoop>> open_;
  std::uint64_t opened_ = 0;
  std::vector<RowShape> shapes_ = std::vector<RowShape>(1);
  std::map<ComponentId, std::uint16_t> shape_of_;
};

/// Gives light userdata their metatable. Handles are the only ones that a script ever holds.
void open_rows(lua_State* state);
/// For the function that a generic for calls: moves the loop at index 1 on by one step. At its end it closes the loop
/// and returns null.
[[nodiscard]] OpenLoop* take_step(lua_State* state, Step step);
/// What the handle at an index stands for. An error if its loop has ended.
[[nodiscard]] Reference reference_of_handle(lua_State* state, int index);

}  // namespace quire::detail::scripting

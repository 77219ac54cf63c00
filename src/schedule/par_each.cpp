// Cuts one pass over a query into chunks of rows, for an executor's threads.
#include <algorithm>

#include "core/core.hpp"
#include "schedule/crew.hpp"

namespace quire::detail {
namespace {

using VisitRuns = FunctionRef<void(Progress&, const WriteContext&)>;

struct RowRange {
  /// It starts at this row of this run.
  const Cell* run;
  std::size_t row;
  std::size_t rows;

  void skip(std::size_t count, std::size_t stride) noexcept {
    rows -= count;
    for (row += count; rows != 0 && row >= run[1].rows; run += stride) row -= run[1].rows;
  }
};

class ParallelPass final : public Work {
 public:
  struct Share : RowRange {
    Chunk chunk;
    FirstException thrown{};
  };

  ParallelPass(const Plan& plan, const Loop& loop, VisitRuns visit, std::span<Share> shares)
      : Work(shares.size(), true), plan_(plan), loop_(loop), visit_(visit), shares_(shares) {
    parts_.resize(shares.size() * plan.stride());
  }

  void run(std::size_t index, SpanTime& now) noexcept override {
    Task task(*plan_.core(), around_);
    if (around_ != nullptr) {
      task.system = around_->system;
      task.access = around_->core == task.core ? around_->access : nullptr;
    }
    Share& share = shares_[index];
    task.chunk = &share.chunk;
    // Stopping at a throw would leave undone a number of rows that depends on where the shares are cut.
    while (share.rows != 0) share.thrown.run([&] { visit_some(share, &parts_[index * plan_.stride()]); });
    now = {};
  }

  std::size_t take(bool /*owner*/) noexcept override { return taken_ < shares_.size() ? taken_++ : none; }
  void finish(std::size_t /*task*/) noexcept override {}
  [[nodiscard]] std::size_t offered() const noexcept override { return shares_.size() - taken_; }

 private:
  /// Visits a part of one run, or some whole ones, and takes off the share the rows that were reached.
  void visit_some(Share& share, Cell* part) const {
    const std::size_t stride = plan_.stride();
    Progress progress{share.run, share.run};
    for (std::size_t left = share.rows; share.row == 0 && left != 0 && progress.end[1].rows <= left;) {
      left -= progress.end[1].rows;
      progress.end += stride;
    }
    if (progress.end == progress.run) {
      cut_part(share, part);
      progress = {part, part + stride};
    }
    const OnExit advance([&, first = progress.run] {
      std::size_t reached = progress.run != progress.end ? progress.row + 1 : 0;
      for (const Cell* run = first; run != progress.run; run += stride) reached += run[1].rows;
      share.skip(reached, stride);
    });
    visit_(progress, loop_.context());
  }

  void cut_part(const Share& share, Cell* part) const noexcept {
    part[0].ids = share.run[0].ids + share.row;
    part[1].rows = std::min(share.rows, share.run[1].rows - share.row);
    for (std::size_t i = 0; i < plan_.sources().size(); ++i) {
      auto* column = static_cast<std::byte*>(share.run[run_header + i].column);
      part[run_header + i].column =
          column != nullptr ? column + (share.row * plan_.sources()[i].component->size) : nullptr;
    }
  }

  const Plan& plan_;
  const Loop& loop_;
  VisitRuns visit_;
  std::span<Share> shares_;
  /// For each share, the cells of a part of a run.
  Scratch<Cell> parts_;
  const Task* around_ = Task::current();
  std::size_t taken_ = 0;
};

/// Shares shrink as the pass goes on: the large ones cost little to hand out, and the small ones even out the finish.
void cut_into_shares(const Loop& loop, std::size_t stride, std::size_t threads, std::mutex& opening,
                     Scratch<ParallelPass::Share>& shares) {
  RowRange left{loop.begin(), 0, 0};
  for (const Cell* run = loop.begin(); run != loop.end(); run += stride) left.rows += run[1].rows;
  const std::size_t smallest = threads == 1 ? left.rows : std::max<std::size_t>(left.rows / (256 * threads), 1);
  while (left.rows != 0) {
    std::size_t rows = std::max(left.rows / (4 * threads), smallest);
    if (rows > 64) rows = round_up(rows, 64);  // whole cache lines and vectors
    rows = std::min(rows, left.rows);
    shares.push_back({{left.run, left.row, rows}, Chunk(opening)});
    left.skip(rows, stride);
  }
}

Executor& executor_for(const Core& core) {
  if (const Task* task = Task::current()) return *task->executor;
  return core.executor != nullptr ? *core.executor : ThreadPool::shared();
}

}  // namespace

void run_in_parallel(const QueryHandle& query, Executor* executor, VisitRuns visit) {
  Plan& plan = query.plan();
  Loop loop(query);
  if (const Task* task = Task::current(); task != nullptr && task->chunk != nullptr) {
    Progress progress{loop.begin(), loop.end()};
    visit(progress, loop.context());  // the outer pass has the threads
    loop.finish();
    return;
  }

  loop.stop_at(loop.begin(), 0);  // if there is no memory to start with, a change reader keeps its changes
  if (executor == nullptr) executor = &executor_for(*plan.core());
  const std::size_t threads = std::max<std::size_t>(executor->threads(), 1);
  std::mutex opening;
  Scratch<ParallelPass::Share> shares;
  cut_into_shares(loop, plan.stride(), threads, opening, shares);
  ParallelPass pass(plan, loop, visit, shares);
  loop.stop_at(loop.end(), 0);
  if (shares.size() > 1) {
    executor->crew().run(pass, threads);
  } else if (SpanTime now; !shares.empty()) {
    pass.run(0, now);
  }

  for (ParallelPass::Share& share : shares) share.chunk.merge();
  for (ParallelPass::Share& share : shares) share.thrown.rethrow();
  loop.finish();
}

}  // namespace quire::detail

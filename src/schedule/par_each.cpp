// Cuts one pass over a query into chunks of rows, for an executor's threads.
#include <algorithm>

#include "core/core.hpp"
#include "schedule/crew.hpp"

namespace quire::detail {
namespace {

using VisitRuns = FunctionRef<void(const Cell*, const Cell*, const WriteContext&)>;

class ParallelPass final : public Work {
 public:
  struct Share {
    /// It starts at this row of this run.
    const Cell* run;
    std::size_t row;
    std::size_t rows;
    Chunk chunk;
    FirstException thrown{};
  };

  ParallelPass(const Plan& plan, const Loop& loop, VisitRuns visit, std::span<Share> shares) noexcept
      : Work(shares.size(), true), plan_(plan), loop_(loop), visit_(visit), shares_(shares) {}

  void run(std::size_t index, Clock::time_point& now) noexcept override {
    Task task(*plan_.core(), around_);
    if (around_ != nullptr) {
      task.system = around_->system;
      task.access = around_->core == task.core ? around_->access : nullptr;
    }
    Share& share = shares_[index];
    task.chunk = &share.chunk;
    share.thrown.run([&] { visit_share(share); });
    now = {};
  }

  std::size_t take(bool /*owner*/) noexcept override { return taken_ < shares_.size() ? taken_++ : none; }
  void finish(std::size_t /*task*/) noexcept override {}
  [[nodiscard]] std::size_t offered() const noexcept override { return shares_.size() - taken_; }

 private:
  void visit_share(const Share& share) const {
    const std::size_t stride = plan_.stride();
    const Cell* run = share.run;
    std::size_t left = share.rows;
    if (share.row != 0) {
      const std::size_t rows = std::min(left, run[1].rows - share.row);
      visit_part(run, share.row, rows);
      left -= rows;
      run += stride;
    }
    const Cell* const first_whole = run;
    for (; left != 0 && run[1].rows <= left; run += stride) left -= run[1].rows;
    if (run != first_whole) visit_(first_whole, run, loop_.context());
    if (left != 0) visit_part(run, 0, left);
  }

  void visit_part(const Cell* run, std::size_t first, std::size_t rows) const {
    SmallArray<Cell, 64> part(plan_.stride());
    part[0].ids = run[0].ids + first;
    part[1].rows = rows;
    for (std::size_t i = 0; i < plan_.sources().size(); ++i) {
      auto* column = static_cast<std::byte*>(run[run_header + i].column);
      part[run_header + i].column = column != nullptr ? column + (first * plan_.sources()[i].component->size) : nullptr;
    }
    visit_(part.begin(), part.end(), loop_.context());
  }

  const Plan& plan_;
  const Loop& loop_;
  VisitRuns visit_;
  std::span<Share> shares_;
  const Task* around_ = Task::current();
  std::size_t taken_ = 0;
};

/// Shares shrink as the pass goes on: the large ones cost little to hand out, and the small ones even out the finish.
void cut_into_shares(const Loop& loop, std::size_t stride, std::size_t threads, std::mutex& opening,
                     Scratch<ParallelPass::Share>& shares) {
  std::size_t left = 0;
  for (const Cell* run = loop.begin(); run != loop.end(); run += stride) left += run[1].rows;
  const std::size_t smallest = threads == 1 ? left : std::max<std::size_t>(left / (256 * threads), 1);
  const Cell* run = loop.begin();
  std::size_t row = 0;
  while (left != 0) {
    std::size_t rows = std::max(left / (4 * threads), smallest);
    if (rows > 64) rows = round_up(rows, 64);  // whole cache lines and vectors
    rows = std::min(rows, left);
    shares.push_back({run, row, rows, Chunk(opening)});
    left -= rows;
    for (row += rows; left != 0 && row >= run[1].rows; run += stride) row -= run[1].rows;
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
    visit(loop.begin(), loop.end(), loop.context());  // the outer pass has the threads
    loop.finish();
    return;
  }

  if (executor == nullptr) executor = &executor_for(*plan.core());
  const std::size_t threads = std::max<std::size_t>(executor->threads(), 1);
  std::mutex opening;
  Scratch<ParallelPass::Share> shares;
  cut_into_shares(loop, plan.stride(), threads, opening, shares);
  ParallelPass pass(plan, loop, visit, shares);
  if (shares.size() > 1) {
    executor->crew().run(pass, threads);
  } else if (Clock::time_point now; !shares.empty()) {
    pass.run(0, now);
  }

  for (ParallelPass::Share& share : shares) share.chunk.merge();
  const auto failed = std::ranges::find_if(shares, [](const auto& share) { return static_cast<bool>(share.thrown); });
  if (failed != shares.end()) {
    // Any row may have been written, and a change reader must get again those that may not have been reached.
    plan.note_writes(loop.begin(), loop.end(), loop.context().own_version);
    loop.stop_at(failed->run, failed->row);
    failed->thrown.rethrow();
  }
  loop.finish();
}

}  // namespace quire::detail

#include <algorithm>

#include "core/access/blocks.hpp"
#include "lua/bindings/rows.hpp"

namespace quire::detail::scripting {

OpenLoop::OpenLoop(std::uint64_t number, const UntypedQuery& query, std::vector<LoopColumn> passed,
                   std::uint64_t replacements, Step each_step)
    : serial(number),
      taken(replacements),
      step(each_step),
      current(RowHandle::of_loop(number)),
      columns(std::move(passed)),
      query_(query.handle().share()),
      loop_(query_, Loop::Writes::ignored),
      run_(loop_.begin()),
      picked_rows_(query_.shared_state() ? loop_.runs().rows() : 0) {}

void OpenLoop::note_replacement(Entity replaced, ComponentId component) noexcept {
  for (LoopColumn& column : columns) {
    if (column.component != component) continue;
    column.replaced = true;
    if (visited_ == 0 || replaced != entity()) column.replaced_elsewhere = true;
  }
}

bool OpenLoop::advance() {
  if (visited_ != 0 && row_ + 1 < run_.size()) [[likely]] {
    ++row_;
    for (LoopColumn& column : columns) column.value += column.value != nullptr ? column.size : 0;
  } else {
    const RunRef next = visited_ != 0 ? run_ + 1 : run_;
    if (next == loop_.end()) return false;
    run_starts_.push_back(visited_);
    for (std::size_t index = 0; index < columns.size(); ++index) {
      report_writes(columns[index]);
      columns[index].value = static_cast<std::byte*>(next.column(index));
    }
    run_ = next;
    row_ = 0;
  }
  current = current.at_row(visited_++);
  return true;
}

bool OpenLoop::advance_batch(std::size_t most) {
  const auto has_other_values = [&](RunRef run) {
    for (std::size_t index = 0; index < columns.size(); ++index) {
      if ((run.column(index) == nullptr) != (run_.column(index) == nullptr)) return true;
    }
    return false;
  };
  batch_.clear();
  batch_start_ = visited_;
  while (batch_size() < most) {
    const bool starts_run = visited_ == 0 || row_ + 1 == run_.size();
    const RunRef run = starts_run && visited_ != 0 ? run_ + 1 : run_;
    if (run == loop_.end() || (!batch_.empty() && has_other_values(run))) break;
    const std::size_t first = starts_run ? 0 : row_ + 1;
    const std::size_t count = std::min(run.size() - first, most - batch_size());
    make_room(batch_);
    if (starts_run) run_starts_.push_back(visited_);
    batch_.push_back({run, first, count, batch_size()});
    run_ = run;
    row_ = first + count - 1;
    visited_ += count;
  }
  return !batch_.empty();
}

void OpenLoop::report_writes(LoopColumn& column) noexcept {
  if (column.written_first == column.written_end) return;
  note_written(*context().core, run_.ids()[column.written_first], column.written_end - column.written_first,
               *column.component.component(), context().own_version);
  column.written_first = column.written_end = 0;
}

void OpenLoop::finish() {
  report_writes();
  loop_.stop_at(run_, visited_ != 0 ? row_ + 1 : 0);
  loop_.finish();
}

std::size_t OpenLoop::run_of_row(std::size_t row) const noexcept {
  return static_cast<std::size_t>(std::ranges::upper_bound(run_starts_, row) - run_starts_.begin()) - 1;
}

void OpenLoop::locate(Reference& reference, RowHandle handle) const noexcept {
  // The numbers of loops come round again, so a very old handle may name any row and column.
  if (handle.row() >= visited_ || handle.column() >= columns.size() ||
      columns[handle.column()].component != reference.component)
    return;
  const std::size_t run = run_of_row(handle.row());
  reference.entity = (loop_.begin() + run).ids()[handle.row() - run_starts_[run]];
  reference.loop = serial;
  reference.taken = taken;
  if (!columns[handle.column()].joined) return;
  reference.home = Home::joined;
  reference.key = handle.part(handle.column(), 0).bits;
}

const void* OpenLoop::joined_value(RowHandle handle) const noexcept {
  // A run of a query with joins has one row.
  return (loop_.begin() + run_of_row(handle.row())).column(handle.column());
}

}  // namespace quire::detail::scripting

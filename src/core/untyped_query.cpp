#include "quire/core/untyped_query.hpp"

#include "core/core.hpp"

namespace quire {

AccessDescriptor& AccessDescriptor::any_of(std::span<const ComponentId> components) {
  if (components.empty()) detail::fail("any_of was given no components, so nothing could match. Name at least one");
  const auto clause = static_cast<std::uint16_t>(terms_.size());
  for (const ComponentId component : components) add({component, Kind::any_of, false, clause});
  return *this;
}

void* Run::column(std::size_t index) const {
  if (index >= columns_) {
    detail::fail(detail::text("column ", index, " was asked of a run that has ", columns_, ". Filters have no column"));
  }
  return cells_[detail::run_header + index].column;
}

void UntypedQuery::each_run(detail::FunctionRef<void(const Run&)> callback) const {
  const std::size_t stride = handle_.plan().stride();
  detail::Loop loop(handle_);
  for (const detail::Cell* run = loop.begin(); run != loop.end(); run += stride) {
    loop.stop_at(run, run[1].rows);
    callback(Run(run, stride - detail::run_header));
  }
  loop.stop_at(loop.end(), 0);
  loop.finish();
}

void UntypedQuery::par_each_run(detail::FunctionRef<void(const Run&)> callback) const {
  const std::size_t stride = handle_.plan().stride();
  detail::run_in_parallel(handle_, nullptr, [&](detail::Progress& at, const detail::WriteContext& /*context*/) {
    for (; at.run != at.end; at.run += stride) {
      at.row = at.run[1].rows - 1;
      callback(Run(at.run, stride - detail::run_header));
    }
  });
}

bool UntypedQuery::visit(Entity entity, detail::FunctionRef<void(const Run&)> callback) const {
  detail::SmallArray<detail::Cell> run(handle_.plan().stride());
  detail::Core* core = handle_.fetch(entity, run.data()).core;
  if (core == nullptr) return false;
  detail::Scope scope(*core);
  callback(Run(run.data(), run.size() - detail::run_header));
  scope.finish();
  return true;
}

}  // namespace quire

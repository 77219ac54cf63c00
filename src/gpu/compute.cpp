#include "quire/gpu/compute.hpp"

#include "gpu/mirror_state.hpp"

namespace quire::gpu {
namespace {

Result<std::size_t> run_kernel(const std::shared_ptr<detail::KernelLease>& lease, const detail::WorkTarget& target) {
  if (!lease) detail::fail("a Compute was used after it was moved from");
  const std::shared_ptr<detail::MirrorState> mirror = lease->mirror();
  if (!mirror) return detail::mirror_gone();
  std::size_t rows = 0;
  const Result<SyncReport> done = mirror->run(target, [&](const detail::SyncJob& job) -> Result<void> {
    const Result<std::size_t> recorded = lease->entry()->record(job);
    if (!recorded) return recorded.error();
    rows = *recorded;
    return {};
  });
  if (!done) return detail::shader_error({.name = lease->entry()->name}, done.error());
  return rows;
}

/// One run of a scheduled compute system.
struct ComputeSystem {
  std::shared_ptr<detail::KernelLease> lease;
  ReadBack read_back;
  std::vector<ComponentId> results;
  std::vector<Download> under_way = {};

  void operator()() {
    const std::shared_ptr<detail::MirrorState> mirror = lease->mirror();
    if (!mirror) return;
    const auto note = [&](const auto& result) {
      if (!result && !mirror->system_error) mirror->system_error = result.error();
      return static_cast<bool>(result);
    };
    const auto finish = [&] {
      for (Download& download : std::exchange(under_way, {})) note(download.finish());
    };

    finish();
    if (!note(run_kernel(lease, {}))) return;
    for (const ComponentId component : results) {
      Result<Download> begun = detail::begin_download(mirror, component);
      if (note(begun)) under_way.push_back(*std::move(begun));
    }
    if (read_back == ReadBack::blocking) finish();
  }
};

}  // namespace

Result<std::size_t> Compute::run() const { return run_kernel(lease_, {}); }

Result<std::size_t> Compute::record(VkCommandBuffer commands, std::uint64_t frame) const {
  if (commands == VK_NULL_HANDLE) return Error(ErrorCode::invalid_argument, "record needs a command buffer");
  return run_kernel(lease_, {commands, frame});
}

SystemBuilder Compute::add_to(Schedule& schedule, Stage stage, ReadBack read_back) const {
  const std::shared_ptr<detail::MirrorState> mirror = lease_ ? lease_->mirror() : nullptr;
  if (!mirror || mirror->anchor->core != &schedule.world().core()) {
    detail::fail("a Compute was added to a schedule that does not run its Mirror's world");
  }
  const detail::Kernel& kernel = *lease_->entry();
  ComputeSystem system{lease_, read_back, {}};
  for (const detail::Term& term : kernel.values) {
    if (read_back != ReadBack::never && term.writes() &&
        mirror->find(term.component)->form().origin == detail::Origin::copied) {
      system.results.push_back(term.component);
    }
  }

  // A sync covers every value of a component, so the query's filters cannot narrow the access.
  const SystemBuilder builder = schedule.add(stage, kernel.name, std::move(system)).writes<Mirror>().reads<Time>();
  for (const detail::Term& term : kernel.values) {
    if (term.writes()) {
      builder.writes(term.component);
    } else {
      builder.reads(term.component);
    }
  }
  for (const ComponentId resource : kernel.resources) builder.reads(resource);
  return builder;
}

Result<Compute> Mirror::make_compute(const detail::QueryHandle& query, const Shader& shader) {
  if (Result<void> alive = state().usable(); !alive) return alive.error();
  Result<std::unique_ptr<detail::Kernel>> kernel = detail::Kernel::create(state(), query, shader);
  if (!kernel) return detail::shader_error(shader, kernel.error());
  return Compute(std::make_shared<detail::KernelLease>(state_, *std::move(kernel)));
}

Result<std::string> Mirror::make_source(const detail::QueryHandle& query, const Shader& shader) const {
  Result<detail::ShaderSource> source = detail::source_of(state(), query, shader);
  if (!source) return detail::shader_error(shader, source.error());
  return std::move(source->text);
}

}  // namespace quire::gpu

#include "gpu/mirror_state.hpp"

namespace quire::detail {

Error not_mirrored(ComponentId component) {
  return {ErrorCode::not_found, text(component.name(), " is not on the GPU. Add it to the Mirror first")};
}

Error mirror_gone() { return {ErrorCode::not_found, "the Mirror was destroyed"}; }

Result<void> check_device_value(ComponentId component) {
  if (component.size() == 0) {
    return Error(ErrorCode::invalid_argument, text(component.name(), " is a tag, and has no value to put on the GPU"));
  }
  if (component.type().trivial) return {};
  return Error(ErrorCode::not_copyable,
               text(component.name(), " is not trivially copyable, so it cannot go to the GPU. Add it with a mapping"));
}

MirrorState::MirrorState(World& world, std::unique_ptr<VulkanContext> made, std::uint32_t frames_in_flight)
    : anchor(world.core().anchor), context(std::move(made)), submitter(*context, frames_in_flight) {}

Result<void> MirrorState::usable() const {
  if (anchor->core == nullptr) return Error(ErrorCode::not_found, "the Mirror's world was destroyed");
  return context->usable();
}

DeviceColumn* MirrorState::find(ComponentId component) const noexcept {
  for (const std::unique_ptr<DeviceColumn>& column : columns) {
    if (column->form().component == component) return column.get();
  }
  return nullptr;
}

Result<void> MirrorState::add(DeviceForm form) {
  if (const DeviceColumn* known = find(form.component)) {
    if (form.origin == Origin::copied && known->form().origin == Origin::copied) return {};
    return Error(
        ErrorCode::already_exists,
        text(form.name(), " is on the GPU already. Add each component once, before any compute system uses it"));
  }
  columns.push_back(std::make_unique<DeviceColumn>(std::move(form)));
  return {};
}

Result<gpu::SyncReport> MirrorState::run(const WorkTarget& target, FunctionRef<Result<void>(const SyncJob&)> work) {
  if (Result<void> alive = usable(); !alive) return alive.error();
  Core& core = *anchor->core;
  gpu::SyncReport report;
  Scope scope(core);
  const Result<void> done =
      submitter.run(target, [&](Recording& recording) { return work({core, *context, submitter, recording, report}); });
  scope.finish();
  if (!done) return done.error();
  return report;
}

}  // namespace quire::detail

// Brings values back from the device.
#include <cstring>

#include "gpu/mirror_state.hpp"

namespace quire::detail {
namespace {

/// Records a copy of some rows into memory that the CPU can read.
Result<void> record_copy(const SyncJob& job, ColumnCopy& copy, std::uint32_t first, std::uint32_t count) {
  if (count == 0) return {};
  const VkDeviceSize stride = copy.column->form().stride();
  Result<StagedBytes> staged = job.submitter.downloads.take(count * stride);
  if (!staged) return staged.error();
  copy.staged = *std::move(staged);
  job.recording.order();
  job.recording.copy(copy.column->buffer(), copy.staged.buffer,
                     std::array{VkBufferCopy{first * stride, copy.staged.offset, copy.staged.size}});
  copy.submission = job.submitter.latest() + 1;
  return {};
}

Result<void> await(MirrorState& mirror, const ColumnCopy& copy) {
  if (Result<void> done = mirror.submitter.wait(copy.submission); !done) return done;
  return copy.staged.buffer->invalidate(copy.staged.offset, copy.staged.size);
}

/// Writes the values whose entities the CPU has left alone, a run of the world's rows at a time.
std::size_t write_back(Core& core, const ColumnCopy& copy) {
  const Component& component = *copy.column->form().component.component();
  const std::size_t stride = copy.column->form().stride();
  const CpuWrites& writes = copy.column->cpu_writes();
  std::size_t written = 0;
  Entity first;
  Location start = 0;
  std::uint32_t count = 0;
  const auto end_run = [&] {
    if (count != 0) core.write_run(first, std::exchange(count, 0), component, 0);
  };
  for (std::size_t row = 0; row < copy.entities.size(); ++row) {
    const Entity entity = copy.entities[row];
    if (!entity || writes.written_after(entity, copy.time)) continue;
    void* value = const_cast<void*>(core.find(entity, component));
    if (value == nullptr) continue;
    ++written;
    const std::byte* fresh = copy.staged.data() + (row * stride);
    if (std::memcmp(value, fresh, component.size) == 0) continue;
    std::memcpy(value, fresh, component.size);
    const Location location = core.location(entity, component);
    if (location != start + count || row_of(location) == 0) end_run();
    if (count++ == 0) {
      first = entity;
      start = location;
    }
  }
  end_run();
  return written;
}

}  // namespace

Result<gpu::Download> begin_download(const std::shared_ptr<MirrorState>& mirror, ComponentId component) {
  if (Result<void> alive = mirror->usable(); !alive) return alive.error();
  ColumnCopy copy;
  copy.column = mirror->find(component);
  if (copy.column == nullptr) return not_mirrored(component);
  if (copy.column->form().origin != Origin::copied) {
    return Error(ErrorCode::invalid_argument,
                 text(component.name(), " is ", copy.column->form().origin == Origin::mapped ? "mapped" : "device-only",
                      ", so the world has no place for the device's values. Use read"));
  }
  copy.column->expect_device_writes(*mirror->anchor->core->owner);
  const Result<gpu::SyncReport> sent = mirror->run({}, [&](const SyncJob& job) {
    if (Result<void> updated = copy.column->update(job); !updated) return updated;
    const std::span<const Entity> held = copy.column->rows().held();
    copy.entities.assign(held.begin(), held.end());
    copy.time = copy.column->cpu_writes().time();
    return record_copy(job, copy, 0, static_cast<std::uint32_t>(held.size()));
  });
  if (!sent) return sent.error();
  return gpu::Download(std::make_shared<DownloadLease>(mirror, std::move(copy)));
}

}  // namespace quire::detail

namespace quire::gpu {

bool Download::ready() const {
  const auto mirror = lease_ ? lease_->mirror() : nullptr;
  return !mirror || mirror->submitter.finished(lease_->entry().submission);
}

Result<std::size_t> Download::finish() {
  if (!lease_) return std::size_t{0};
  const std::shared_ptr<detail::MirrorState> mirror = lease_->mirror();
  if (!mirror) return detail::mirror_gone();
  if (Result<void> alive = mirror->usable(); !alive) return alive.error();
  detail::ColumnCopy& copy = lease_->entry();
  detail::DeviceColumn& column = *copy.column;
  if (copy.entities.empty() || copy.time < column.downloaded_at) return std::size_t{0};
  if (Result<void> arrived = detail::await(*mirror, copy); !arrived) return arrived.error();

  detail::Core& core = *mirror->anchor->core;
  column.catch_up(core);
  const std::size_t written = detail::write_back(core, copy);
  column.cpu_writes().ignore();
  column.downloaded_at = copy.time;
  copy.entities = std::vector<Entity>();
  copy.staged = {};
  return written;
}

Result<Download> Mirror::begin_download(ComponentId component) {
  static_cast<void>(state());
  return detail::begin_download(state_, component);
}

Result<std::size_t> Mirror::download(ComponentId component) {
  Result<Download> begun = begin_download(component);
  if (!begun) return begun.error();
  return begun->finish();
}

Result<void> Mirror::read(Entity entity, ComponentId component, std::span<std::byte> value) {
  detail::MirrorState& mirror = state();
  if (Result<void> alive = mirror.usable(); !alive) return alive;
  detail::ColumnCopy copy;
  copy.column = mirror.find(component);
  if (copy.column == nullptr) return detail::not_mirrored(component);
  if (value.size() != copy.column->form().type->size) {
    return Error(ErrorCode::invalid_argument,
                 detail::text(component.name(), " takes ", copy.column->form().type->size, " bytes on the device, not ",
                              value.size(), ". For a mapped component, write read<T, Form>"));
  }
  const std::uint32_t row = entity ? copy.column->rows().row_of_entity(entity) : detail::RowMap::absent;
  if (row == detail::RowMap::absent || mirror.anchor->core->entities.find(entity) == nullptr) {
    return Error(ErrorCode::not_found, detail::text("the device has no ", component.name(), " for ", entity,
                                                    ": it is dead, or had none at the last sync"));
  }
  const Result<SyncReport> sent =
      mirror.run({}, [&](const detail::SyncJob& job) { return detail::record_copy(job, copy, row, 1); });
  if (!sent) return sent.error();
  if (Result<void> arrived = detail::await(mirror, copy); !arrived) return arrived;
  std::memcpy(value.data(), copy.staged.data(), value.size());
  return {};
}

}  // namespace quire::gpu

#include "gpu/scatter.hpp"

#include <cstring>

#include "gpu/shader_source.hpp"
#include "gpu/submitter.hpp"

namespace quire::detail {
namespace {

/// What one group copies, in words.
struct ScatterPiece {
  std::uint32_t from;
  std::uint32_t to;
  std::uint32_t count;
};

struct ScatterPush {
  VkDeviceAddress source;
  VkDeviceAddress target;
  VkDeviceAddress pieces;
  std::uint32_t first_group;
};

constexpr const char* scatter_shader = R"(#version 450
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 128) in;
layout(buffer_reference, std430, buffer_reference_align = 4) buffer Words { uint words[]; };
layout(push_constant) uniform Push { Words source; Words target; Words pieces; uint first_group; };
void main() {
  uint piece = 3u * (first_group + gl_WorkGroupID.x);
  uint from = pieces.words[piece], to = pieces.words[piece + 1u], count = pieces.words[piece + 2u];
  for (uint i = gl_LocalInvocationID.x; i < count; i += gl_WorkGroupSize.x) target.words[to + i] = source.words[from + i];
}
)";

}  // namespace

Scatter::Scatter(VulkanContext& context, StagingRing& uploads) : uploads_(uploads) {
  if (context.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU || !context.handles.buffer_device_address) return;
  const Result<std::vector<std::uint32_t>> spirv = compile_glsl({}, {scatter_shader});
  if (!spirv) return;
  if (Result<std::shared_ptr<ComputePipeline>> made = ComputePipeline::create(context, *spirv)) pipeline_ = *made;
}

std::vector<VkBufferCopy> Scatter::record(Recording& recording, const DeviceBuffer& source, const DeviceBuffer& target,
                                          std::span<const VkBufferCopy> regions) const {
  constexpr std::size_t fewest_regions = 4;
  constexpr VkDeviceSize largest_region = VkDeviceSize{128} * 1024;
  constexpr VkDeviceSize piece_bytes = 4096;
  const auto all = [&] { return std::vector(regions.begin(), regions.end()); };
  if (!pipeline_ || regions.size() < fewest_regions || source.address() == 0 || target.address() == 0) return all();

  std::vector<VkBufferCopy> large;
  std::vector<ScatterPiece> pieces;
  const auto words = [](VkDeviceSize bytes) { return static_cast<std::uint32_t>(bytes / 4); };
  for (const VkBufferCopy& region : regions) {
    if (region.size > largest_region) {
      large.push_back(region);
      continue;
    }
    for (VkDeviceSize at = 0; at < region.size; at += piece_bytes) {
      pieces.push_back(
          {words(region.srcOffset + at), words(region.dstOffset + at), words(std::min(piece_bytes, region.size - at))});
    }
  }
  if (pieces.empty()) return large;

  const Result<StagedBytes> table = uploads_.take(pieces.size() * sizeof(ScatterPiece));
  if (!table) return all();
  std::memcpy(table->data(), pieces.data(), table->size);
  if (!table->buffer->flush(table->offset, table->size)) return all();
  recording.hold(table->buffer);
  recording.hold(pipeline_);
  pipeline_->dispatch(recording.commands(),
                      ScatterPush{source.address(), target.address(), table->buffer->address() + table->offset, 0},
                      static_cast<std::uint32_t>(pieces.size()));
  return large;
}

}  // namespace quire::detail

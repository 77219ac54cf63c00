#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>

#include "gpu/context.hpp"

namespace quire::detail {

/// A compute pipeline that binds nothing, and finds its buffers by the addresses in its push constants.
class ComputePipeline {
 public:
  static constexpr std::uint32_t push_bytes = 28;

  static Result<std::shared_ptr<ComputePipeline>> create(VulkanContext& context, std::span<const std::uint32_t> spirv);

  explicit ComputePipeline(VulkanContext& context) noexcept : context_(context) {}
  ComputePipeline(const ComputePipeline&) = delete;
  ComputePipeline& operator=(const ComputePipeline&) = delete;
  ~ComputePipeline();

  /// Runs `groups` groups, in as many dispatches as the device needs. Each learns its first group from `push`.
  template <class Push>
  void dispatch(VkCommandBuffer commands, Push push, std::uint32_t groups) const {
    static_assert(offsetof(Push, first_group) + sizeof(push.first_group) == push_bytes);
    const VulkanFunctions& vk = context_.vk;
    vk.vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, handle_);
    for (push.first_group = 0; push.first_group < groups;) {
      const std::uint32_t taken =
          std::min(groups - push.first_group, context_.properties.limits.maxComputeWorkGroupCount[0]);
      vk.vkCmdPushConstants(commands, layout_, VK_SHADER_STAGE_COMPUTE_BIT, 0, push_bytes, &push);
      vk.vkCmdDispatch(commands, taken, 1, 1);
      push.first_group += taken;
    }
  }

 private:
  VulkanContext& context_;
  VkPipelineLayout layout_ = VK_NULL_HANDLE;
  VkPipeline handle_ = VK_NULL_HANDLE;
};

}  // namespace quire::detail

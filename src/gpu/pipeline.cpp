#include "gpu/pipeline.hpp"

#include "gpu/shader_source.hpp"

namespace quire::detail {

Result<std::shared_ptr<ComputePipeline>> ComputePipeline::create(VulkanContext& context,
                                                                 std::span<const std::uint32_t> spirv) {
  if (Result<void> met = check_needs(spirv, context.handles); !met) return met.error();
  const VulkanFunctions& vk = context.vk;
  VkDevice device = context.handles.device;
  auto pipeline = std::make_shared<ComputePipeline>(context);

  const VkPushConstantRange range{VK_SHADER_STAGE_COMPUTE_BIT, 0, push_bytes};
  auto layout = vulkan_struct<VkPipelineLayoutCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO);
  layout.pushConstantRangeCount = 1;
  layout.pPushConstantRanges = &range;
  auto code = vulkan_struct<VkShaderModuleCreateInfo>(VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
  code.codeSize = spirv.size_bytes();
  code.pCode = spirv.data();
  auto info = vulkan_struct<VkComputePipelineCreateInfo>(VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO);
  info.stage = vulkan_struct<VkPipelineShaderStageCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO);
  info.stage.stage = VK_SHADER_STAGE_COMPUTE_BIT;
  info.stage.pName = "main";

  VkResult result = vk.vkCreatePipelineLayout(device, &layout, nullptr, &info.layout);
  if (result == VK_SUCCESS) {
    pipeline->layout_ = info.layout;
    result = vk.vkCreateShaderModule(device, &code, nullptr, &info.stage.module);
  }
  if (result == VK_SUCCESS) {
    result = vk.vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline->handle_);
    vk.vkDestroyShaderModule(device, info.stage.module, nullptr);
  }
  if (Result<void> made = context.check(result, "make its pipeline"); !made) return made.error();
  return pipeline;
}

ComputePipeline::~ComputePipeline() {
  context_.vk.vkDestroyPipeline(context_.handles.device, handle_, nullptr);
  context_.vk.vkDestroyPipelineLayout(context_.handles.device, layout_, nullptr);
}

}  // namespace quire::detail

#include "renderer.hpp"

#include <array>
#include <stdexcept>
#include <string>

// Vulkan's structures are meant to be filled in part.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

namespace {

constexpr VkFormat format = VK_FORMAT_R8G8B8A8_UNORM;
constexpr std::size_t picture_bytes = std::size_t{4} * Renderer::side * Renderer::side;
constexpr VkRect2D whole{{0, 0}, {Renderer::side, Renderer::side}};

// The build compiles the shaders into these files. The lint runs without it.
constexpr std::uint32_t vertex_code[] = {
#if __has_include("particle.vert.inc")
#include "particle.vert.inc"
#else
    0
#endif
};
constexpr std::uint32_t fragment_code[] = {
#if __has_include("particle.frag.inc")
#include "particle.frag.inc"
#else
    0
#endif
};

void check(VkResult result) {
  if (result != VK_SUCCESS) throw std::runtime_error("Vulkan failed with VkResult " + std::to_string(result));
}

VkPipelineShaderStageCreateInfo make_stage(VkDevice device, VkShaderStageFlagBits kind,
                                           std::span<const std::uint32_t> code) {
  const VkShaderModuleCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = code.size_bytes(), .pCode = code.data()};
  VkPipelineShaderStageCreateInfo stage{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = kind, .pName = "main"};
  check(vkCreateShaderModule(device, &info, nullptr, &stage.module));
  return stage;
}

}  // namespace

Renderer::Renderer(const quire::gpu::Device& device) : gpu_(device) {
  const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                     .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                     .queueFamilyIndex = gpu_.queue_family};
  check(vkCreateCommandPool(gpu_.device, &pool, nullptr, &pool_));
  const VkCommandBufferAllocateInfo commands{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool_, .commandBufferCount = 1};
  check(vkAllocateCommandBuffers(gpu_.device, &commands, &commands_));
  make_target();
  make_pass();
  make_pipeline();
}

Renderer::~Renderer() {
  vkDestroyPipeline(gpu_.device, pipeline_, nullptr);
  vkDestroyPipelineLayout(gpu_.device, layout_, nullptr);
  vkDestroyFramebuffer(gpu_.device, framebuffer_, nullptr);
  vkDestroyRenderPass(gpu_.device, pass_, nullptr);
  vkDestroyBuffer(gpu_.device, picture_, nullptr);
  vkFreeMemory(gpu_.device, picture_memory_, nullptr);
  vkDestroyImageView(gpu_.device, view_, nullptr);
  vkDestroyImage(gpu_.device, image_, nullptr);
  vkFreeMemory(gpu_.device, image_memory_, nullptr);
  vkDestroyCommandPool(gpu_.device, pool_, nullptr);
}

VkDeviceMemory Renderer::allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags flags) const {
  VkPhysicalDeviceMemoryProperties types;
  vkGetPhysicalDeviceMemoryProperties(gpu_.physical_device, &types);
  // Vulkan promises a device-local type for every image, and a coherent one for every buffer.
  VkMemoryAllocateInfo info{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = needs.size};
  while ((needs.memoryTypeBits >> info.memoryTypeIndex & 1) == 0 ||
         (types.memoryTypes[info.memoryTypeIndex].propertyFlags & flags) != flags) {
    ++info.memoryTypeIndex;
  }
  VkDeviceMemory memory = VK_NULL_HANDLE;
  check(vkAllocateMemory(gpu_.device, &info, nullptr, &memory));
  return memory;
}

void Renderer::make_target() {
  const VkImageCreateInfo image{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                .imageType = VK_IMAGE_TYPE_2D,
                                .format = format,
                                .extent = {side, side, 1},
                                .mipLevels = 1,
                                .arrayLayers = 1,
                                .samples = VK_SAMPLE_COUNT_1_BIT,
                                .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT};
  check(vkCreateImage(gpu_.device, &image, nullptr, &image_));
  VkMemoryRequirements needs;
  vkGetImageMemoryRequirements(gpu_.device, image_, &needs);
  image_memory_ = allocate(needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
  check(vkBindImageMemory(gpu_.device, image_, image_memory_, 0));
  const VkImageViewCreateInfo view{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                   .image = image_,
                                   .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                   .format = format,
                                   .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
  check(vkCreateImageView(gpu_.device, &view, nullptr, &view_));

  const VkBufferCreateInfo picture{
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = picture_bytes, .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  check(vkCreateBuffer(gpu_.device, &picture, nullptr, &picture_));
  vkGetBufferMemoryRequirements(gpu_.device, picture_, &needs);
  picture_memory_ = allocate(needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
  check(vkBindBufferMemory(gpu_.device, picture_, picture_memory_, 0));
  check(vkMapMemory(gpu_.device, picture_memory_, 0, VK_WHOLE_SIZE, 0, &pixels_));
}

void Renderer::make_pass() {
  const VkAttachmentDescription target{.format = format,
                                       .samples = VK_SAMPLE_COUNT_1_BIT,
                                       .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                       .stencilLoadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                                       .finalLayout = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL};
  const VkAttachmentReference colour{0, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL};
  const VkSubpassDescription subpass{.colorAttachmentCount = 1, .pColorAttachments = &colour};
  const VkSubpassDependency then_copy{.dstSubpass = VK_SUBPASS_EXTERNAL,
                                      .srcStageMask = VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT,
                                      .dstStageMask = VK_PIPELINE_STAGE_TRANSFER_BIT,
                                      .srcAccessMask = VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT,
                                      .dstAccessMask = VK_ACCESS_TRANSFER_READ_BIT};
  const VkRenderPassCreateInfo pass{.sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
                                    .attachmentCount = 1,
                                    .pAttachments = &target,
                                    .subpassCount = 1,
                                    .pSubpasses = &subpass,
                                    .dependencyCount = 1,
                                    .pDependencies = &then_copy};
  check(vkCreateRenderPass(gpu_.device, &pass, nullptr, &pass_));
  const VkFramebufferCreateInfo framebuffer{.sType = VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                                            .renderPass = pass_,
                                            .attachmentCount = 1,
                                            .pAttachments = &view_,
                                            .width = side,
                                            .height = side,
                                            .layers = 1};
  check(vkCreateFramebuffer(gpu_.device, &framebuffer, nullptr, &framebuffer_));
}

void Renderer::make_pipeline() {
  const VkPushConstantRange exposure{VK_SHADER_STAGE_VERTEX_BIT, 0, sizeof(float)};
  const VkPipelineLayoutCreateInfo layout{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                          .pushConstantRangeCount = 1,
                                          .pPushConstantRanges = &exposure};
  check(vkCreatePipelineLayout(gpu_.device, &layout, nullptr, &layout_));

  const std::array stages{make_stage(gpu_.device, VK_SHADER_STAGE_VERTEX_BIT, vertex_code),
                          make_stage(gpu_.device, VK_SHADER_STAGE_FRAGMENT_BIT, fragment_code)};
  const std::array bindings{VkVertexInputBindingDescription{0, 3 * sizeof(float), VK_VERTEX_INPUT_RATE_VERTEX},
                            VkVertexInputBindingDescription{1, sizeof(float), VK_VERTEX_INPUT_RATE_VERTEX}};
  const std::array attributes{VkVertexInputAttributeDescription{0, 0, VK_FORMAT_R32G32B32_SFLOAT, 0},
                              VkVertexInputAttributeDescription{1, 1, VK_FORMAT_R32_SFLOAT, 0}};
  const VkPipelineVertexInputStateCreateInfo input{.sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
                                                   .vertexBindingDescriptionCount = bindings.size(),
                                                   .pVertexBindingDescriptions = bindings.data(),
                                                   .vertexAttributeDescriptionCount = attributes.size(),
                                                   .pVertexAttributeDescriptions = attributes.data()};
  const VkPipelineInputAssemblyStateCreateInfo points{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
      .topology = VK_PRIMITIVE_TOPOLOGY_POINT_LIST};
  const VkViewport viewport{0, 0, side, side, 0, 1};
  const VkPipelineViewportStateCreateInfo view{.sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
                                               .viewportCount = 1,
                                               .pViewports = &viewport,
                                               .scissorCount = 1,
                                               .pScissors = &whole};
  const VkPipelineRasterizationStateCreateInfo raster{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
  const VkPipelineMultisampleStateCreateInfo samples{.sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                                                     .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
  const VkPipelineColorBlendAttachmentState add{
      .blendEnable = VK_TRUE,
      .srcColorBlendFactor = VK_BLEND_FACTOR_ONE,
      .dstColorBlendFactor = VK_BLEND_FACTOR_ONE,
      .colorWriteMask = VK_COLOR_COMPONENT_R_BIT | VK_COLOR_COMPONENT_G_BIT | VK_COLOR_COMPONENT_B_BIT};
  const VkPipelineColorBlendStateCreateInfo blend{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO, .attachmentCount = 1, .pAttachments = &add};
  const VkGraphicsPipelineCreateInfo pipeline{.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                              .stageCount = stages.size(),
                                              .pStages = stages.data(),
                                              .pVertexInputState = &input,
                                              .pInputAssemblyState = &points,
                                              .pViewportState = &view,
                                              .pRasterizationState = &raster,
                                              .pMultisampleState = &samples,
                                              .pColorBlendState = &blend,
                                              .layout = layout_,
                                              .renderPass = pass_};
  check(vkCreateGraphicsPipelines(gpu_.device, VK_NULL_HANDLE, 1, &pipeline, nullptr, &pipeline_));
  for (const VkPipelineShaderStageCreateInfo& stage : stages) vkDestroyShaderModule(gpu_.device, stage.module, nullptr);
}

VkCommandBuffer Renderer::begin_frame() {
  const VkCommandBufferBeginInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  check(vkBeginCommandBuffer(commands_, &info));
  return commands_;
}

void Renderer::draw(const quire::gpu::Batches& batches, float exposure) {
  const VkClearValue night{.color = {.float32 = {0.01F, 0.01F, 0.03F, 1}}};
  const VkRenderPassBeginInfo pass{.sType = VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                   .renderPass = pass_,
                                   .framebuffer = framebuffer_,
                                   .renderArea = whole,
                                   .clearValueCount = 1,
                                   .pClearValues = &night};
  vkCmdBeginRenderPass(commands_, &pass, VK_SUBPASS_CONTENTS_INLINE);
  vkCmdBindPipeline(commands_, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline_);
  vkCmdPushConstants(commands_, layout_, VK_SHADER_STAGE_VERTEX_BIT, 0, sizeof(exposure), &exposure);
  for (const quire::gpu::Batch& batch : batches) {
    vkCmdBindVertexBuffers(commands_, 0, 2, batches.buffers().data(), batch.offsets.data());
    vkCmdDraw(commands_, batch.count, 1, 0, 0);
  }
  vkCmdEndRenderPass(commands_);

  const VkBufferImageCopy region{.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                 .imageExtent = {side, side, 1}};
  vkCmdCopyImageToBuffer(commands_, image_, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, picture_, 1, &region);
  const VkMemoryBarrier to_host{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_TRANSFER_WRITE_BIT,
                                VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(commands_, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0,
                       nullptr, 0, nullptr);
}

std::span<const std::uint8_t> Renderer::end_frame() {
  check(vkEndCommandBuffer(commands_));
  const VkSubmitInfo info{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands_};
  check(vkQueueSubmit(gpu_.queue, 1, &info, VK_NULL_HANDLE));
  check(vkQueueWaitIdle(gpu_.queue));
  return {static_cast<const std::uint8_t*>(pixels_), picture_bytes};
}

#pragma once

#include <quire/gpu.hpp>

#include <cstdint>
#include <span>

/// The least of a renderer: one command buffer, and points drawn into an image that the CPU can read.
class Renderer {
 public:
  static constexpr std::uint32_t side = 900;

  explicit Renderer(const quire::gpu::Device& device);
  Renderer(const Renderer&) = delete;
  Renderer& operator=(const Renderer&) = delete;
  ~Renderer();

  VkCommandBuffer begin_frame();
  /// The batches' buffers are a vec3 of position and a float of glow.
  void draw(const quire::gpu::Batches& batches, float exposure);
  /// Submits the frame and waits for it. Returns the last picture, in RGBA.
  std::span<const std::uint8_t> end_frame();

 private:
  VkDeviceMemory allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags flags) const;
  void make_target();
  void make_pass();
  void make_pipeline();

  quire::gpu::Device gpu_;
  VkCommandPool pool_ = VK_NULL_HANDLE;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
  VkImage image_ = VK_NULL_HANDLE;
  VkImageView view_ = VK_NULL_HANDLE;
  VkDeviceMemory image_memory_ = VK_NULL_HANDLE;
  VkBuffer picture_ = VK_NULL_HANDLE;
  VkDeviceMemory picture_memory_ = VK_NULL_HANDLE;
  void* pixels_ = nullptr;
  VkRenderPass pass_ = VK_NULL_HANDLE;
  VkFramebuffer framebuffer_ = VK_NULL_HANDLE;
  VkPipelineLayout layout_ = VK_NULL_HANDLE;
  VkPipeline pipeline_ = VK_NULL_HANDLE;
};

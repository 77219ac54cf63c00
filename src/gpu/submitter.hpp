#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "gpu/scatter.hpp"
#include "gpu/staging.hpp"
#include "quire/core/detail/function.hpp"

namespace quire::detail {

using Held = std::vector<std::shared_ptr<void>>;

/// One command buffer being filled, the mirror's own or the application's.
class Recording {
 public:
  Recording(VulkanContext& context, const Scatter& scatter, VkCommandBuffer commands, Held& held) noexcept
      : context_(context), scatter_(scatter), commands_(commands), held_(held) {}

  /// Keeps something until the device has run these commands.
  void hold(std::shared_ptr<void> resource) { held_.push_back(std::move(resource)); }
  /// What is recorded next waits for all that came before it on the queue. So does the first thing recorded.
  void order() noexcept { must_order_ = true; }
  /// The buffer to record into.
  VkCommandBuffer commands();
  void copy(const SharedBuffer& source, const SharedBuffer& target, std::span<const VkBufferCopy> regions);
  /// Makes all that was recorded visible to later commands and to the CPU. False if nothing was.
  bool close();

 private:
  void barrier(VkPipelineStageFlags also_stages, VkAccessFlags also_access);

  VulkanContext& context_;
  const Scatter& scatter_;
  VkCommandBuffer commands_;
  Held& held_;
  bool must_order_ = true;
  bool used_ = false;
};

/// Where work goes: into the application's frame, or with no command buffer onto the queue.
struct WorkTarget {
  VkCommandBuffer commands = VK_NULL_HANDLE;
  std::uint64_t frame = 0;
};

/// Submits work, and knows what the device may still be using.
class Submitter {
 public:
  Submitter(VulkanContext& context, std::uint32_t frames_in_flight);
  Submitter(const Submitter&) = delete;
  Submitter& operator=(const Submitter&) = delete;
  ~Submitter();

  /// What `fill` records takes effect even if it then gives an error or throws.
  Result<void> run(const WorkTarget& target, FunctionRef<Result<void>(Recording&)> fill);

  /// The number of the latest submission.
  [[nodiscard]] std::uint64_t latest() const noexcept { return latest_; }
  Result<void> wait(std::uint64_t number) { return collect(number); }
  /// Also true if it never will be.
  [[nodiscard]] bool finished(std::uint64_t number);
  /// Lets go of something once all the work so far is done, the application's draws from it too.
  void retire(const std::shared_ptr<void>& resource);
  /// Lets go of everything, once the queue is idle.
  void drain() noexcept;

  StagingRing uploads;
  StagingRing downloads;

 private:
  struct Submission {
    VkCommandBuffer commands = VK_NULL_HANDLE;
    VkFence fence = VK_NULL_HANDLE;
    std::uint64_t number = 0;
    Held held;
  };

  struct Frame {
    std::uint64_t number;
    Held held;
  };

  Result<void> run_on_queue(FunctionRef<Result<void>(Recording&)> fill);
  Result<void> prepare();
  Result<void> submit(bool used);
  /// Takes back the submissions that are done, waiting for those up to `number`.
  Result<void> collect(std::uint64_t number);

  VulkanContext& context_;
  Scatter scatter_;
  VkCommandPool pool_ = VK_NULL_HANDLE;
  std::deque<Submission> pending_;
  /// The last is the one being recorded.
  std::vector<Submission> spare_;
  std::uint64_t latest_ = 0;
  std::uint32_t frames_in_flight_;
  /// The application's frames that may not have finished, the oldest first.
  std::deque<Frame> frames_;
};

}  // namespace quire::detail

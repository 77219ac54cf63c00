#pragma once

#include <vulkan/vulkan.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "quire/core/error.hpp"
#include "quire/schedule/schedule.hpp"

namespace quire::detail {
struct KernelLease;
}

namespace quire::gpu {

/// What a compute system does for each entity.
struct Shader {
  /// Names it in errors and in the schedule.
  std::string name = "compute";
  /// GLSL statements. Each term that passes a value is a variable, named after the last part of its component's name.
  /// `time.delta`, `time.alpha` and `time.tick` come from the world's Time.
  std::string body = {};
  /// GLSL that goes ahead of the body, at file scope: functions and constants.
  std::string functions = {};
  /// Used in place of those two: Mirror::source for the same query, compiled for Vulkan 1.2.
  std::span<const std::uint32_t> spirv = {};
  /// Other names for the variables, one for each term that passes a value.
  std::vector<std::string> variables = {};
  /// Resources that the body reads, each as a variable.
  std::vector<ComponentId> resources = {};
  /// Gives the body `entity.index` and `entity.generation`, for 8 more bytes a row.
  bool entity = false;
};

/// When a scheduled compute system brings what it wrote back into the world.
enum class ReadBack : std::uint8_t {
  never,     ///< The results stay on the device.
  blocking,  ///< Before the system ends, so later systems see them.
  next_run,  ///< When the system next runs.
};

/// A compiled compute system. Copies share it, and it may outlive its mirror, after which its calls give an error.
class Compute {
 public:
  /// For the library's own use.
  explicit Compute(std::shared_ptr<detail::KernelLease> lease) noexcept : lease_(std::move(lease)) {}

  /// Syncs its components, and submits one pass without waiting for it. Returns how many entities that covers.
  Result<std::size_t> run() const;
  /// The same in the application's own frame, as Mirror::record.
  Result<std::size_t> record(VkCommandBuffer commands, std::uint64_t frame) const;

  /// Makes it a system, whose access is that of its terms and resources. Its errors go to Mirror::status.
  SystemBuilder add_to(Schedule& schedule, Stage stage, ReadBack read_back = ReadBack::never) const;

 private:
  std::shared_ptr<detail::KernelLease> lease_;
};

}  // namespace quire::gpu

#include "rollback/keyframes.hpp"

#include "quire/codec/checksum.hpp"
#include "quire/schedule/time.hpp"
#include "save/keyframe.hpp"

namespace quire::detail::rolling {

Result<Snapshot> snapshot_of(const World& program, const Keyframe& keyframe, std::uint64_t memory_limit) {
  const Result<World> world = read_keyframe(program, keyframe.bytes, memory_limit);
  const std::string title = text("the world at tick ", keyframe.tick);
  if (!world) return located(title, world.error());
  const auto* time = world->resource<Time>();
  if (time == nullptr || time->tick != keyframe.tick || checksum(*world) != keyframe.checksum) {
    return Error(ErrorCode::incompatible,
                 title + " is from other game code, whose components had other fields or names");
  }
  return snapshot(*world);
}

}  // namespace quire::detail::rolling

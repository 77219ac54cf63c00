#include "window/sparks.hpp"

#ifdef ARENA_HAS_GPU
#include <quire/gpu.hpp>
#endif

#include <cstdio>
#include <memory>

namespace arena {

#ifdef ARENA_HAS_GPU

quire::Result<std::string> move_sparks_on_gpu(quire::Schedule& schedule) {
  quire::Result<quire::gpu::Mirror> made = quire::gpu::Mirror::create(schedule.world());
  if (!made) return made.error();
  const auto mirror = std::make_shared<quire::gpu::Mirror>(*std::move(made));

  // With time to spare, it also blows them about in eddies.
  const auto move = mirror->compute(schedule.world().query<Spark>(), {.name = "move", .body = R"(
      vec2 wind = sin(spark.at.yx * 0.031 + spark.life * 3.0) + 0.5 * cos(spark.at.yx * 0.083);
      spark.at += spark.velocity * time.delta;
      spark.velocity = spark.velocity * exp(-2.0 * time.delta) + wind * 260.0 * time.delta;
      spark.life -= time.delta;
  )"});
  if (!move) return move.error();
  // SDL's renderer draws from the CPU's memory, so the results come back.
  move->add_to(schedule, quire::Stage::physics, quire::gpu::ReadBack::blocking);

  // This system also keeps the mirror alive.
  schedule.add(quire::Stage::render, "watch device", [mirror, told = false](quire::World& world) mutable {
    const quire::Result<void> status = mirror->status();
    if (status) return;
    if (!std::exchange(told, true)) std::fprintf(stderr, "arena: no sparks: %s\n", status.error().message().c_str());
    world.clear();
  });
  return std::string(mirror->device_name());
}

#else

quire::Result<std::string> move_sparks_on_gpu(quire::Schedule& /*schedule*/) {
  return quire::Error(quire::ErrorCode::not_found, "this was built without quire::gpu");
}

#endif

}  // namespace arena

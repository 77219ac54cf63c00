#include "window/sparks.hpp"

#include <cstdio>

namespace arena {
namespace {

void move_sparks(quire::Query<Spark>& sparks, quire::Res<const quire::Time>& time) {
  sparks.each([seconds = time->delta, drag = std::exp(-2 * time->delta)](Spark& spark) {
    spark.at += spark.velocity * seconds;
    spark.velocity *= drag;
    spark.life -= seconds;
  });
}

void sweep_sparks(quire::Query<const Spark>& sparks, quire::Commands& commands) {
  sparks.each([&](Entity entity, const Spark& spark) {
    if (spark.life <= 0) commands.despawn(entity);
  });
}

}  // namespace

Sparks::Sparks(bool try_gpu) {
  const quire::Result<std::string> device =
      try_gpu ? move_sparks_on_gpu(schedule_) : quire::Error(quire::ErrorCode::not_found, "as --no-gpu asks");
  if (device) {
    std::printf("Sparks move on %s\n", device->c_str());
  } else {
    std::printf("Sparks move on the CPU: %s\n", device.error().message().c_str());
    schedule_.add(quire::Stage::physics, "move", move_sparks);
  }
  schedule_.add(quire::Stage::post_physics, "sweep", sweep_sparks);
}

void Sparks::emit(const Spark& spark) {
  constexpr std::size_t most = 8000;
  if (world_.size() < most) world_.spawn(spark);
}

void Sparks::draw(Canvas& canvas) const {
  for (const auto [spark] : world_.query<const Spark>()) {
    canvas.line(spark.at, spark.at - (spark.velocity * 0.04F), spark.colour * std::min(1.0F, 2 * spark.life), 2);
  }
}

}  // namespace arena

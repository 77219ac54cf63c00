#include "window/sparks.hpp"

namespace arena {
namespace {

class CpuSparks final : public Sparks {
 public:
  void emit(const Spark& spark) override {
    constexpr std::size_t most = 4000;
    if (world_.size() < most) world_.spawn(spark);
  }

  void advance(float seconds) override {
    const float drag = std::exp(-2 * seconds);
    world_.query<Spark>().each([&](Entity entity, Spark& spark) {
      spark.at += spark.velocity * seconds;
      spark.velocity *= drag;
      if ((spark.life -= seconds) <= 0) world_.despawn(entity);
    });
    world_.maintain();
  }

  void draw(Canvas& canvas, const Camera& /*camera*/) override {
    for (const auto [spark] : world_.query<const Spark>()) {
      canvas.line(spark.at, spark.at - (spark.velocity * 0.035F), spark.colour * std::min(1.0F, 2 * spark.life), 2);
    }
  }

 private:
  quire::World world_;
};

}  // namespace

std::unique_ptr<Sparks> make_cpu_sparks() { return std::make_unique<CpuSparks>(); }

}  // namespace arena

// A save from before a patch opens after it: a component and a field have new names, and a field has a new meaning.
#include <quire/save.hpp>

#include <iostream>

struct Health {
  float fraction = 1;
  std::int64_t max = 100;
  int armour = 5;
};

void migrate_health(Health& health, const quire::SavedValue& old) {
  health.fraction = old["hp"].as<float>().value_or(0) / static_cast<float>(health.max);
}

QUIRE_COMPONENT(Health, "game::health", (fraction, max, armour), quire::formerly("game::life"),
                quire::renamed("limit", "max"), quire::version(1, migrate_health));

constexpr std::string_view old_save = R"({
  "quire": 1,
  "entities": {"1v0": {"game::life": {"hp": 50, "limit": 200, "luck": 3}, "mod::hat": {"size": 7}}},
  "schema": {"components": {
    "game::life": {"fields": {"hp": "i16", "limit": "i16", "luck": "i8"}},
    "mod::hat": {"fields": {"size": "u8"}}
  }}
})";

int main() {
  quire::World world;
  const auto bytes = std::as_bytes(std::span(old_save));
  if (quire::load_memory(world, bytes).error().code() == quire::ErrorCode::would_lose_data) {
    std::cout << "refused, because luck is gone\n";
  }

  const quire::LoadReport report = *quire::load_memory(world, bytes, {.allow_loss_of = {"game::health.luck"}});
  const Health& health = *world.get<Health>(world.entities()[0]);
  std::cout << health.fraction << " of " << health.max << ", armour " << health.armour << '\n';
  std::cout << "kept for the next save: " << report.unknown[0] << '\n';
}

// Output:
// refused, because luck is gone
// 0.25 of 200, armour 5
// kept for the next save: mod::hat

#include "support/plugin_api.hpp"

namespace {

using namespace plugin_api;
using quire::ComponentId;

// The hosts have a type of this name and layout too.
struct Local {
  int value = 0;
};

struct Secret {
  int value = 0;
};
QUIRE_COMPONENT(Secret, "plugin::secret", (value), quire::debuggable);

Plugin::Ids ids() {
  return {ComponentId::of<Note>(),  ComponentId::of<Speed>(), ComponentId::of<Title>(),
          ComponentId::of<Score>(), ComponentId::of<Local>(), ComponentId::of<Secret>()};
}

quire::Entity spawn(quire::World& world, int number, const char* text) {
  return world.spawn(Note{text}, Speed{number}, Title{text}, Score{number}, Local{number}, Secret{number});
}

void advance(quire::World& world) {
  world.query<Score, const Speed>().each([&](quire::Entity entity, Score& score, const Speed& speed) {
    score.value += speed.value;
    world.remove<Speed>(entity);
  });
}

}  // namespace

extern "C" const Plugin* quire_test_plugin() {
  static constexpr Plugin plugin{&ids, &spawn, &advance};
  return &plugin;
}

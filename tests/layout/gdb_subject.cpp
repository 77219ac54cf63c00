// What check_gdb.cmake looks at.
#include <quire/quire.hpp>

namespace subject {

struct Position {
  float x = 0;
};
QUIRE_COMPONENT(Position, "subject::position", (x));

struct Frozen {};
QUIRE_COMPONENT(Frozen, "subject::frozen", ());

struct Stunned {};
QUIRE_COMPONENT(Stunned, "subject::stunned", (), quire::pooled);

void stop_here() {}

}  // namespace subject

int main() {
  quire::World first({.page_rows = 8});
  first.despawn(first.spawn(subject::Frozen{}));
  const quire::Entity recycled = first.spawn(subject::Position{}, subject::Stunned{});
  for (int i = 0; i < 20; ++i) first.spawn(subject::Position{}, subject::Frozen{});
  first.set_resource(subject::Position{});

  [[maybe_unused]] const quire::World* moved_from = &first;
  const quire::World world = std::move(first);
  [[maybe_unused]] const quire::World& by_reference = world;
  [[maybe_unused]] const quire::Entity nobody;
  [[maybe_unused]] const quire::Entity both[] = {recycled, world.entities()[1]};
  [[maybe_unused]] const quire::ComponentId position = quire::ComponentId::of<subject::Position>();
  subject::stop_here();
}

#include <quire/save.hpp>

#include <cstdlib>

int main(int argc, char** argv) {
  if (argc != 2) return EXIT_FAILURE;
  quire::World world;
  const quire::Entity ship = world.spawn(quire::Name{"ship"});
  quire::World copy;
  const bool loaded = quire::save_file(world, argv[1], {.compress = true}) && quire::load_file(copy, argv[1]);
  return loaded && copy.find("ship") == ship && quire::checksum(copy) == quire::checksum(world) ? EXIT_SUCCESS
                                                                                                : EXIT_FAILURE;
}

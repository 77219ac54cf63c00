// exchange write STEM: saves one world in each form. exchange read FILE...: checks that each file holds that world.
#include <cstdio>
#include <quire/codec.hpp>
#include <quire/save.hpp>
#include <string>

#include "support/standard_types.hpp"

struct Numbers {
  std::int64_t wide;
  double real;
  std::vector<std::uint16_t> list;
};
QUIRE_COMPONENT(Numbers, "exchange::numbers", (wide, real, list), quire::pooled);

int main(int argc, char** argv) {
  quire::World world;
  const quire::Entity first =
      world.spawn(quire::Name{"\xC3\xA5sa"}, Numbers{-(std::int64_t{1} << 50), 0.1, {1, 65535}});
  *world.relate<quire::ChildOf>(world.spawn(standard::kit(first)), first);
  if (argc == 3 && std::string(argv[1]) == "write") {
    const std::string stem = argv[2];
    *quire::save_file(world, stem + ".quire");
    *quire::save_file(world, stem + ".json");
    *quire::save_file(world, stem + ".zstd", {.compress = true});
    return 0;
  }
  for (int i = 2; i < argc; ++i) {
    quire::World loaded;
    *quire::load_file(loaded, argv[i]);
    if (quire::checksum(loaded) == quire::checksum(world)) continue;
    std::printf("%s: %s\n", argv[i], quire::first_difference(world, loaded)->message.c_str());
    return 1;
  }
  std::printf("%d files hold the same world\n", argc - 2);
  return argc > 2 ? 0 : 1;
}

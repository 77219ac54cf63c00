// The lint runs without a build, and so without the generated header.
#ifndef __clang_analyzer__
#include <my_mod.hpp>
#include <quire/guest.hpp>

int main(int /*argc*/, char** argv) {
#ifdef FOLDER
  const auto mod = quire::load_manifest(FOLDER "/my mod", {.roots = {{"base", FOLDER "/base.toml"}}});
  if (mod->component("speed::top") != quire::ComponentId::of<my_mod::speed::top>()) return 1;
#endif
  return my_mod::speed::top{}.value == std::stoi(argv[1]) && my_mod::side{}.value == base::Side::Right ? 0 : 1;
}
#endif

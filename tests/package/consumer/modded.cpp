// The lint runs without a build, and so without the generated header.
#ifndef __clang_analyzer__
#include <iostream>
#include <my_mod.hpp>
#include <quire/guest.hpp>

int main(int /*argc*/, char** argv) {
  const std::filesystem::path folder = argv[1];
  const auto mod = quire::load_manifest(folder / "my mod", {.roots = {{"base", folder / "base.toml"}}});
  const int top = my_mod::speed::top{}.value;
  std::cout << "The header's default is " << top << '\n';
  const bool right = mod->component("speed::top") == quire::ComponentId::of<my_mod::speed::top>() &&
                     top == std::stoi(argv[2]) && my_mod::side{}.value == base::Side::Right;
  return right ? 0 : 1;
}
#endif

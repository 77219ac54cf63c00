// Declares a component that has no C++ type, and queries it.

#include <quire/quire.hpp>

#include <iostream>

int main() {
  const quire::ComponentId mana = *quire::declare_component(
      {.name = "mod::mana", .fields = {{"amount", &quire::type_of<float>()}}, .attributes = {.debuggable = true}});

  quire::World world;
  const quire::Entity wizard = world.spawn();
  world.add(wizard, mana);
  world.query(quire::AccessDescriptor().write(mana)).each_run([](const quire::Run& run) {
    for (float& amount : std::span(static_cast<float*>(run.column(0)), run.size())) amount += 2.5F;
  });
  std::cout << world.describe(wizard) << '\n';
}

// Output:
// 1v0: mod::mana {amount: 2.5}

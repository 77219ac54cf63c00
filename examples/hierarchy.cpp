// Builds a ship with a gun, copies it as a prefab, and despawns the original with its child.

#include <quire/quire.hpp>

#include <iostream>

struct Team {
  int number;
};

int main() {
  quire::World world;
  const quire::Entity ship = world.spawn(quire::Name{"ship"}, Team{1});
  const quire::Entity gun = world.spawn(quire::Name{"gun"});
  *world.relate<quire::ChildOf>(gun, ship);
  std::cout << world.relate<quire::ChildOf>(ship, gun).error().message() << '\n';

  world.instantiate(*quire::Prefab::capture(world, ship), quire::Name{"pirate"}, Team{2});
  world.despawn(ship);

  world.query<quire::Up<const Team>>().each([&](quire::Entity child, const Team& team) {
    std::cout << world.path(child) << " fights for team " << team.number << '\n';
  });
}

// Output:
// cannot relate 1v0 to 2v0 by quire::child_of: the link would make a cycle
// pirate/gun fights for team 2

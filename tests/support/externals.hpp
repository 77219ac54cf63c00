// Things that belong to something outside the simulation.
#pragma once

#include <memory>
#include <quire/quire.hpp>
#include <set>
#include <vector>

namespace support {

struct Body {
  int number = 0;
  std::vector<std::unique_ptr<int>> joints{};
};
QUIRE_COMPONENT(Body, "outside::body", (number, QUIRE_SKIP(joints)), quire::external);

struct Renderer {
  std::unique_ptr<int> device = std::make_unique<int>(7);
};
QUIRE_COMPONENT(Renderer, "outside::renderer", (QUIRE_SKIP(device)), quire::transient, quire::move_only);

/// Gives a Body to each entity that gains a Shape, and knows which bodies exist.
template <class Shape>
class Engine {
 public:
  explicit Engine(quire::World& world)
      : make_(world.on_add<Shape>([this](quire::World& w, quire::Entity e, const Shape&) { w.set(e, make()); })),
        drop_(world.on_remove<Shape>([](quire::World& w, quire::Entity e, const Shape&) { w.remove<Body>(e); })),
        free_(world.on_remove<Body>([this](quire::World&, quire::Entity, const Body& body) {
          freed_twice += bodies.erase(body.number) == 0 ? 1 : 0;
        })) {}

  Body make() { return {*bodies.insert(++made).first}; }

  std::set<int> bodies;
  int made = 0;
  int freed_twice = 0;

 private:
  quire::Connection make_;
  quire::Connection drop_;
  quire::Connection free_;
};

}  // namespace support

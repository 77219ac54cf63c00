// Propagating transforms through a forest, against a full pass over plain arrays.

#include <quire/scene.hpp>

#include "harness/harness.hpp"
#include "harness/scene.hpp"

namespace bench {
namespace {

// Binary trees, numbered level by level. Eight levels below this many roots hold just over 100,000 nodes.
constexpr std::size_t tree_nodes = usual_entities;
constexpr std::size_t tree_roots = 393;
constexpr std::size_t first_leaf = (tree_nodes - tree_roots + 1) / 2;
constexpr std::size_t tree_leaves = tree_nodes - first_leaf;

std::size_t parent_of(std::size_t node) { return (node - tree_roots) / 2; }

/// Rotations by a third of a turn keep every product exact, whether or not a compiler fuses the multiplies.
quire::Transform transform_of(std::size_t node) {
  const float x = node % 2 == 0 ? 0.5F : -0.5F;
  return {{static_cast<float>(node % 64), 1, 2}, glm::quat(0.5F, x, 0.5F, 0.5F), glm::vec3(node % 3 == 0 ? 2 : 1)};
}

std::uint64_t digest_matrix(const glm::mat4& matrix) {
  std::uint64_t sum = 0;
  for (int column = 0; column < 4; ++column) sum = scramble(sum + digest(matrix[column]));
  return sum;
}

enum class Moved { all, few_leaves };

/// Times are for each node of the forest.
struct Forest : Workload {
  explicit Forest(Moved which) : Workload(tree_nodes), moved(which) {}

  template <class Move>
  void move_some_leaves(Move move) {
    for (const std::uint32_t leaf : lottery.draw(tree_leaves / 1000)) move(first_leaf + leaf);
  }

  Moved moved;
  Lottery lottery{tree_leaves};
};

struct QuireForest : Forest {
  explicit QuireForest(Moved which) : Forest(which) {
    for (std::size_t node = 0; node < tree_nodes; ++node) {
      const quire::Entity parent = node < tree_roots ? quire::Entity{} : ids[parent_of(node)];
      ids.push_back(quire::Vessel::at(world, transform_of(node)).child_of(parent).build());
    }
    propagator.run();
  }
  void prepare() override {
    if (moved == Moved::all) {
      world.query<quire::Transform>().each([](quire::Transform& local) { local.translation.y += 1; });
    } else {
      move_some_leaves([&](std::size_t node) { world.get_mut<quire::Transform>(ids[node])->translation.y += 1; });
    }
  }
  void run() override {
    propagator.run();
    world.maintain();
  }
  std::uint64_t checksum() override {
    std::uint64_t sum = 0;
    for (const auto [global] : world.query<const quire::GlobalTransform>()) sum += digest_matrix(global.matrix);
    return sum;
  }

  quire::World world;
  quire::TransformPropagator propagator{world};
  std::vector<quire::Entity> ids;
};

struct ArrayForest : Forest {
  explicit ArrayForest(Moved which) : Forest(which), globals(tree_nodes) {
    for (std::size_t node = 0; node < tree_nodes; ++node) {
      locals.push_back(transform_of(node));
      parents.push_back(node < tree_roots ? 0 : static_cast<std::uint32_t>(parent_of(node)));
    }
  }
  void prepare() override {
    if (moved == Moved::all) {
      for (quire::Transform& local : locals) local.translation.y += 1;
    } else {
      move_some_leaves([&](std::size_t node) { locals[node].translation.y += 1; });
    }
  }
  [[gnu::flatten]] void run() override {
    const quire::Transform* __restrict local = locals.data();
    const std::uint32_t* __restrict parent = parents.data();
    glm::mat4* __restrict global = globals.data();
    for (std::size_t node = 0; node < tree_roots; ++node) global[node] = local[node].matrix();
    for (std::size_t node = tree_roots; node < tree_nodes; ++node) {
      global[node] = local[node].matrix_under(global[parent[node]]);
    }
  }
  std::uint64_t checksum() override {
    std::uint64_t sum = 0;
    for (const glm::mat4& global : globals) sum += digest_matrix(global);
    return sum;
  }

  std::vector<quire::Transform> locals;
  std::vector<std::uint32_t> parents;
  std::vector<glm::mat4> globals;
};

std::vector<Contestant> forests(Moved moved) {
  return {contestant<QuireForest>("Quire", moved), contestant<ArrayForest>("arrays", moved)};
}

const Registration transform_rows{
    {"transforms_all", 0.5, forests(Moved::all)},
    {"transforms_sparse", 10, forests(Moved::few_leaves)},
};

}  // namespace
}  // namespace bench

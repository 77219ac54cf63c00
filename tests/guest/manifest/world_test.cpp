// Components that have no C++ type at all, in each part of Quire.
#include <quire/codec.hpp>
#include <quire/net.hpp>
#include <quire/schedule.hpp>

#include "guest/helpers.hpp"

namespace guest_test {
namespace {

class Untyped : public Files {
 protected:
  template <class T>
  static T get(const World& from, Entity entity, ComponentId component) {
    return *static_cast<const T*>(from.get(entity, component));
  }

  const Manifest made = *load(R"(
    [components]
    health = { type = "I32", default = 100, attributes = ["Debuggable", "Networked", "Store"] }
    names = { type = { type = "Vec", element_type = "String" }, attributes = ["Networked", "Store"] }
    target = { type = "EntityId", attributes = ["Networked", "Store"] }
    boss = { type = "Empty", attributes = ["Networked", "Store"] }
    scratch = { type = "F32" }
    round = { type = "I32", attributes = ["Resource", "Networked", "Store"] }
    [concepts.Unit.components.required]
    health = {}
    names.suggested = ["a name that is too long to be kept in place", "b"]
    boss = {}
    scratch.suggested = 1
    [messages.Say.fields]
    words = "String")");
  const ComponentId health = made.component("health");
  const ComponentId names = made.component("names");
  const ComponentId target = made.component("target");
  const quire::manifest::Concept& unit = *made.concepts[0];
  World world;
};

TEST_F(Untyped, AreQueriedWatchedAndPrinted) {
  quire::UntypedWatch bosses = world.watch(quire::AccessDescriptor().read(made.component("boss")));
  const Entity first = unit.spawn(world);
  const Entity second = unit.spawn(world);
  std::vector<Entity> entered;
  bosses.entered([&](Entity entity) { entered.push_back(entity); });
  EXPECT_THAT(entered, ElementsAre(first, second));

  quire::UntypedQuery hurt = world.query(quire::AccessDescriptor().read(health).changed(health));
  hurt.each_run([](const quire::Run&) {});
  *static_cast<int*>(world.get_mut(second, health)) = 40;
  std::vector<int> changed;
  hurt.each_run([&](const quire::Run& run) {
    const auto* values = static_cast<const int*>(run.column(0));
    changed.insert(changed.end(), values, values + run.size());
  });
  EXPECT_THAT(changed, ElementsAre(40));
  EXPECT_THAT(world.describe(second), testing::ContainsRegex("::health.?.?.40"));
}

using ManifestNeeds = Files;

TEST_F(ManifestNeeds, FollowChainsAndStayThroughAReload) {
  const std::string rest = "\nb = { type = 'U8', needs = ['c'] }\nc = { type = 'I32', default = 5 }";
  const Manifest made = *load("[components]\na = { type = 'Empty', needs = ['b'] }" + rest);
  World world;
  const Entity entity = world.spawn();
  world.add(entity, made.component("a"));
  EXPECT_EQ(*static_cast<const int*>(world.get(entity, made.component("c"))), 5);
  EXPECT_TRUE(load("[components]\na = { type = 'Empty', needs = ['b'] }" + rest));
  EXPECT_THAT(error_of("[components]\na = { type = 'Empty', needs = ['c'] }" + rest, ErrorCode::incompatible),
              HasSubstr("with other needs"));
}

TEST_F(Untyped, AreSavedUnlessTheyLackStoreAndRolledBack) {
  const Entity leader = unit.spawn(world);
  const Entity follower = unit.spawn(world);
  world.set(follower, target, &leader);
  for (const quire::SaveFormat format : {quire::SaveFormat::binary, quire::SaveFormat::json}) {
    std::vector<std::byte> bytes;
    EXPECT_THAT(refusal(quire::save_memory(world, bytes, {.format = format}), ErrorCode::would_lose_data),
                HasSubstr("scratch, which lacks the attribute Store"));
    ASSERT_TRUE(quire::save_memory(world, bytes, {.format = format, .leave_out = {made.component("scratch")}}));
    World copy;
    ASSERT_TRUE(quire::load_memory(copy, bytes));
    EXPECT_EQ(quire::checksum(copy), quire::checksum(world));
    EXPECT_EQ(get<Entity>(copy, follower, target), leader);
    EXPECT_EQ(get<std::vector<std::string>>(copy, follower, names)[1], "b");
    EXPECT_FALSE(copy.has(follower, made.component("scratch")));
  }
  const quire::Snapshot before = *quire::snapshot(world);
  world.clear();
  ASSERT_TRUE(quire::restore(world, before));
  EXPECT_TRUE(unit.matches(world, follower));
}

TEST_F(Untyped, AFileCannotMakeAResourceOfOneThatIsForEntities) {
  const int round = 3;
  world.set_resource(made.component("round"), &round);
  const std::string file = sample::replaced(sample::saved(world), "::round", "::health");
  EXPECT_THAT(refusal(sample::load(world, file), ErrorCode::incompatible), HasSubstr("entity_only"));
  EXPECT_NE(world.resource(made.component("round")), nullptr);
}

TEST_F(Untyped, AreReplicatedIfTheyAreNetworked) {
  World replica;
  quire::net::Server server(world);
  quire::net::Client client(replica);
  const quire::net::ClientId player = server.add_client();
  const auto exchange = [&] {
    server.send([&](auto, auto, std::span<const std::byte> packet) { *client.receive(packet); });
    client.send([&](auto, std::span<const std::byte> packet) { *server.receive(player, packet); });
  };
  const Entity entity = unit.spawn(world, quire::NetworkIdentity{});
  world.set(entity, target, &entity);
  const int round = 3;
  world.set_resource(made.component("round"), &round);
  exchange();
  *static_cast<int*>(world.get_mut(entity, health)) = 7;
  const std::string words = "hello";
  client.send_message(made.messages[0]->id, &words, quire::net::Channel::reliable);
  exchange();

  const Entity local = client.find(world.get<quire::NetworkIdentity>(entity)->id);
  ASSERT_TRUE(replica.has(local, made.component("boss")));
  EXPECT_EQ(get<int>(replica, local, health), 7);
  EXPECT_EQ(get<Entity>(replica, local, target), local);
  EXPECT_EQ(get<std::vector<std::string>>(replica, local, names).size(), 2U);
  EXPECT_FALSE(replica.has(local, made.component("scratch")));
  EXPECT_EQ(*static_cast<const int*>(replica.resource(made.component("round"))), 3);
  std::string heard;
  server.messages(player, made.messages[0]->id, [&](void* message) { heard += *static_cast<std::string*>(message); });
  EXPECT_EQ(heard, "hello");
}

}  // namespace
}  // namespace guest_test

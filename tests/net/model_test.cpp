// Random changes over bad links, against a plain record of what each entity was at each tick.
#include <algorithm>
#include <quire/save.hpp>
#include <set>

#include <cmath>
#include "net/session.hpp"

namespace net_test {
namespace {

using quire::net::NetworkId;
using View = std::map<NetworkId, std::string>;

NetworkId id_of(const quire::World& world, Entity entity) {
  const auto* identity = world.get<NetworkIdentity>(entity);
  return identity != nullptr ? identity->id : 0;
}

std::string values_of(const quire::World& world, Entity e) {
  const auto* place = world.get<Place>(e);
  const auto* score = world.get<Score>(e);
  const auto* note = world.get<Note>(e);
  const auto* spot = world.get<Spot>(e);
  return (spot != nullptr ? std::to_string(std::lround(spot->x)) : "") + "|" +
         (place != nullptr ? std::to_string(place->x) : "") + "|" +
         (score != nullptr ? std::to_string(score->value) : "") + "|" +
         (note != nullptr ? std::to_string(note->text.size()) : "") + (world.has<Likes>(e) ? "|tag" : "|") +
         (world.has<Badge>(e) ? "|badge" : "|");
}

/// Everything that the client should have, or has, of the entities that `shown` lets through.
View view_of(const quire::World& world, ClientId client, const std::function<bool(Entity)>& shown) {
  const auto name = [&](Entity e) { return world.alive(e) && shown(e) ? std::to_string(id_of(world, e)) + "," : ""; };
  View view;
  for (const Entity e : world.entities()) {
    if (!shown(e)) continue;
    const ClientId authority = world.get<NetworkIdentity>(e)->authority;
    std::string line =
        values_of(world, e) + " by " + std::to_string(authority) + " in " + name(world.target<ChildOf>(e));
    line += " parent of ";
    for (const Entity child : world.sources<ChildOf>(e)) line += name(child);
    line += " likes ";
    for (const Entity target : world.targets<Likes>(e)) line += name(target);
    line += " is a " + name(world.target<quire::IsA>(e)) + " married to " + name(world.target<Married>(e)) + " owes ";
    for (const Entity target : world.targets<Owes>(e)) {
      const Owes& debt = *world.link<Owes>(e, target);
      if (shown(target)) line += name(target) + std::to_string(debt.gold) + " before " + name(debt.witness);
    }
    for (const Entity ally : world.targets<Allied>(e)) {
      if (shown(ally)) line += " allied with " + name(ally) + world.link<Allied>(e, ally)->pact;
    }
    if (const Entity other = world.target<Plots>(e); other && shown(other)) {
      if (client == 0 || authority == client || world.get<NetworkIdentity>(other)->authority == client)
        line += " plots with " + name(other) + std::to_string(world.link<Plots>(e, other)->number);
    }
    if (const auto* note = world.get<Note>(e)) line += " about " + name(note->about.at(0));
    if (const auto* hand = world.get<Hand>(e); hand != nullptr && (client == 0 || authority == client))
      line += " holds " + hand->cards;
    view[id_of(world, e)] = line;
  }
  return view;
}

struct Model : Session {
  Model(unsigned seed, std::size_t budget) : Session({.bytes_per_tick = budget}), random(seed) {
    after_packet = [this](Player& player) {
      static_cast<void>(player.world.index<&Score::value>().count(0));
      check_replicas(player);
    };
  }

  void change() {
    const std::vector<Entity> all = world.entities();
    if (all.size() < 12) {
      world.spawn(NetworkIdentity{});
      return;
    }
    const Entity e = all[random() % all.size()];
    const Entity other = all[random() % all.size()];
    const Player& player = players[random() % players.size()];
    const int number = ++changes;
    switch (random() % 29) {
      case 0:
        world.despawn(e);
        break;
      case 1:
        world.spawn(NetworkIdentity{}, Score{number}, Note{"", {other}});
        break;
      case 2:
        world.set(e, Note{std::string(random() % 1600, 'n'), {other}});
        break;
      case 3:
        number % 2 == 0 ? world.remove<Score, Likes>(e) : world.remove<Place, Note, Hand>(e);
        break;
      case 4:
        if (!world.relate<ChildOf>(e, other)) world.unrelate<ChildOf>(other, world.target<ChildOf>(other));
        break;
      case 5:
        *world.relate<Likes>(e, other);
        break;
      case 6:
        world.unrelate<Likes>(e, world.target<Likes>(e));
        world.unrelate<ChildOf>(e, world.target<ChildOf>(e));
        break;
      case 7:
        hidden[{player.id, e}] = number % 3 == 0;
        server.set_visible(player.id, e, number % 3 != 0);
        break;
      case 8:
        server.set_authority(e, number % 3 == 0 ? quire::net::server_authority : player.id);
        break;
      case 9:
        world.set(e, Hand{std::to_string(number)}, Likes{});
        break;
      case 10:
      case 11:
        world.set(e, Score{number});
        break;
      case 12:
      case 13:
        *world.relate(e, other, Owes{number, all[random() % all.size()]});
        break;
      case 14:
        if (auto* debt = world.link_mut<Owes>(e, world.target<Owes>(e))) debt->gold = number;
        if (auto* allied = world.link_mut<Allied>(e, world.target<Allied>(e))) allied->pact += "!";
        break;
      case 15:
      case 16:
        *world.relate(e, other, Allied{std::to_string(number)});
        break;
      case 17:
        world.unrelate<Allied>(e, world.target<Allied>(e));
        number % 2 == 0 ? world.remove<quire::Related<Owes>>(e) : world.remove<quire::Related<Married>>(e);
        break;
      case 18:
      case 19:
        *world.relate<Married>(e, other);
        break;
      case 20:
        *world.relate(e, other, Plots{number});
        break;
      case 21:
        if (!world.relate<quire::IsA>(e, other)) world.remove<quire::Related<quire::IsA>>(other);
        break;
      case 22:
        world.has<Badge>(e) ? world.remove<Badge>(e) : world.add<Badge>(e);
        if (number % 2 == 0) world.remove<Score, Hand>(e);
        break;
      case 23:
        detach(e, number % 2 == 0);
        if (number % 3 == 0) attach();
        break;
      case 24:
        attach();
        break;
      case 25:
        world.set(e, Spot{static_cast<float>(number) + 0.123F, 0});
        break;
      case 26:
        static_cast<void>(world.relate<ChildOf>(e, all.front()));
        break;
      default:
        world.set(e, Place{static_cast<float>(number), 0, 0});
    }
  }

  void detach(Entity root, bool through_a_file) {
    quire::Region region = *quire::detach(world, {root});
    for (const Entity e : region.entities()) travelled.insert(id_of(region.contents(), e));
    std::vector<std::byte> file;
    if (through_a_file) *quire::save_memory(region, file);
    regions.push_back(through_a_file ? *quire::load_region_memory(file) : std::move(region));
  }

  /// One whose links would close a cycle stays away.
  void attach() {
    if (regions.empty()) return;
    const auto region = regions.begin() + static_cast<std::ptrdiff_t>(random() % regions.size());
    if (quire::attach(world, std::move(*region))) regions.erase(region);
  }

  void tick() {
    for (Player& player : players) player.down.log = player.up.log = {};
    server.send([&](ClientId to, Channel channel, std::span<const std::byte> packet) {
      players[to - 1].down.put(channel, packet);
    });
    View& now = history.emplace_back();
    for (const Entity e : world.entities()) now[id_of(world, e)] = values_of(world, e);
    for (Player& player : players) exchange(player);
    world.maintain();
  }

  /// Each replica is as its entity was at some tick, no earlier than before, or than the confirmed one.
  void check_replicas(const Player& player) {
    for (const Entity replica : player.world.entities()) {
      const NetworkId id = id_of(player.world, replica);
      ASSERT_FALSE(dead.contains({player.id, id}) && !travelled.contains(id)) << id << " came back from the dead";
      const std::string values = values_of(player.world, replica);
      std::size_t& tick = reached[{player.id, id}];
      tick = std::max<std::size_t>(tick, player.client.confirmed_tick());
      while (tick < history.size() && (!history[tick].contains(id) || history[tick][id] != values)) ++tick;
      ASSERT_LT(tick, history.size()) << id << " was never " << values;
    }
  }

  void add_player(Weather weather) {
    Player& player = join();
    player.set_weather(weather);
    player.client.on_departure([this, &player](Entity replica, quire::net::Departure why) {
      if (why == quire::net::Departure::despawned) dead.emplace(player.id, id_of(player.world, replica));
    });
  }

  bool shown(ClientId client, Entity e) {
    return !e || (!hidden[{client, e}] && shown(client, world.target<ChildOf>(e)));
  }

  std::mt19937 random;
  int changes = 0;
  std::vector<View> history{1};
  std::map<std::pair<ClientId, Entity>, bool> hidden;
  std::map<std::pair<ClientId, NetworkId>, std::size_t> reached;
  std::set<std::pair<ClientId, NetworkId>> dead;
  std::vector<quire::Region> regions;
  std::set<NetworkId> travelled;
};

TEST(NetModel, EveryClientConvergesThroughStatesThatExisted) {
  for (unsigned seed = 1; seed <= 4 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Model model(seed, seed % 2 == 0 ? 150 : 100'000);
    model.add_player({});
    model.add_player({40, 20, 5});
    model.add_player({2, 10, 1, 4});
    for (int tick = 0; tick < 100 && !HasFailure(); ++tick) {
      if (tick == 40) model.add_player({50, 0, 2});
      model.players[1].answers = tick < 60 || tick > 75;
      for (auto left = model.random() % 12; left != 0; --left) model.change();
      model.tick();
    }
    const std::uint64_t last_change = model.server.tick();
    for (Player& player : model.players) {
      for (int left = 300; left != 0 && player.client.confirmed_tick() < last_change; --left) model.tick();
      EXPECT_GE(player.client.confirmed_tick(), last_change);
      EXPECT_EQ(view_of(player.world, 0, [](Entity) { return true; }),
                view_of(model.world, player.id, [&](Entity e) { return model.shown(player.id, e); }));
      EXPECT_TRUE(player.world.validate());
      for (const Entity e : player.world.entities()) {
        const auto* score = player.world.get<Score>(e);
        EXPECT_TRUE(score == nullptr ||
                    std::ranges::count(player.world.index<&Score::value>().find(score->value), e) == 1);
      }
    }
    EXPECT_THAT(model.refusals, testing::IsEmpty());
  }
}

}  // namespace
}  // namespace net_test

// Follows the public headers in a check under strict warnings, since a template warns only once it is used.

struct Place {
  float x, y;
  int cached;
};
QUIRE_COMPONENT(Place, "strict::place", (x, y, QUIRE_SKIP(cached)), quire::replicated, quire::precision(0.01));

enum class Mode { menu, match };
QUIRE_ENUM(Mode, (menu, match));

struct Bag {
  std::vector<std::string> items;
  std::optional<quire::Entity> owner;
  std::array<short, 3> counts;
  Mode mode;
};
QUIRE_COMPONENT(Bag, "strict::bag", (items, owner, counts, mode), quire::pooled);

inline void use_everything(quire::GameWorld& game) {
  const quire::Entity hero = game.spawn(Place{}, Bag{});
  *game.relate<quire::ChildOf>(game.spawn(quire::Transform{}), hero);
  game.remove<Bag>(hero);
  for (auto [entity, place] : game.query<Place>().with_entity()) place.x += game.has<Bag>(entity) ? 1.0F : 0.0F;
  game.query<const Place, quire::Optional<Bag>, quire::Up<const Place>>().each([](const Place&, Bag*, const Place&) {});
  static_cast<void>(game.index<&Bag::mode>().find(Mode::menu));
  static_cast<void>(quire::Random(1).uniform(-3, 3));
  game.add_system(
      quire::Stage::physics, "move",
      [](quire::Query<Place>& places, quire::Commands& commands, quire::EventWriter<Bag>& out,
         quire::EventReader<Bag>& in, quire::Local<int>& runs, quire::Res<const quire::rollback::Inputs<Bag>>& inputs) {
        places.par_each([](Place& place) { place.y += 1; });
        for (const Bag& bag : in.read()) commands.spawn(bag);
        out.send((*inputs)[++*runs]);
      });
  quire::net::Server server(game);
  static_cast<void>(server.as_seen_by<Place>(server.add_client(), hero));
}

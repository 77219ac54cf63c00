// The lint runs without a build, and so without the generated headers.
#ifndef __clang_analyzer__
#ifndef _WIN32
#include <dlfcn.h>
#endif

#include <cmath>
#include <numbers>
#include <quire/codec.hpp>
#include <quire/schedule.hpp>

#include "guest/helpers.hpp"

// As Windows and X11 have them.
#define near
#define None 0L
#include <arena.hpp>
#include <odd.hpp>
static_assert(None == 0, "a header must put the program's macros back");
#undef near
#undef None

namespace guest_test {
namespace {

using Header = Files;

TEST_F(Header, HoldsTheComponentsThatALaterLoadGives) {
  const std::size_t registered = ComponentId::all().size();
  const Manifest game = *quire::load_manifest(fixtures / "arena");
  *quire::load_manifest(fixtures / "odd");
  EXPECT_EQ(ComponentId::all().size(), registered);
  EXPECT_EQ(game.component("health"), ComponentId::of<arena::health>());
  EXPECT_EQ(game.find_message("Hit")->id, ComponentId::of<arena::Hit>());
}

TEST_F(Header, HasTheNeedsAndRelationsOfTheManifest) {
  World world;
  const Entity one = world.spawn(time_::player_{});
  const Entity other = world.spawn();
  EXPECT_TRUE(world.has(one, ComponentId::find("time::std::new::defined")));
  *world.relate(one, other, time_::union_{2});
  EXPECT_EQ(world.link<time_::union_>(other, one)->value, 2);
}

TEST_F(Header, HasTheSameDefaultsAsTheManifest) {
  World typed;
  World loaded;
  const Manifest game = *quire::load_manifest(fixtures / "arena");
  const Entity entity = typed.spawn();
  ASSERT_EQ(loaded.spawn(), entity);
  for (const auto& component : game.components) {
    if (!component->name.starts_with("arena::types::")) continue;
    loaded.add(entity, component->id);
    // The C++ type's own constructor, which runs the header's initialiser.
    const quire::TypeInfo& type = component->id.type();
    alignas(16) std::array<std::byte, 64> value{};
    type.lifetime.construct(type, value.data());
    typed.set(entity, component->id, value.data());
    type.lifetime.destroy(type, value.data());
  }
  EXPECT_EQ(typed.components(entity).size(), 38U);
  EXPECT_EQ(sample::saved(typed), sample::saved(loaded));
  for (const quire::SaveFormat format : {quire::SaveFormat::binary, quire::SaveFormat::json}) {
    ASSERT_TRUE(sample::load(loaded, sample::saved(typed, format)));
    EXPECT_EQ(quire::checksum(loaded), quire::checksum(typed));
  }

  namespace types = arena::types;
  EXPECT_EQ(types::string{}.value, std::string("a\0b \"?\?/\" \\ \xC3\xA9\n", 15));
  EXPECT_EQ(types::f32{}.value, -std::numbers::pi_v<float> / 2);
  EXPECT_EQ(types::f64{}.value, std::numbers::pi);
  EXPECT_EQ(types::i64{}.value, std::numeric_limits<std::int64_t>::min());
  EXPECT_EQ(types::u32{}.value, 4294967295U);
  EXPECT_EQ(types::i8{}.value, -128);
  EXPECT_EQ(types::vec3{}.value[0], std::numeric_limits<float>::max());
  EXPECT_THAT(types::quat{}.value, ElementsAre(0, 0, 0, 1));
  EXPECT_THAT(types::mat4{}.value, ElementsAre(1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1));
  EXPECT_THAT(types::bits{}.value, ElementsAre(true, false, true));
  EXPECT_THAT(types::teams{}.value, ElementsAre(base::Team::Blue, base::Team::Red));
  EXPECT_EQ(types::some{}.value, 7);
  EXPECT_FALSE(types::none{}.value);
}

TEST_F(Header, AConceptSpawnsTheSameFromEitherSide) {
  const Manifest game = *quire::load_manifest(fixtures / "arena");
  const quire::manifest::Concept& fighter = *game.find_concept("Fighter");
  World world;
  for (const Entity entity : {fighter.spawn(world, arena::health{5}, arena::boss{}),
                              arena::Fighter{.health = {5}}.spawn(world, arena::boss{})}) {
    EXPECT_EQ(world.components(entity).size(), 6U);
    EXPECT_EQ(world.get<arena::health>(entity)->value, 5);
    EXPECT_EQ(world.get<arena::title>(entity)->value, "a fighter with a long name");
    EXPECT_EQ(world.get<base::team>(entity)->value, base::Team::Green);
    EXPECT_THAT(world.get<arena::motion::position>(entity)->value, ElementsAre(1, 2.5f, std::numbers::pi_v<float>));
    EXPECT_THAT(world.get<arena::motion::rotation>(entity)->value, ElementsAre(0, 0, 0, 1));
  }
  quire::Commands commands;
  commands.spawn(fighter.values(std::array{quire::ComponentValue::default_of(game.component("gravity"))}));
  commands.apply(world);
  const auto [gravity, health] = *world.query<const arena::gravity, const arena::health>().single();
  EXPECT_EQ(gravity.value, 9.5f);
  EXPECT_EQ(health.value, 100);
}

TEST_F(Header, AnEnumGoesByNameWithoutItsManifest) {
  World world;
  world.spawn(arena::types::teams{});
  EXPECT_THAT(sample::saved(world), HasSubstr(R"(["Blue", "Red"])"));
}

TEST_F(Header, AManifestMayNotRenumberAGeneratedEnum) {
  write("base.toml", "enums.Team.members = { Purple = '' }\n", "base");
  EXPECT_THAT(refusal(quire::load_manifest(folder / "base.toml"), ErrorCode::incompatible), HasSubstr("base::Team"));
}

TEST_F(Header, AMessageSentByNameReachesATypedReader) {
  *quire::load_manifest(fixtures / "arena");
  World world;
  quire::Schedule schedule(world);
  std::string weapons;
  schedule.add(quire::Stage::input, "read", [&](quire::EventReader<arena::Hit>& hits) {
    for (const arena::Hit& hit : hits.read()) weapons += hit.weapon;
  });
  arena::Hit hit{.weapon = "axe"};
  schedule.send(quire::manifest::find_message("arena::Hit")->id, &hit);
  schedule.tick(1);
  EXPECT_EQ(weapons, "axe");
}

TEST_F(Header, RenamesOnlyWhatCppWouldNotTake) {
  EXPECT_EQ(ComponentId::of<time_::class__>().name(), "time::class");
  EXPECT_EQ(ComponentId::of<time_::class_>().name(), "time::class_");
  EXPECT_EQ(ComponentId::of<time_::player_>().name(), "time::player");
  EXPECT_EQ(ComponentId::of<time_::std_::new_::defined_>().name(), "time::std::new::defined");
  EXPECT_EQ(time_::class__{}.value, time_::NULL_::None);
  EXPECT_TRUE(std::isnan(time_::errno_{}.value));
  EXPECT_EQ(ComponentId::of<time_::NULL__>().type().field("linux")->offset, offsetof(time_::NULL__, linux_));
  World world;
  const Entity entity = time_::NULL___{}.spawn(world);
  EXPECT_EQ(world.get<time_::near>(entity)->value, 2);
  EXPECT_EQ(world.get<time_::player::near>(entity)->value, 3);
}

#ifndef _WIN32

/// Loads the plugin, has it add a word to the entity, and unloads it.
void add_word_in_plugin(World& world, Entity entity) {
  void* plugin = ::dlopen(QUIRE_LATE_PLUGIN, RTLD_NOW);
  ASSERT_NE(plugin, nullptr) << ::dlerror();
  reinterpret_cast<void (*)(World&, Entity)>(::dlsym(plugin, "add_word"))(world, entity);
  ::dlclose(plugin);
}

/// True if the plugin's type is the loaded component, and the values outlive the plugin.
bool shares_with_plugin() {
  const ComponentId words = quire::load_manifest(fixtures / "late.toml")->component("words");
  World world;
  const Entity entity = world.spawn();
  add_word_in_plugin(world, entity);
  add_word_in_plugin(world, entity);
  world.set(entity, arena::boss{});
  const auto* value = static_cast<const std::vector<std::string>*>(world.get(entity, words));
  return value != nullptr && *value == std::vector<std::string>{"first", std::string(40, 'x'), std::string(40, 'x')};
}

// Each runs in a process of its own, which has not met the package.
TEST_F(Header, MayRegisterAfterTheLoadOrComeAndGoBeforeIt) {
  EXPECT_EXIT(std::_Exit(shares_with_plugin() ? 0 : 1), testing::ExitedWithCode(0), "");
  const auto plugin_first = [] {
    ::dlclose(::dlopen(QUIRE_LATE_PLUGIN, RTLD_NOW));
    std::_Exit(shares_with_plugin() ? 0 : 1);
  };
  EXPECT_EXIT(plugin_first(), testing::ExitedWithCode(0), "");
}

TEST_F(Header, OneThatIsOutOfDateIsRefusedInEitherOrder) {
  write("late.toml", "components.words.type = { type = 'Vec', element_type = 'U8' }", "late");
  EXPECT_DEATH((*quire::load_manifest(folder / "late.toml"), ::dlopen(QUIRE_LATE_PLUGIN, RTLD_NOW)),
               "differs from the component \"late::words\"");
  EXPECT_DEATH((::dlopen(QUIRE_LATE_PLUGIN, RTLD_NOW), *quire::load_manifest(folder / "late.toml")),
               "late.toml:2:12: .* differs from the one that the program was built with");
}

#endif

}  // namespace
}  // namespace guest_test
#endif

#include <random>

#include "guest/fuzz/checks.hpp"
#include "guest/helpers.hpp"

namespace guest_test {
namespace {

using Format = Files;

TEST_F(Format, GivesEachItemItsFullNameInTheOrderWritten) {
  const Manifest game = *quire::load_manifest(fixtures / "arena");
  EXPECT_EQ(game.id + " " + game.name + " " + game.version + " " + game.description, "arena Arena 1.2.0 A small game.");
  EXPECT_THAT(game.warnings, IsEmpty());
  EXPECT_EQ(game.files.size(), 4U);
  EXPECT_EQ(game.components[0]->name + " " + game.components[0]->display_name, "arena::health Health");
  EXPECT_EQ(game.components[7]->name, "arena::loot::coins");
  EXPECT_EQ(game.components[8]->description, "Where it is,\nin metres.");
  EXPECT_EQ(game.components[10]->name, "arena::types::empty");  // the include's id, and not its key
  EXPECT_EQ(game.component("motion::position"), ComponentId::find("arena::motion::position"));
  EXPECT_EQ(game.component("arena::health"), quire::manifest::find_component("arena::health")->id);
  EXPECT_FALSE(game.component("base::team"));
  EXPECT_FALSE(game.find_enum("base::Team"));

  const auto team = quire::manifest::find_component("base::team")->type.enumeration;
  EXPECT_EQ(team, quire::manifest::find_enum("base::Team"));
  EXPECT_EQ(team->value_of("Blue"), 2U);
  EXPECT_EQ(team->value_of("Pink"), std::nullopt);

  const quire::manifest::Message* hit = game.find_message("Hit");
  EXPECT_TRUE(hit->as_module_message);
  std::string fields;
  for (const quire::Field& field : hit->id.fields()) fields += std::string(field.name) + " ";
  EXPECT_EQ(fields, "victim critical weapon by damage ");
  EXPECT_EQ(hit->fields[4].type.container, quire::manifest::Container::optional);
  EXPECT_EQ(quire::manifest::find_message("arena::Pause")->id.size(), 0U);
  EXPECT_EQ(quire::manifest::find_message("arena::Nothing"), nullptr);
}

TEST_F(Format, MapsAttributes) {
  const Manifest made = *load(R"([components]
    plain = { type = "U8" }
    full = { type = "U8", attributes = ["Debuggable", "Networked", "Store", "MaybeResource"] }
    lone = { type = "U8", attributes = ["Resource"] })");
  using quire::Attributes;
  const auto without_store = [](Attributes attributes) {
    attributes.transient = attributes.lacks_store = true;
    return attributes;
  };
  EXPECT_EQ(made.component("plain").attributes(), without_store({.guest_visible = true, .entity_only = true}));
  EXPECT_EQ(made.component("full").attributes(),
            (Attributes{.debuggable = true, .replicated = true, .guest_visible = true}));
  EXPECT_EQ(made.component("lone").attributes(), without_store({.resource_only = true, .guest_visible = true}));
  World world;
  const std::uint8_t value = 1;
  EXPECT_DEATH(world.set_resource(made.component("plain"), &value), "plain is entity_only");
}

TEST_F(Format, MakesAnIdOfTheName) {
  for (const auto& [name, made] :
       {std::pair{"My HTTPServer2 (Test)", "my_http_server2_test"}, {"tiny-mod", "tiny_mod"}}) {
    write_raw("other.toml", std::string("package = { version = '1', name = '") + name + "' }");
    EXPECT_EQ(quire::load_manifest(folder / "other.toml")->id, made);
  }
}

TEST_F(Format, TriesAPathWholeInEachEnclosingScope) {
  write("a/inner.toml", R"(
    includes.deep = "deep.toml"
    components = { x.type = "U8", "side::other".type = "U8" })");
  write("a/deep.toml", R"(concepts.Own.components.required = { x = {}, y = {}, "side::z" = {} })");
  const Manifest made = *load(R"(
    includes.inner = "a/inner.toml"
    components = { x.type = "U8", y.type = "U8", "side::z".type = "U8" })");
  EXPECT_THAT(names_in(made.find_concept("inner::deep::Own")->required),
              ElementsAre(id + "::inner::x", id + "::y", id + "::side::z"));
}

TEST_F(Format, AnAliasBeatsAScopeOnlyAtTheRoot) {
  write("lib/quire.toml", "components.x.type = 'U8'", id + "_lib");
  write("lib/ambient.toml", "this one is not read");
  const Manifest made = *load(R"(
    dependencies.lib.path = "lib"
    components = { "lib::x".type = "U8", "inner::lib::x".type = "U8" }
    concepts.Top.components.required = { "lib::x" = {} }
    concepts."inner::Low".components.required = { "lib::x" = {} })");
  EXPECT_THAT(names_in(made.find_concept("Top")->required), ElementsAre(id + "_lib::x"));
  EXPECT_THAT(names_in(made.find_concept("inner::Low")->required), ElementsAre(id + "::inner::lib::x"));
}

TEST_F(Format, OneFileReachedTwiceIsOnePackage) {
  write("low/quire.toml", "components.x.type = 'U8'", id + "_low");
  write("mid/quire.toml", "dependencies.low.path = '../low'", id + "_mid");
#ifdef _WIN32
  GTEST_SKIP() << "few users may make symbolic links";
#endif
  std::filesystem::create_directory_symlink("low", folder / "link");
  write("part.toml", "components.y.type = 'U8'");
  const Manifest made = *load(R"(
    dependencies = { mid.path = "mid", low.path = "link" }
    includes = { one = "part.toml", two = "./part.toml" }
    concepts.All.components.required = { "low::x" = {}, "two::y" = {}, "one::y" = {} })");
  EXPECT_EQ(made.files.size(), 4U);
  EXPECT_THAT(names_in(made.concepts[0]->required), ElementsAre(id + "_low::x", id + "::one::y"));
}

TEST_F(Format, ARootNeedsNoDeclarationAndStandsInForAMissingDependency) {
  for (const char* declared : {"", "dependencies.core = { version = '1' }\n", "dependencies.core.path = 'absent'\n"}) {
    const Manifest made =
        *load(std::string(declared) + "components.side.type = 'core::Team'", {.roots = {{"core", fixtures / "base"}}});
    EXPECT_EQ(made.components[0]->type.name, "base::Team");
  }
}

TEST_F(Format, ConceptListsMergeApart) {
  const Manifest made = *load(R"(
    components = { a.type = "I32", b.type = "I32", c.type = "I32", d = { type = "I32", default = 4 } }
    concepts.Child = { extends = ["First", "Second"], components = { required.d = {}, optional.a.suggested = 9 } }
    concepts.First.components = { required = { a.suggested = 1, d.suggested = 1 }, optional = { b = {}, c = {} } }
    concepts.Second.components.required = { b = {}, a.suggested = 2 })");
  const auto child = quire::manifest::find_concept(id + "::Child");
  EXPECT_THAT(child->extends, ElementsAre(id + "::First", id + "::Second"));
  EXPECT_THAT(names_in(child->required), ElementsAre(id + "::a", id + "::d", id + "::b"));
  EXPECT_THAT(names_in(child->optional), ElementsAre(id + "::c"));
  World world;
  const Entity entity = child->spawn(world);
  for (const auto& [name, value] : {std::pair{"a", 2}, {"b", 0}, {"d", 4}}) {
    EXPECT_EQ(*static_cast<const int*>(world.get(entity, made.component(name))), value) << name;
  }
}

TEST_F(Format, ReadsAByteOrderMarkAndWindowsLineEnds) {
  write_raw("quire.toml",
            "\xEF\xBB\xBF[package]\r\nname = '" + id +
                "'\r\nversion = '1'\r\n[components.x]\r\ntype = 'String'\r\ndefault = '''\r\na\r\nb'''\r\n");
  EXPECT_EQ(default_value<std::string>(quire::load_manifest(folder / "")->component("x")), "a\nb");
}

TEST_F(Format, KeepsAnAccentedLetterAfterAContinuedLine) {
  EXPECT_EQ(load("components.x = { type = 'U8', name = \"\"\"a \\\n  \xC3\xA9\"\"\" }")->components[0]->display_name,
            "a \xC3\xA9");
  EXPECT_THAT(error_of("x \xC3\xA9", ErrorCode::corrupt), HasSubstr("quire.toml:2:"));
}

TEST_F(Format, WarnsOfLikelyTyposOnly) {
  const Manifest made =
      *load("colour = 1\ncomponents.x = { type = 'U8', defualt = 1, editor_hint = 2 }\nconcpets = {}");
  EXPECT_THAT(
      made.warnings,
      ElementsAre(HasSubstr(R"(quire.toml:4:1: warning: the key "concpets" is ignored. Did you mean "concepts"?)"),
                  HasSubstr(R"(quire.toml:3:31: warning: the key "defualt" is ignored. Did you mean "default"?)")));
  EXPECT_THAT(load("components.x = { type = 'U8', value = 1 }\nconcepts.A.components.required.x.default = 2")->warnings,
              ElementsAre(HasSubstr(R"("value" is ignored. Did you mean "default"?)"),
                          HasSubstr(R"("default" is ignored. Did you mean "suggested"?)")));
}

TEST_F(Format, LoadingAgainKeepsIdsAndValuesAndTakesWhatIsNew) {
  const Manifest before = *load(R"(
    enums.Mode.members = { Off = "" }
    components = { label = { type = "String", default = "old" }, count = { type = "I32", default = 3 } }
    concepts.Thing.components.required = { label = {} }
    messages.Ping.fields = { mode = "Mode" })");
  World world;
  const Entity entity = before.concepts[0]->spawn(world);
  const Manifest after = *load(R"(
    enums.Mode.members = { Off = "", On = "" }
    components = { extra.type = "U8", label = { type = "String", default = "new" }, count.type = "I32" }
    concepts.Thing.components.required = { label = {}, extra = {} }
    messages.Ping.fields = { mode = "Mode" })");
  EXPECT_EQ(after.component("label"), before.component("label"));
  EXPECT_EQ(after.messages[0]->id, before.messages[0]->id);
  EXPECT_EQ(*static_cast<const std::string*>(world.get(entity, after.component("label"))), "old");
  EXPECT_EQ(default_value<std::string>(after.component("label")), "new");
  EXPECT_EQ(default_value<int>(after.component("count")), 0);
  EXPECT_EQ(quire::manifest::find_enum(id + "::Mode")->value_of("On"), 1U);
  EXPECT_TRUE(before.concepts[0]->matches(world, entity));
  EXPECT_FALSE(quire::manifest::find_concept(id + "::Thing")->matches(world, entity));
}

TEST_F(Format, TakesTenTimesTheComponentsOfAnEngine) {
  EXPECT_EQ(load(numbered("[components.c#]\ntype = 'Vec3'\n", 2500))->components.size(), 2500U);
}

TEST_F(Format, SurvivesCutAndChangedFiles) {
  const std::string seed = sample::contents(fixtures / "../fuzz/manifest.seed");
  ASSERT_TRUE(fuzz::check_manifest(seed, folder / "fuzz"));
  std::mt19937 random(1);
  int sound = 0;
  for (int i = 0; i < 300; ++i) {
    std::string input = seed;
    input.replace(random() % seed.size(), random() % 4, seed.substr(random() % seed.size(), random() % 4));
    sound +=
        fuzz::check_manifest(i % 10 == 0 ? input.substr(0, random() % input.size()) : input, folder / "fuzz") ? 1 : 0;
  }
  EXPECT_GT(sound, 10);
  EXPECT_LT(sound, 290);
}

TEST(Ambient, TheSchemaLoads) {
  const std::filesystem::path ambient = QUIRE_AMBIENT_DIR;
  if (ambient.empty()) GTEST_SKIP() << "Set QUIRE_AMBIENT_DIR to a folder that holds Ambient's schema/";
  const Manifest schema = *quire::load_manifest(ambient / "schema");
  EXPECT_THAT(schema.warnings, IsEmpty());
  EXPECT_THAT(
      (std::array{schema.components.size(), schema.concepts.size(), schema.messages.size(), schema.enums.size()}),
      ElementsAre(234, 12, 21, 8));
  EXPECT_EQ(default_value<float>(ComponentId::find("ambient_core::primitives::sphere_radius")), 0.5f);
  World world;
  for (const auto& each : schema.concepts) EXPECT_TRUE(each->matches(world, each->spawn(world))) << each->name;
}

}  // namespace
}  // namespace guest_test

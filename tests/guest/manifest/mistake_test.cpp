

#include "guest/helpers.hpp"
#include "support/files.hpp"

namespace guest_test {
namespace {

using Mistake = Files;

struct Case {
  const char* body;
  const char* message;
  ErrorCode code = ErrorCode::invalid_argument;
};

TEST_F(Mistake, SaysWhereAndWhatToWriteAndRegistersNothing) {
  constexpr ErrorCode unknown = ErrorCode::not_found;
  const std::string sound =
      "component.health.type = 'U8'\ncomponent.'body::mass'.type = 'F32'\n"
      "enum.Mode.members = { Off = '', On = '' }\n";
  const std::vector<Case> cases{
      {"components.x = {", "this is not valid TOML", ErrorCode::corrupt},
      {"[.]", "this is not valid TOML", ErrorCode::corrupt},
      {"components = 3", R"("components" is an integer. Make it a table)"},
      {"components.x = 'F32'", R"(Write { type = "F32" })"},
      {"components.x = {}", R"(the component "ID::x" has no "type". Add one)"},
      {"components.x.tpye = 'U8'", R"(but has "tpye". Did you mean "type"?)"},
      {"components.x.type = 'f32'", R"(there is no type "f32". Did you mean "F32"?)", unknown},
      {"components.x.type = 'Mdoe'", R"(Did you mean "Mode"?)", unknown},
      {"components.x.type = \"a\\nb\\u001b\"", R"(no type "a?b?". Use a built-in type)", unknown},
      {"components.x.type = 'ambient_core::ui::Fit'", "as the root", unknown},
      {"components.x.type = 'Vec'", "needs the type of its elements"},
      {"components.x.type = { type = 'option', element_type = 'U8' }", R"(Did you mean "Option"?)"},
      {"components.x.type = { type = 'Vec', element_type = { type = 'Vec' } }", "containers do not nest"},
      {"components.x = { type = 'U8', attributes = ['Stored'] }", R"(Did you mean "Store"?)", unknown},
      {"components.x = { type = 'U8', attributes = ['Symmetric', 'Acyclic'] }", "cannot be Acyclic"},
      {"components.x = { type = 'U8', attributes = ['Cascade', 'Resource'] }", "cannot be a resource"},
      {"components.x = { type = 'U8', needs = ['x'] }", "needs form a cycle", ErrorCode::cycle},
      {"components.x = { type = 'U8', needs = ['y'] }", "no component", unknown},
      {"components.x = { type = 'U8', needs = ['x'], attributes = ['Exclusive'] }", "no entity can have it"},
      {"components.x = { type = 'U8', attributes = ['Resource', 'MaybeResource'] }", "contradict"},
      {"components.x = { type = 'U8', default = 256 }", "256 is out of range for U8. Write a number from 0 to 255"},
      {"components.x = { type = 'I8', default = -129 }", "from -128 to 127"},
      {"components.x = { type = 'U64', default = -1 }", "out of range"},
      {"components.x = { type = 'Uvec2', default = [0, 4294967296] }", "out of range"},
      {"components.x = { type = 'F32', default = 3.5e38 }", "out of range"},
      {"components.x = { type = 'F32', default = 1e-50 }", "out of range"},
      {"components.x = { type = 'I32', default = 1.5 }", "Write an integer"},
      {"components.x = { type = 'F32', default = '1.5' }", "Write a number"},
      {"components.x = { type = 'Bool', default = 1 }", "Write true or false"},
      {"components.x = { type = 'String', default = 2020-01-01 }", "a date does not suit the type String"},
      {"components.x = { type = 'Empty', default = [1] }", "Write {} or []"},
      {"components.x = { type = 'Vec3', default = [1, 2] }", "Write an array of 3 numbers"},
      {"components.x = { type = 'Vec4', default = 'Identity' }", "Write an array of 4 numbers"},
      {"components.x = { type = 'Mode', default = 'on' }", R"(no member "on". Did you mean "On"?)", unknown},
      {"components.x = { type = 'Mode', default = 1 }", "the name of a member"},
      {"components.x = { type = 'Duration', default = 1 }", "cannot be written"},
      {"components.x = { type = 'ProceduralMeshHandle', default = 1 }", "cannot be written"},
      {"components.x = { type = 'EntityId', default = 'AAAAAAAAAAAAAAAAAAAAAA' }", "cannot be written"},
      {"components.x = { type = { type = 'Option', element_type = 'U8' }, default = [1, 2] }", "[] for none"},
      {"components.TopSpeed.type = 'U8'", R"(Did you mean "top_speed"?)"},
      {"components.'a::::b'.type = 'U8'", "a scope must be snake_case"},
      {"components.health.type = 'U8'", "already declared at quire.toml:2:11", ErrorCode::already_exists},
      {"messages.big_hit.fields = {}", R"(Did you mean "BigHit"?)"},
      {"messages.Hit.fields = { Who = 'U8' }", R"(Did you mean "who"?)"},
      {"messages.Hit.name = 'Hit'", R"(has no "fields")"},
      {"enums.Side.members = {}", "is empty"},
      {"enums.Side.members = { left = '' }", R"(Did you mean "Left"?)"},
      {"enums.'a::Side'.members = { Left = '' }", "cannot be a path"},
      {"concepts.A.components.required.helth = {}", R"(no component "helth". Did you mean "health"?)", unknown},
      {"concepts.A.components.required.mass = {}", R"(Did you mean "body::mass"?)", unknown},
      {"concepts.A.components.required.health = 5", "{ suggested = value }"},
      {"concepts.A.components.required.health.suggested = 300", "out of range"},
      {"concepts.A.components.health = {}", R"(has no "required")"},
      {"concepts.A.extends = ['Nothing']", R"(no concept "Nothing")", unknown},
      {"includes.a = 'quire.tmol'", R"(Did you mean "quire.toml"?)", ErrorCode::io},
#ifndef _WIN32
      {"includes.a = 'parts\\a.toml'", "Separate folders with /", ErrorCode::io},
#endif
      {"includes.a = '.'", "it is a folder", ErrorCode::io},
      {"dependencies.a = '1.0'", "Make it a table"},
  };
  const std::size_t registered = ComponentId::all().size();
  for (const Case& each : cases) {
    EXPECT_THAT(error_of(sound + each.body, each.code),
                testing::AllOf(testing::StartsWith("quire.toml:5:"), HasSubstr(each.message)))
        << each.body;
  }
  EXPECT_EQ(ComponentId::all().size(), registered);
  EXPECT_EQ(quire::manifest::find_enum(id + "::Mode"), nullptr);
}

TEST_F(Mistake, InTheFileItself) {
#ifndef _WIN32
  ASSERT_TRUE(support::make_irregular_file(folder / "pipe"));
  EXPECT_THAT(refusal(quire::load_manifest(folder / "pipe"), ErrorCode::io), HasSubstr("not a regular file"));
#endif
  EXPECT_THAT(refusal(quire::load_manifest(folder / ""), ErrorCode::io), HasSubstr("no quire.toml or ambient.toml"));
  for (const Case& each : {Case{"", R"(:1:1: the manifest has no "package")"},
                           {"package.name = 'A'", R"(has no "version")"},
                           {"package = { name = '3D', version = '1' }", "no id can be made"},
                           {"package = { name = 'A', version = '1', id = 'My-Mod' }", R"(Did you mean "my_mod"?)"},
                           {"\xFF\xFE[", "UTF-16", ErrorCode::corrupt}}) {
    write_raw("quire.toml", each.body);
    EXPECT_THAT(refusal(quire::load_manifest(folder / ""), each.code), HasSubstr(each.message));
  }
}

TEST_F(Mistake, BetweenPackages) {
  write("parts/a.toml", "\ncomponents.x.type = 'Nope'");
  EXPECT_THAT(error_of("includes.a = 'parts/a.toml'", ErrorCode::not_found),
              testing::StartsWith("parts/a.toml:3:21: "));
  EXPECT_THAT(error_of("dependencies.lib.path = 'absent'\ncomponents.x.type = 'lib::Mode'", ErrorCode::not_found),
              HasSubstr(R"(quire.toml:3:21: "lib::Mode" needs the dependency at quire.toml:2:14, which is missing)"));
  write("twin/quire.toml", "", id);
  EXPECT_THAT(error_of("dependencies.twin.path = 'twin'", ErrorCode::already_exists), HasSubstr(R"(the id "ID" too)"));
  write("b.toml", "", "same");
  write("c.toml", "", "same");
  EXPECT_THAT(error_of("includes = { b = 'b.toml', c = 'c.toml' }", ErrorCode::already_exists), HasSubstr("is taken"));
  write("lib/quire.toml", "", id + "_lib");
  EXPECT_THAT(error_of("dependencies.lib.path = 'lib'\ncomponents.'lib::x'.type = 'U8'\n"
                       "concepts.A.components.required.'lib::x' = {}",
                       ErrorCode::not_found),
              HasSubstr("An alias hides"));
  EXPECT_THAT(
      error_of("components.x = { type = 'U8', attributes = ['Resource'] }\nconcepts.A.components.required.x = {}",
               ErrorCode::invalid_argument),
      HasSubstr("no entity can have it"));
}

TEST_F(Mistake, CyclesAreNamed) {
  write("a.toml", "includes.b = 'b.toml'");
  write("b.toml", "includes.a = 'a.toml'");
  EXPECT_THAT(error_of("includes.a = 'a.toml'", ErrorCode::cycle),
              HasSubstr("b.toml:2:14: includes form a cycle: a.toml -> b.toml -> a.toml"));
  write("lib/quire.toml", "dependencies.back.path = '..'");
  EXPECT_THAT(error_of("dependencies.lib.path = 'lib'", ErrorCode::cycle),
              HasSubstr("dependencies form a cycle: quire.toml -> lib/quire.toml -> quire.toml"));
  EXPECT_THAT(error_of("[concepts]\nA.extends = ['B']\nB.extends = ['C']\nC.extends = ['B']", ErrorCode::cycle),
              HasSubstr("quire.toml:5:14: concepts form a cycle: ID::B -> ID::C -> ID::B"));
}

TEST_F(Mistake, AClashWithWhatIsRegisteredChangesNothing) {
  const std::string first =
      "enums.Mode.members = { Off = '', On = '' }\nmessages.Ping.fields = { a = 'U8' }\n"
      "components.count = { type = 'I32', default = 1 }\ncomponents.turn = { type = 'Vec4' }\n";
  const Manifest loaded = *load(first);
  const std::string second = "components.fresh.type = 'U8'\n" + sample::replaced(first, "default = 1", "default = 2");
  for (const auto& [from, to, message] : {std::tuple{"'Vec4'", "'Quat'", "is already loaded as Vec4"},
                                          {"'Vec4'", "'Vec4', attributes = ['Store']", "with other attributes"},
                                          {"a = 'U8'", "b = 'U8'", "with the fields {a: U8}"},
                                          {"Off = ''", "Low = '', Off = ''", R"(with "Off" as member 0)"},
                                          {", On = ''", "", R"(with "On" as member 1)"}}) {
    EXPECT_THAT(error_of(sample::replaced(second, from, to), ErrorCode::incompatible), HasSubstr(message));
  }
  *quire::declare_component({.name = id + "::hosts"});
  EXPECT_THAT(error_of(second + "components.hosts.type = 'Empty'", ErrorCode::already_exists),
              HasSubstr("quire.toml:7:12: the program has a component of its own"));
  EXPECT_FALSE(ComponentId::find(id + "::fresh"));
  EXPECT_EQ(default_value<int>(loaded.component("count")), 1);
}

TEST_F(Mistake, PastALimit) {
  for (int i = 0; i < 70; ++i) write(std::to_string(i) + ".toml", "includes.a = '" + std::to_string(i + 1) + ".toml'");
  const std::string described =
      "components.x.type = 'U8'\nconcepts.Big.components.required.x.description = '" + std::string(200000, 'x') + "'\n";
  const std::vector<std::pair<std::string, const char*>> cases{
      {"#" + std::string(1 << 20, 'x'), "more than 1 MiB"},
      {"a = '''.'''' # '\n" + numbered("a.", 100000) + "a = 1", "quire.toml:3:1: a key has more than 64 parts"},
      {"includes.a = '0.toml'", "more than 64 deep"},
      {"components." + std::string(300, 'x') + ".type = 'U8'", "more than 255 bytes"},
      {"components.'" + numbered("a::", 10000) + "x'.type = 'U8'", "more than 255 bytes"},
      {numbered("concepts.C#.extends = ['C+']\n", 100), "more than 64 deep"},
      {"concepts.C0.extends = []\n" + numbered("concepts.C+.extends = ['C#']\n", 100), "more than 64 deep"},
      {"[messages.Wide.fields]\n" + numbered("f# = 'U8'\n", 1025), "more than 1024 fields"},
      {described + numbered("concepts.C#.extends = ['Big']\n", 700), "more than 128 MiB"},
  };
  for (const auto& [body, message] : cases) EXPECT_THAT(error_of(body, ErrorCode::limit_exceeded), HasSubstr(message));
  EXPECT_THAT(error_of("a = " + std::string(100000, '['), ErrorCode::corrupt), HasSubstr("depth"));
  EXPECT_TRUE(load("text = '" + std::string(1000, '.') + "' # " + std::string(1000, '.')));
}

}  // namespace
}  // namespace guest_test

#include <random>

#include "save/binary/frame.hpp"
#include "save/fuzz/checks.hpp"
#include "save/helpers.hpp"

namespace bad_input_test {
namespace {

using namespace sample;
using quire::detail::text;

std::string framed(std::string_view body, bool compress = false) {
  std::vector<std::byte> bytes;
  *quire::detail::write_frame(std::array{as_byte_span(body)}, compress, bytes);
  return std::string(as_chars(bytes));
}

std::string body_of(const std::string& file) { return file.substr(32, file.size() - 40); }

TEST(Damage, EveryTruncationIsRefused) {
  World world = sample::world();
  const std::string before = saved(world);
  const std::string binary = saved(world, SaveFormat::binary);
  for (const std::string& file : {binary, saved(world, SaveFormat::binary, true)}) {
    for (std::size_t size = 1; size < file.size(); ++size) {
      ASSERT_THAT(refusal(load(world, file.substr(0, size)), ErrorCode::corrupt), HasSubstr("truncated"));
    }
  }
  for (std::size_t size = 0; size < before.size() - 1; ++size) ASSERT_FALSE(load(world, before.substr(0, size)));
  // Behind a good checksum, too.
  const std::string body = body_of(binary);
  for (std::size_t size = 0; size < body.size(); ++size) ASSERT_FALSE(load(world, framed(body.substr(0, size))));
  EXPECT_EQ(saved(world), before);
}

TEST(Damage, EveryChangedByteIsRefused) {
  World world;
  std::string file = saved(sample::world(), SaveFormat::binary);
  for (char& byte : file) {
    byte ^= 0x10;
    ASSERT_FALSE(load(world, file));
    byte ^= 0x10;
  }
  EXPECT_FALSE(load(world, file + '\0'));
  EXPECT_TRUE(world.empty());
}

TEST(Damage, ANewerFormatIsNamed) {
  World world;
  std::string file = saved(world, SaveFormat::binary);
  file[8] = 3;
  EXPECT_THAT(refusal(load(world, file), ErrorCode::too_new), HasSubstr("version 3"));
  EXPECT_THAT(refusal(load(world, R"({"quire": 3, "future": 1})"), ErrorCode::too_new), HasSubstr("version 3"));
}

TEST(Damage, SeededMutationsPassTheFuzzChecks) {
  std::mt19937 random(1);
  const std::string json = saved(sample::world());
  const std::string binary = saved(sample::world(), SaveFormat::binary);
  int loaded = 0;
  for (int round = 0; round < 60; ++round) {
    std::string file = binary;
    file[random() % file.size()] = static_cast<char>(random() % 20);
    loaded += fuzz::check_binary(as_byte_span(file)) ? 1 : 0;
    file = json;
    file[random() % file.size()] = static_cast<char>('0' + (random() % 10));
    loaded += fuzz::check_file(as_byte_span(file)) ? 1 : 0;
  }
  EXPECT_GT(loaded, 5);
}

Everything nested(int levels) {
  Everything all;
  std::vector<Item>* items = &all.items;
  for (int i = 0; i < levels; ++i) items = &items->emplace_back().contents;
  return all;
}

TEST(Limits, ASaveRefusesJustTheDepthThatALoadWould) {
  World world;
  world.spawn(nested(127));
  for (const SaveFormat format : {SaveFormat::binary, SaveFormat::json}) EXPECT_TRUE(load(world, saved(world, format)));
  const std::string deeper = replaced(saved(world), R"("contents": [])", R"("contents": [{}])");
  EXPECT_THAT(refusal(load(world, deeper), ErrorCode::limit_exceeded), HasSubstr("256 levels"));
  world.spawn(nested(128));
  std::vector<std::byte> bytes;
  EXPECT_THAT(refusal(quire::save_memory(world, bytes), ErrorCode::limit_exceeded), HasSubstr("sample::everything"));
  EXPECT_THAT(refusal(load(world, std::string(100'000, '[')), ErrorCode::limit_exceeded), HasSubstr("levels deep"));
}

/// A binary file with these types and one resource, of the first of them.
std::string with_resource(std::initializer_list<int> types, const std::string& value) {
  quire::detail::Bytes body;
  for (const int number : types) quire::detail::put_varint(body, static_cast<std::uint64_t>(number));
  for (const int number : {1, 1, int{'r'}, 13, 0, 0, 0, 0, 1, 0}) body.push_back(static_cast<std::byte>(number));
  quire::detail::put_string(body, value);
  return framed(as_chars(body));
}

TEST(Limits, ASmallFileCannotAskForMuch) {
  World world;
  const std::string huge_count = "\xFF\xFF\xFF\xFF\x0F";
  ASSERT_TRUE(load(world, with_resource({2, 2, 14, 0, 0, 0}, "\x05")));  // a vector of empty structures
  EXPECT_THAT(refusal(load(world, with_resource({2, 2, 14, 0, 0, 0}, huge_count)), ErrorCode::limit_exceeded),
              HasSubstr("memory"));
  EXPECT_THAT(refusal(load(world, with_resource({1, 2, 5}, huge_count)), ErrorCode::corrupt), HasSubstr("malformed"));
  EXPECT_THAT(refusal(load(world, with_resource({1, 1, 13, 1}, "")), ErrorCode::limit_exceeded),
              HasSubstr("contains itself"));
  EXPECT_THAT(refusal(load(world, with_resource({1, 3, 13}, std::string(100'000, '\1'))), ErrorCode::limit_exceeded),
              HasSubstr("levels deep"));
  EXPECT_THAT(refusal(load(world, framed(std::string(2'000'000, '\0'), true), {.memory_limit = 1'000'000}),
                      ErrorCode::limit_exceeded),
              HasSubstr("1000000 bytes"));

  std::string scattered = R"({"quire": 1, "entities": {"1v0": {})";
  for (int i = 1; i < 200; ++i) scattered += text(", \"", i * 65536, "v0\": {}");
  EXPECT_THAT(refusal(load(world, scattered + "}}", {.memory_limit = 1'000'000}), ErrorCode::limit_exceeded),
              HasSubstr("memory"));
}

TEST(Limits, AFileThatCompressesVeryWellLoads) {
  World world;
  world.spawn(quire::Name{std::string(8 << 20, 'a')});
  const std::string file = saved(world, SaveFormat::binary, true);
  EXPECT_LT(file.size(), 1000U);
  ASSERT_TRUE(load(world, file));
  EXPECT_EQ(world.get<quire::Name>(ship)->value.size(), 8U << 20);
}

}  // namespace
}  // namespace bad_input_test

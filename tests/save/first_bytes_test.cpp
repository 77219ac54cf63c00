#include "save/first_bytes.hpp"

#include "save/helpers.hpp"

namespace first_bytes_test {
namespace {

using namespace sample;
using quire::detail::first_bytes_size;

std::string repeated(std::string text, std::string_view part) {
  while (text.size() <= first_bytes_size) text += part;
  return text;
}

TEST(FirstBytes, RefuseAFileThatIsTooLargeToRead) {
#ifndef __linux__
  GTEST_SKIP() << "it needs a sparse file of a terabyte";
#endif
  const Folder folder;
  World world = sample::world();
  for (const auto& [start, why] : std::vector<std::pair<std::string, std::string>>{
           {"", "zero byte"},
           {"{", "zero byte"},
           {"\x89PNG\r\n", "not a Quire file"},
           {saved(world, SaveFormat::binary), "its header promises"},
           {repeated("", "id,name\n"), "not valid JSON"},
           {repeated("", " "), "not a Quire file"},
           {repeated("[", "1, "), "not a Quire file"},
           {repeated("", "{\"a\": 1}\n"), "not valid JSON"},
           {repeated(R"({"features": [)", "{}, "), R"(no such member as this "features")"},
           {repeated(R"({"entities": {"Q42": [)", "{}, "), R"(no such member as this "entities")"},
           {repeated(R"({"quire": 2, "history": [)", "\"1v0\", "), "at most 4 GiB"}}) {
    std::ofstream(folder / "huge", std::ios::binary) << start;
    std::filesystem::resize_file(folder / "huge", std::uint64_t{1} << 40);
    EXPECT_THAT(refusal(quire::load_file(world, folder / "huge"), ErrorCode::corrupt), HasSubstr(why));
  }
  EXPECT_EQ(world.size(), 4U);
}

TEST(FirstBytes, PassASaveWhereverTheyEnd) {
  const std::string json = replaced(saved(sample::world()), "\"sample::frozen\": {}", "\"sample::frozen\": {/* x */}");
  const std::string version_last = replaced(replaced(json, "\"quire\": 2,", ""), "\n}\n", ", \"quire\": 2,}");
  for (const std::string& file : {json, version_last}) {
    for (std::size_t size = file.find("1v0"); size < file.size(); ++size) {
      const auto checked = quire::detail::check_first_bytes(as_byte_span(file).first(size), file.size());
      ASSERT_TRUE(checked) << size << ": " << checked.error().message();
    }
  }

  const Folder folder;
  World world;
  for (int i = 0; i < 5000; ++i) world.spawn(Position{});
  for (const char* name : {"a.json", "a.quire"}) {
    ASSERT_TRUE(quire::save_file(world, folder / name));
    ASSERT_GT(std::filesystem::file_size(folder / name), first_bytes_size);
    EXPECT_EQ(quire::load_file(world, folder / name)->entities, 5000U);
  }
}

}  // namespace
}  // namespace first_bytes_test

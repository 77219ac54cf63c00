#ifndef _WIN32
#include <sys/resource.h>
#endif

#include <csignal>

#include "save/helpers.hpp"

namespace file_test {
namespace {

using namespace sample;
namespace fs = std::filesystem;

TEST(Files, TheNameGivesTheFormOfASaveAndTheContentsThatOfALoad) {
  const Folder folder;
  const World source = sample::world();
  ASSERT_TRUE(quire::save_file(source, (folder / "a.JSON").c_str()));
  ASSERT_TRUE(quire::save_file(source, (folder / "b.quire").string()));
  EXPECT_EQ(contents(folder / "a.JSON"), saved(source, SaveFormat::json));
  EXPECT_EQ(contents(folder / "b.quire"), saved(source, SaveFormat::binary));
  fs::rename(folder / "b.quire", folder / "b.json");
  World world;
  EXPECT_EQ(quire::merge_file(world, folder / "b.json")->entities, 4U);
  EXPECT_THAT(refusal(quire::save_file(source, folder / "c.json", {.compress = true}), ErrorCode::invalid_argument),
              HasSubstr("c.json"));
  EXPECT_EQ(folder.count(), 2);
}

TEST(Files, ErrorsNameThePath) {
  const Folder folder;
  World world;
  EXPECT_THAT(refusal(quire::load_file(world, folder / "absent"), ErrorCode::not_found),
              HasSubstr("absent: No such file"));
  EXPECT_THAT(refusal(quire::save_file(world, folder / "absent/a"), ErrorCode::not_found), HasSubstr("absent/a"));
  ASSERT_TRUE(support::make_irregular_file(folder / "pipe"));
  for (const fs::path& path : {folder / "pipe", folder / "."}) {
    EXPECT_THAT(refusal(quire::load_file(world, path), ErrorCode::io), HasSubstr("not a regular file"));
    EXPECT_THAT(refusal(quire::save_file(world, path), ErrorCode::io), HasSubstr("not a regular file"));
  }
}

TEST(Files, APathMayBeLongAndHaveAnyLetters) {
  const Folder folder;
  const fs::path path = folder / "" / fs::path(u8"Å-存档-🚀" + std::u8string(230, u8'a'));
  World world;
  EXPECT_THAT(refusal(quire::load_file(world, path), ErrorCode::not_found), HasSubstr("Å-存档-🚀"));
  ASSERT_TRUE(quire::save_file(world, path));
  ASSERT_TRUE(quire::save_file(sample::world(), path));
  EXPECT_EQ(quire::load_file(world, path)->entities, 4U);
  EXPECT_EQ(folder.count(), 1);
}

#ifndef _WIN32

TEST(Files, ASaveKeepsLinksAndPermissions) {
  const Folder folder;
  fs::create_symlink("real", folder / "link");
  ASSERT_TRUE(quire::save_file(World(), folder / "link"));
  const fs::perms own = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(folder / "real", own);
  ASSERT_TRUE(quire::save_file(sample::world(), folder / "link"));
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(fs::status(folder / "real").permissions(), own);
  EXPECT_EQ(contents(folder / "real"), saved(sample::world(), SaveFormat::binary));
}

#endif
#if !defined(_WIN32) && GTEST_HAS_DEATH_TEST

/// Makes any write past the first bytes of a file raise SIGXFSZ, and fail if that does not end the process.
void limit_file_size(void (*on_signal)(int)) {
  const rlimit limit{200, 200};
  ::setrlimit(RLIMIT_FSIZE, &limit);
  std::signal(SIGXFSZ, on_signal);
}

TEST(FilesDeathTest, AWriterThatIsKilledLeavesTheOldFile) {
  const Folder folder;
  ASSERT_TRUE(quire::save_file(World(), folder / "save"));
  const auto save_and_die = [&] {
    limit_file_size([](int) { std::raise(SIGKILL); });
    static_cast<void>(quire::save_file(sample::world(), folder / "save"));
  };
  EXPECT_EXIT(save_and_die(), testing::KilledBySignal(SIGKILL), "");
  EXPECT_EQ(contents(folder / "save"), saved(World(), SaveFormat::binary));
}

TEST(FilesDeathTest, AWriteThatFailsLeavesTheOldFileAndNoOther) {
  const Folder folder;
  ASSERT_TRUE(quire::save_file(World(), folder / "save"));
  const auto save_and_exit = [&] {
    limit_file_size(SIG_IGN);
    const auto report = quire::save_file(sample::world(), folder / "save");
    std::_Exit(!report && report.error().code() == ErrorCode::io ? 0 : 1);
  };
  EXPECT_EXIT(save_and_exit(), testing::ExitedWithCode(0), "");
  EXPECT_EQ(contents(folder / "save"), saved(World(), SaveFormat::binary));
  EXPECT_EQ(folder.count(), 1);
}

#endif

}  // namespace
}  // namespace file_test

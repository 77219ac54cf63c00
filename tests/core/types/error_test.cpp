#include <csignal>
#include <cstdio>
#include <memory>
#include <string_view>

#include "support/test_world.hpp"

namespace error_test {
using namespace quire;
using namespace support;

TEST(Result, HoldsAValueOrAnError) {
  Result<std::unique_ptr<int>> good = std::make_unique<int>(3);
  ASSERT_TRUE(good);
  EXPECT_EQ(*good->get(), 3);
  EXPECT_EQ(**std::move(good), 3);

  const Result<int> bad = Error(ErrorCode::not_found, "no such thing");
  EXPECT_FALSE(bad);
  EXPECT_EQ(bad.error().code(), ErrorCode::not_found);
  EXPECT_EQ(bad.error().message(), "no such thing");
}

TEST(Result, ReadingTheAbsentSideIsAFailure) {
  const Error error(ErrorCode::corrupt, "bad header");
  EXPECT_DEATH(static_cast<void>(*Result<int>(error)), "bad header");
  EXPECT_DEATH(*Result<void>(error), "bad header");
  EXPECT_DEATH(static_cast<void>(Result<int>(1).error()), "Result");
}

#if GTEST_HAS_DEATH_TEST

void shout(std::string_view message) {
  std::fprintf(stderr, "handled <%.*s>\n", static_cast<int>(message.size()), message.data());
}

TEST(Failure, RunsTheHandlerAndThenAborts) {
  EXPECT_EQ(set_failure_handler(&shout), nullptr);
#ifdef _WIN32
  const testing::ExitedWithCode aborted(3);
#else
  const testing::KilledBySignal aborted(SIGABRT);
#endif
  EXPECT_EXIT(*Result<void>(Error(ErrorCode::corrupt, "bad header")), aborted,
              "handled <.*bad header.*>\r?\nquire: .*bad header");
  EXPECT_EQ(set_failure_handler(nullptr), &shout);
}

#endif

}  // namespace error_test

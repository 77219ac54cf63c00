#pragma once

#include <memory>
#include <quire/schedule.hpp>
#include <string>
#include <vector>

#include "support/test_world.hpp"

namespace support {

/// The executors that this build has, each of which really runs jobs side by side.
std::vector<std::string> executor_kinds();
std::unique_ptr<quire::Executor> make_executor(const std::string& kind, std::size_t threads);

/// A test that runs once for each kind, on three threads.
class OnEachExecutor : public testing::TestWithParam<std::string> {
 protected:
  std::unique_ptr<quire::Executor> executor = make_executor(GetParam(), 3);
  TestWorld world;
  quire::Schedule schedule{world, {.executor = executor.get()}};
};

inline std::string name_of_kind(const testing::TestParamInfo<std::string>& info) { return info.param; }

}  // namespace support

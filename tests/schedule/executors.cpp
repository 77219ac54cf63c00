#include "executors.hpp"

#ifdef QUIRE_TEST_TBB
#include <oneapi/tbb/global_control.h>

#include <quire/tbb.hpp>
#endif

namespace support {

std::vector<std::string> executor_kinds() {
#ifdef QUIRE_TEST_TBB
  return {"pool", "tbb"};
#else
  return {"pool"};
#endif
}

std::unique_ptr<quire::Executor> make_executor([[maybe_unused]] const std::string& kind, std::size_t threads) {
#ifdef QUIRE_TEST_TBB
  if (kind == "tbb") {
    // Otherwise oneTBB starts no more threads than there are cores.
    static const tbb::global_control allowed(tbb::global_control::max_allowed_parallelism, 8);
    return std::make_unique<quire::TbbExecutor>(threads);
  }
#endif
  return std::make_unique<quire::ThreadPool>(threads);
}

}  // namespace support

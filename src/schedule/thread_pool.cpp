#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "core/base/support.hpp"
#include "core/types/registry/process.hpp"
#include "quire/core/error.hpp"
#include "quire/schedule/executor.hpp"

#ifdef __linux__
#include <sched.h>
#endif

namespace quire {
namespace {

/// The cores that this process may run on, which can be fewer than the machine has.
std::size_t usable_cores() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0) return static_cast<std::size_t>(CPU_COUNT(&allowed));
#endif
  return std::clamp<std::size_t>(std::thread::hardware_concurrency(), 1, ThreadPool::max_threads);
}

}  // namespace

struct ThreadPool::State {
  State() = default;
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  ~State() {
    {
      const std::scoped_lock lock(mutex);
      stopping = true;
    }
    wake.notify_all();
    for (std::thread& worker : workers) worker.join();
  }

  void work() {
    std::unique_lock lock(mutex);
    for (;;) {
      wake.wait(lock, [&] { return stopping || !jobs.empty(); });
      if (jobs.empty()) return;
      const Job job = jobs.back();
      jobs.pop_back();
      lock.unlock();
      job();
      lock.lock();
    }
  }

  std::mutex mutex;
  std::condition_variable wake;
  std::vector<Job> jobs;
  bool stopping = false;
  std::vector<std::thread> workers;
};

ThreadPool::ThreadPool(std::size_t threads) : state_(std::make_unique<State>()) {
  if (threads > max_threads) {
    detail::fail(detail::text("a pool of ", threads, " threads was asked for. Use at most ", max_threads));
  }
  const std::size_t workers = detail::has_threads ? (threads != 0 ? threads : usable_cores()) - 1 : 0;
  state_->jobs.reserve(workers);
  while (state_->workers.size() < workers) state_->workers.emplace_back([state = state_.get()] { state->work(); });
}

ThreadPool::~ThreadPool() = default;

namespace {

ThreadPool& pool_of_this_copy() {
  static ThreadPool pool;
  return pool;
}

using PoolSource = ThreadPool& (*)();

/// Offers this copy's pool to the process. The first offer stands, until its module is unloaded.
class PoolOffer {
 public:
  PoolOffer() { static_cast<void>(standing()); }
  PoolOffer(const PoolOffer&) = delete;
  PoolOffer& operator=(const PoolOffer&) = delete;
  ~PoolOffer() {
    PoolSource own = &pool_of_this_copy;
    detail::process().shared_pool.compare_exchange_strong(own, nullptr);
  }

  static PoolSource standing() {
    PoolSource first = nullptr;
    return detail::process().shared_pool.compare_exchange_strong(first, &pool_of_this_copy) ? &pool_of_this_copy
                                                                                            : first;
  }
};

const PoolOffer pool_offer;

}  // namespace

ThreadPool& ThreadPool::shared() {
  static ThreadPool& pool = []() -> ThreadPool& {
    const PoolSource source = PoolOffer::standing();
    if (source != &pool_of_this_copy) detail::keep_for_process(reinterpret_cast<const void*>(source));
    return source();
  }();
  return pool;
}

std::size_t ThreadPool::threads() const { return state_->workers.size() + 1; }

void ThreadPool::submit(Job job) {
  if (state_->workers.empty()) {
    job();
    return;
  }
  {
    const std::scoped_lock lock(state_->mutex);
    state_->jobs.push_back(job);
  }
  state_->wake.notify_one();
}

}  // namespace quire

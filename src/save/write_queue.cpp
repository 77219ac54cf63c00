#include "save/write_queue.hpp"

#ifndef _WIN32
#include <pthread.h>
#include <sched.h>
#include <unistd.h>
#endif

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "core/base/support.hpp"

namespace quire::detail {
namespace {

/// Changes at a fork.
std::int64_t process_number() noexcept {
#ifdef _WIN32
  return 0;
#else
  return ::getpid();
#endif
}

class WriteQueue {
 public:
  /// Null until the process has given a job. The child of a fork has no queue, as it lacks the thread.
  [[nodiscard]] static WriteQueue* find() noexcept {
    WriteQueue* queue = latest();
    return queue != nullptr && queue->process_ == process_number() ? queue : nullptr;
  }

  /// A queue is closed and never destroyed, because a static object may save at any point of the program's exit.
  [[nodiscard]] static WriteQueue& get() {
    static const OnExit at_exit([] {
      if (WriteQueue* queue = find()) queue->close();
    });
    for (;;) {
      WriteQueue* known = latest();
      if (WriteQueue* queue = find()) return *queue;
      auto made = std::make_unique<WriteQueue>();
      if (latest().compare_exchange_strong(known, made.get())) return *made.release();
    }
  }

  void add(std::filesystem::path path, std::function<void()> run) {
    std::unique_lock lock(mutex_);
    job_finished_.wait(lock, [&] { return jobs_.size() < (closed_ ? 1 : most_jobs); });
    if (!closed_ && !thread_.joinable()) start_thread();
    if (closed_ || !thread_.joinable()) return run();
    jobs_.push_back({std::move(path), std::move(run)});
    lock.unlock();
    job_added_.notify_one();
  }

  void wait_for(FunctionRef<bool(const std::filesystem::path&)> wanted) {
    std::unique_lock lock(mutex_);
    const std::uint64_t first = finished_;
    std::vector<std::filesystem::path> paths;
    paths.reserve(jobs_.size());
    for (const Job& job : jobs_) paths.push_back(job.path);
    lock.unlock();
    while (!paths.empty() && !wanted(paths.back())) paths.pop_back();
    lock.lock();
    job_finished_.wait(lock, [&] { return finished_ >= first + paths.size(); });
  }

 private:
  /// Each job may hold a copy of a world.
  static constexpr std::size_t most_jobs = 4;

  struct Job {
    std::filesystem::path path;
    std::function<void()> run;
  };

  static std::atomic<WriteQueue*>& latest() noexcept {
    static std::atomic<WriteQueue*> queue{nullptr};
    return queue;
  }

  /// Where there can be no thread, the caller does each job itself.
  void start_thread() {
    if (has_threads) FirstException().run([&] { thread_ = std::thread([this] { serve(); }); });
#ifdef __linux__
    // Or else, when it is woken, it may take the processor from the thread that has woken it.
    const sched_param priority{};
    if (thread_.joinable()) static_cast<void>(::pthread_setschedparam(thread_.native_handle(), SCHED_BATCH, &priority));
#endif
  }

  void serve() {
    for (std::unique_lock lock(mutex_);;) {
      job_added_.wait(lock, [&] { return closed_ || !jobs_.empty(); });
      if (jobs_.empty()) return;
      std::function<void()> run = std::move(jobs_.front().run);
      lock.unlock();
      run();
      run = nullptr;
      lock.lock();
      jobs_.pop_front();
      ++finished_;
      job_finished_.notify_all();
    }
  }

  void close() {
    std::unique_lock lock(mutex_);
    closed_ = true;
    lock.unlock();
    job_added_.notify_one();
    if (thread_.joinable()) thread_.join();
  }

  std::int64_t process_ = process_number();
  std::mutex mutex_;
  std::condition_variable job_added_;
  std::condition_variable job_finished_;
  /// The first is the one that is running.
  std::list<Job> jobs_;
  std::uint64_t finished_ = 0;
  std::thread thread_;
  bool closed_ = false;
};

}  // namespace

void write_later(std::filesystem::path path, std::function<void()> job) {
  WriteQueue::get().add(std::move(path), std::move(job));
}

void wait_for_writes(FunctionRef<bool(const std::filesystem::path&)> wanted) {
  if (WriteQueue* queue = WriteQueue::find()) queue->wait_for(wanted);
}

}  // namespace quire::detail

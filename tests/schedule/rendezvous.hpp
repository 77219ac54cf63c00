#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>

namespace support {

/// Proves that some threads run at the same time: each waits for all the others.
class Rendezvous {
 public:
  explicit Rendezvous(int parties) : parties_(parties) {}

  void arrive() {
    std::unique_lock lock(mutex_);
    const int round = arrived_++ / parties_;
    all_here_.notify_all();
    // The limit only turns a deadlock into a failed test.
    const auto complete = [&] { return arrived_ >= (round + 1) * parties_ || missed_; };
    if (!all_here_.wait_for(lock, std::chrono::seconds(20), complete)) missed_ = true;
  }

  [[nodiscard]] bool met() const { return !missed_ && arrived_ != 0 && arrived_ % parties_ == 0; }

 private:
  std::mutex mutex_;
  std::condition_variable all_here_;
  int parties_;
  int arrived_ = 0;
  bool missed_ = false;
};

}  // namespace support

#pragma once

#include <quire/quire.hpp>

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace arena {

/// A child process, which ends with this object at the latest.
class Process {
 public:
  /// The first argument is the program.
  static quire::Result<Process> start(std::vector<std::string> arguments);
  Process(Process&& other) noexcept : id_(other.id_), status_(std::exchange(other.status_, 0)) {}
  Process& operator=(Process&&) = delete;
  ~Process() { stop(); }

  [[nodiscard]] pid_t id() const { return id_; }
  [[nodiscard]] bool running();
  /// Asks it to end, and waits. True if it ended well.
  bool stop();

 private:
  explicit Process(pid_t id) : id_(id) {}
  void reap(int options);

  pid_t id_;
  std::optional<int> status_;
};

/// 0 on a system that does not say.
double resident_mib(pid_t process);

}  // namespace arena

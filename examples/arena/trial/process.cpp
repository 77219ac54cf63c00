#include "trial/process.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <fstream>

namespace arena {

quire::Result<Process> Process::start(std::vector<std::string> arguments) {
  std::vector<char*> pointers(arguments.size() + 1);
  for (std::size_t i = 0; i < arguments.size(); ++i) pointers[i] = arguments[i].data();
  pid_t id = 0;
  if (const int error = posix_spawnp(&id, pointers[0], nullptr, nullptr, pointers.data(), environ); error != 0) {
    return quire::Error(quire::ErrorCode::io, "cannot start " + arguments[0] + ": " + std::strerror(error));
  }
  return Process(id);
}

void Process::reap(int options) {
  while (!status_) {
    int status = -1;
    const pid_t ended = waitpid(id_, &status, options);
    if (ended == 0) return;
    if (ended == id_ || errno != EINTR) status_ = status;
  }
}

bool Process::running() {
  reap(WNOHANG);
  return !status_;
}

bool Process::stop() {
  if (running()) kill(id_, SIGTERM);
  reap(0);
  return status_ == 0;
}

double resident_mib(pid_t process) {
  double all_pages = 0;
  double resident_pages = 0;
  std::ifstream("/proc/" + std::to_string(process) + "/statm") >> all_pages >> resident_pages;
  return resident_pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / (1 << 20);
}

}  // namespace arena

#pragma once

#include <csignal>

namespace arena {

/// Set by Ctrl-C or SIGTERM, so that a loop can end in good order.
inline volatile std::sig_atomic_t interrupted = 0;

inline void catch_interrupts() {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int /*signal*/) { interrupted = 1; });
}

}  // namespace arena

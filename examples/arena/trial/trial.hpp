// A match between bot processes, at the end of which each must see what the server says that it should.
#pragma once

#include "online/host.hpp"

namespace arena {

/// `program` is this one, which it starts again for each bot. An error if any client disagrees.
quire::Result<void> run_trial(Host& host, const Options& options, const char* program);
/// The whole life of a bot process.
quire::Result<void> run_bot(const Options& options);

/// Stops the world, has each client report, and prints the verdicts. Returns how many agree.
std::size_t audit(Host& host);

}  // namespace arena

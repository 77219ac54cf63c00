#pragma once

#include "online/host.hpp"

namespace arena {

/// Opens a window, and plays until it is closed. It also runs the host, or with none joins `options.join`.
quire::Result<void> play(Host* host, const Options& options);

}  // namespace arena

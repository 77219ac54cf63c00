// The live inspector: a web page that shows and edits a running world, or a save. Link quire::inspect.
#pragma once

#include "quire/inspect/inspector.hpp"
#include "quire/quire.hpp"
#include "quire/schedule.hpp"

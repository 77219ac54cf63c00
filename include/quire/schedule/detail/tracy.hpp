// The profiler's marks of a build with QUIRE_TRACY.
#pragma once

#include <tracy/Tracy.hpp>

#define QUIRE_ZONE(name) ZoneTransientN(quire_zone, name, true)
#define QUIRE_FRAME_MARK() FrameMark

// Marks for a profiler. Each is empty unless it is defined first, or in the header that QUIRE_PROFILER_HEADER names.
#pragma once

#ifdef QUIRE_PROFILER_HEADER
#include QUIRE_PROFILER_HEADER
#endif

/// Times the rest of the scope. `name` is a C string that lasts as long as the schedule.
#ifndef QUIRE_ZONE
#define QUIRE_ZONE(name) static_cast<void>(name)
#endif

/// Ends a tick or a frame.
#ifndef QUIRE_FRAME_MARK
#define QUIRE_FRAME_MARK() static_cast<void>(0)
#endif

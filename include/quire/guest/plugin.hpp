// What a plugin in C++ defines for load_plugin. The plugin links quire::quire.
#pragma once

#include "quire/schedule.hpp"

#ifdef _WIN32
#define QUIRE_DETAIL_EXPORT __declspec(dllexport)
#else
#define QUIRE_DETAIL_EXPORT [[gnu::visibility("default")]]
#endif

/// The host calls it once after loading the plugin, and after the values of the plugin's components have migrated. An
/// exception stops the load. On Linux, the systems and hooks that it adds go when the plugin is unloaded.
extern "C" QUIRE_DETAIL_EXPORT void quire_plugin_setup(quire::Schedule& schedule);

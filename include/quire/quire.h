// The C API, in C99. A program links quire::guest. A plugin defines QUIRE_PLUGIN first, and links nothing.
#ifndef QUIRE_QUIRE_H
#define QUIRE_QUIRE_H

#include "quire/guest/c_types.h"

#ifdef __cplusplus
extern "C" {
#endif

#ifdef QUIRE_PLUGIN
#include "quire/guest/c_plugin.h"
#else
#define QUIRE_FUNCTION(result, name, parameters) result name parameters
#include "quire/guest/c_functions.h"
#undef QUIRE_FUNCTION
#endif

#ifdef __cplusplus
}
#endif

#endif

// What compilers spell differently.
#pragma once

// MSVC ignores the standard attribute, and has its own.
#ifdef _MSC_VER
#define QUIRE_DETAIL_NO_UNIQUE_ADDRESS [[msvc::no_unique_address]]
#else
#define QUIRE_DETAIL_NO_UNIQUE_ADDRESS [[no_unique_address]]
#endif

#ifdef __GNUC__
#define QUIRE_DETAIL_UNREACHABLE() __builtin_unreachable()
#define QUIRE_DETAIL_PREFETCH(address) __builtin_prefetch(address)
#else
#define QUIRE_DETAIL_UNREACHABLE() __assume(false)
#define QUIRE_DETAIL_PREFETCH(address) static_cast<void>(address)
#endif

// For what points into a world. GCC would take it to point into the temporary handle that gave it.
#if __has_cpp_attribute(gnu::no_dangling)
#define QUIRE_DETAIL_IN_WORLD gnu::no_dangling
#else
#define QUIRE_DETAIL_IN_WORLD
#endif

#if defined(_MSVC_TRADITIONAL) && _MSVC_TRADITIONAL
#error "quire: the descriptions need the standard preprocessor. Compile with /Zc:preprocessor"
#endif

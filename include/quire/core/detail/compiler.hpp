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

#if defined(_MSVC_TRADITIONAL) && _MSVC_TRADITIONAL
#error "quire: the descriptions need the standard preprocessor. Compile with /Zc:preprocessor"
#endif

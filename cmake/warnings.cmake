# Directory options reach every target of Quire's and none of a consumer's.
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion)
  # Clang alone counts this as part of -Wconversion; both compilers should accept the same code.
  add_compile_options(-Wno-sign-conversion)
  # Clang blames the caller of std::stable_sort for a deprecated call inside libstdc++ 12. GCC still checks.
  add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 22)
    # It objects to __COUNTER__, which every compiler has.
    add_compile_options(-Wno-c2y-extensions)
  endif()
  if(QUIRE_WERROR)
    add_compile_options(-Werror)
  endif()
endif()

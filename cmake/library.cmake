include(GNUInstallDirs)

# Every library that this build has, for the tests, examples and doc snippets to link.
add_library(quire_all INTERFACE)

# quire_add_library(<name> <folder>...)
#
# Builds the sources below each src/<folder> into quire::<name>, and installs and exports it. The real target is `quire` for the core
# and `quire_<name>` for the rest.
function(quire_add_library name)
  set(target quire_${name})
  if(name STREQUAL "quire")
    set(target quire)
  endif()

  list(TRANSFORM ARGN REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/src/\\1/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  add_library(${target} ${sources})
  add_library(quire::${name} ALIAS ${target})
  target_link_libraries(quire_all INTERFACE ${target})

  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
    PRIVATE ${PROJECT_SOURCE_DIR}/src)
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name}
    VERSION ${PROJECT_VERSION}
    # Before 1.0 any minor version may break the ABI.
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    # A static Quire may be linked into a plugin.
    POSITION_INDEPENDENT_CODE ON
    # There are no export macros, so a parent project's hidden default must not apply here.
    CXX_VISIBILITY_PRESET default
    WINDOWS_EXPORT_ALL_SYMBOLS ON
    # Most of a small source's build time goes to its headers. File-local names must differ within a library.
    UNITY_BUILD ${QUIRE_UNITY_BUILD}
    UNITY_BUILD_BATCH_SIZE 16)
  if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang" AND NOT APPLE AND NOT WIN32 AND NOT EMSCRIPTEN)
    # Otherwise position-independent code may not inline one exported function into another.
    target_compile_options(${target} PRIVATE -fno-semantic-interposition)
  endif()
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    # dlclose cannot unload a library in which GCC has marked a symbol as unique. That goes for a plugin too.
    set(is_gcc $<COMPILE_LANG_AND_ID:CXX,GNU>)
    set(is_plugin $<STREQUAL:$<TARGET_PROPERTY:TYPE>,MODULE_LIBRARY>)
    target_compile_options(${target} PRIVATE $<${is_gcc}:-fno-gnu-unique>
      INTERFACE $<$<AND:${is_gcc},${is_plugin}>:-fno-gnu-unique>)
  endif()
  if(BUILD_SHARED_LIBS AND NOT APPLE)
    # A program's own run path does not reach the libraries that its libraries need.
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH $ORIGIN)
  endif()

  if(QUIRE_INSTALL)
    install(TARGETS ${target} EXPORT QuireTargets)
  endif()
endfunction()

# quire_export_dependency(<CMake package>...): find_package(Quire) must find these first, for a library that links them.
function(quire_export_dependency)
  set_property(GLOBAL APPEND PROPERTY QUIRE_DEPENDENCIES ${ARGN})
endfunction()

# quire_never_fuse(<target> <PRIVATE|PUBLIC|INTERFACE>): where the processor can, GCC and Clang would fuse a
# multiplication with an addition, which rounds differently.
function(quire_never_fuse target scope)
  if(NOT MSVC)
    target_compile_options(${target} ${scope} $<$<COMPILE_LANG_AND_ID:CXX,GNU,Clang,AppleClang>:-ffp-contract=off>)
  endif()
endfunction()

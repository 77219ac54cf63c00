# Builds the examples, the arena and the manual of the release in OLD against an installed Quire, and runs their tests.
cmake_minimum_required(VERSION 3.21)
project(upgrade C CXX)

find_package(Quire 0.1 REQUIRED)
find_package(SDL2 REQUIRED)
enable_testing()
add_library(quire_all INTERFACE)
foreach(module quire tbb scene codec save net net_enet gpu guest lua inspect)
  target_link_libraries(quire_all INTERFACE quire::${module})
endforeach()

set(PROJECT_SOURCE_DIR ${OLD})
set(QUIRE_UNITY_BUILD ON)
include(${OLD}/cmake/optional.cmake)
add_subdirectory(${OLD}/examples examples)
add_subdirectory(${OLD}/docs docs)
add_subdirectory(${OLD}/examples/arena arena)

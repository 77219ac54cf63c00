cmake_minimum_required(VERSION 3.21)
project(Consumer LANGUAGES CXX)

# Turns BUILD_TESTING on, which must not bring in Quire's tests.
include(CTest)

if(QUIRE_URL)
  include(FetchContent)
  FetchContent_Declare(Quire GIT_REPOSITORY ${QUIRE_URL} GIT_TAG main)
  FetchContent_MakeAvailable(Quire)
else()
  find_package(Quire 0.1 REQUIRED)
endif()

add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE quire::quire)
if(TARGET quire::save)
  add_executable(saver saver.cpp)
  target_link_libraries(saver PRIVATE quire::save)
endif()
if(TARGET quire::net_enet)
  add_executable(host host.cpp)
  target_link_libraries(host PRIVATE quire::net_enet)
endif()

if(CMAKE_BUILD_TYPE)
  message(FATAL_ERROR "Quire set its consumer's build type to ${CMAKE_BUILD_TYPE}")
endif()
get_target_property(type quire::quire TYPE)
if((BUILD_SHARED_LIBS AND NOT type STREQUAL "SHARED_LIBRARY") OR
   (NOT BUILD_SHARED_LIBS AND NOT type STREQUAL "STATIC_LIBRARY"))
  message(FATAL_ERROR "quire::quire is a ${type} with BUILD_SHARED_LIBS=${BUILD_SHARED_LIBS}")
endif()

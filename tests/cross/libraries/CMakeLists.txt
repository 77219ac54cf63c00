# Builds and installs what the tests link, from the sources in SOURCES, for a system that has no builds of it.
cmake_minimum_required(VERSION 3.21)
project(libraries C CXX)

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_subdirectory(/usr/src/googletest googletest)

file(GLOB sources ${SOURCES}/lua/src/*.c)
list(FILTER sources EXCLUDE REGEX "/luac?\\.c$")
add_library(lua STATIC ${sources})
file(GLOB sources ${SOURCES}/zstd/lib/common/*.c ${SOURCES}/zstd/lib/*compress/*.c)
add_library(zstd STATIC ${sources})
target_compile_definitions(zstd PRIVATE ZSTD_DISABLE_ASM ZSTD_NO_TRACE ZSTD_NO_INLINE)
install(TARGETS lua zstd DESTINATION lib)
foreach(header lua.h lua.hpp luaconf.h lualib.h lauxlib.h)
  install(FILES ${SOURCES}/lua/src/${header} DESTINATION include)
endforeach()
install(FILES ${SOURCES}/zstd/lib/zstd.h DESTINATION include)

# The libraries that are only headers are copied from this system, and each gets a package.
foreach(target glm::glm nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus CLI11::CLI11)
  string(REGEX REPLACE "::.*" "" name ${target})
  file(CONFIGURE OUTPUT ${name}Config.cmake @ONLY CONTENT [[
if(NOT TARGET @target@)
  add_library(@target@ INTERFACE IMPORTED)
  target_include_directories(@target@ INTERFACE "@CMAKE_INSTALL_PREFIX@/include")
endif()
]])
  install(FILES ${PROJECT_BINARY_DIR}/${name}Config.cmake DESTINATION lib/cmake/${name})
endforeach()

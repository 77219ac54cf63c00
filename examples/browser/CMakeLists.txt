# Builds examples/systems.cpp as a web page, systems.html, that opens from a file:
#
#   emcmake cmake -S examples/browser -B build/browser && cmake --build build/browser
cmake_minimum_required(VERSION 3.21)
project(browser C CXX)

add_subdirectory(../.. quire EXCLUDE_FROM_ALL)
add_executable(systems ../systems.cpp)
target_link_libraries(systems PRIVATE quire::quire)
set_target_properties(systems PROPERTIES SUFFIX .html)
target_link_options(systems PRIVATE -sSINGLE_FILE -sALLOW_MEMORY_GROWTH -sSTACK_SIZE=1MB -sWASM_ASYNC_COMPILATION=0
  --shell-file=${PROJECT_SOURCE_DIR}/page.html)

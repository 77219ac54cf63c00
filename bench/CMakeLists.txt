if(NOT EnTT_VERSION MATCHES "^3\\.16\\.")
  message(FATAL_ERROR "The bars are set against EnTT 3.16, not ${EnTT_VERSION}. scripts/bench installs it.")
endif()

if(NOT TARGET quire::tbb OR NOT TARGET quire::scene OR NOT TARGET quire::save OR NOT TARGET quire_cluster_example)
  message(FATAL_ERROR "The benchmarks need every module. scripts/bench installs their packages.")
endif()

file(GLOB harness CONFIGURE_DEPENDS harness/*.cpp)
add_library(quire_bench_harness OBJECT ${harness})
target_include_directories(quire_bench_harness PUBLIC .)
target_link_libraries(quire_bench_harness PUBLIC quire_all EnTT::EnTT)

# Each file registers its own rows, which run in this order.
file(GLOB other_rows CONFIGURE_DEPENDS *.cpp)
add_executable(quire_bench everyday/rows.cpp everyday/quire_side.cpp everyday/entt_side.cpp
  storage/rows.cpp storage/settling.cpp storage/page_size.cpp storage/scaling.cpp storage/memory.cpp storage/compile_time.cpp
  storage/array_pass.cpp ${other_rows})
target_link_libraries(quire_bench PRIVATE quire_bench_harness)

# The twin files are each built twice. `name` is the function, declared in suite.hpp, that one build defines.
function(add_suite name source)
  add_library(${name} OBJECT ${source})
  target_compile_definitions(${name} PRIVATE BENCH_SUITE=${name})
  target_compile_options(${name} PRIVATE ${ARGN})
  target_link_libraries(${name} PRIVATE quire_bench_harness)
  target_link_libraries(quire_bench PRIVATE ${name})
endfunction()
add_suite(quire_suite storage/quire_suite.cpp)
add_suite(quire_o2_suite storage/quire_suite.cpp -O2)
add_suite(entt_view_suite storage/entt_suite.cpp)
add_suite(entt_group_suite storage/entt_suite.cpp -DBENCH_OWNING_GROUP)

# A program of its own, so that its counting allocator slows no timed row.
add_executable(quire_memory_probe storage/memory_probe.cpp)
target_include_directories(quire_memory_probe PRIVATE .)
target_link_libraries(quire_memory_probe PRIVATE quire::quire)
add_dependencies(quire_bench quire_memory_probe quire_cluster_example)

target_compile_definitions(quire_bench PRIVATE
  BENCH_MEMORY_PROBE="$<TARGET_FILE:quire_memory_probe>"
  BENCH_CLUSTER_EXAMPLE="$<TARGET_FILE:quire_cluster_example>"
  BENCH_COMPILER="${CMAKE_CXX_COMPILER}"
  BENCH_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  BENCH_ENTT_INCLUDE="$<TARGET_PROPERTY:EnTT::EnTT,INTERFACE_INCLUDE_DIRECTORIES>")

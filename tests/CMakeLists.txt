include(GoogleTest)

add_library(quire_test_support INTERFACE)
target_include_directories(quire_test_support INTERFACE . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(quire_test_support INTERFACE quire_all GTest::gmock GTest::gtest_main)
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  # -O2 is the lowest level at which the row loop is optimised as a user's would be. Tests that only call into a library
  # gain nothing from it, and build in less than half the time without.
  target_compile_options(quire_test_support INTERFACE
    $<$<CONFIG:Release>:$<IF:$<BOOL:$<TARGET_PROPERTY:QUIRE_UNOPTIMISED>>,-O0,-O2>>)
endif()
quire_never_fuse(quire_test_support INTERFACE)

if(EMSCRIPTEN)
  # A process cannot start another there, so these statements are only compiled.
  target_compile_options(quire_test_support INTERFACE -include${CMAKE_CURRENT_SOURCE_DIR}/support/no_death_tests.hpp)
endif()

# Parsing these headers is most of the cost of a small test file, so the tests share precompiled copies.
file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")
function(add_test_headers name unoptimised)
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/precompiled.cpp)
  set_target_properties(${name} PROPERTIES QUIRE_UNOPTIMISED ${unoptimised})
  target_link_libraries(${name} PRIVATE quire_test_support)
  target_precompile_headers(${name} PRIVATE <gmock/gmock.h> <gtest/gtest.h> <quire/quire.hpp>)
endfunction()
add_test_headers(quire_test_headers OFF)
add_test_headers(quire_unoptimised_test_headers ON)

# quire_add_test(<name> <source>...): the GoogleTest executable <name>_tests, whose cases carry the label <name>.
function(quire_add_test name)
  add_executable(${name}_tests ${ARGN})
  target_link_libraries(${name}_tests PRIVATE quire_test_support)
  if(CMAKE_BUILD_TYPE STREQUAL "Release" AND name MATCHES "^(save|net|rollback|gpu|guest|c_api|lua|inspect|tools)$")
    set_target_properties(${name}_tests PROPERTIES QUIRE_UNOPTIMISED ON)
    target_precompile_headers(${name}_tests REUSE_FROM quire_unoptimised_test_headers)
  else()
    target_precompile_headers(${name}_tests REUSE_FROM quire_test_headers)
  endif()
  # Files that are compiled together share their instances of GoogleTest's templates.
  set_target_properties(${name}_tests PROPERTIES UNITY_BUILD ${QUIRE_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 8)
  if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=address")
    # Under ASan a process takes longer to start than most cases take to run.
    add_test(NAME ${name}.all COMMAND ${name}_tests --gtest_brief=1)
    set_tests_properties(${name}.all PROPERTIES LABELS ${name} TIMEOUT 900 COST 30)
  else()
    gtest_discover_tests(${name}_tests TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
      NO_PRETTY_VALUES PROPERTIES LABELS ${name} TIMEOUT 300)
  endif()
endfunction()

# One executable from the sources of each folder, unless the folder has a list of its own.
set(folders core schedule scene codec save net rollback gpu lua inspect)
if(NOT QUIRE_THREAD_TESTS_ONLY)
  list(APPEND folders guest tools cluster)
endif()
foreach(folder ${folders})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  quire_drop_unbuildable(sources)
  foreach(source ${sources})
    file(STRINGS ${source} threads REGEX "thread")
    if(QUIRE_THREAD_TESTS_ONLY AND NOT threads)
      list(REMOVE_ITEM sources ${source})
    endif()
  endforeach()
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  elseif(sources)
    quire_add_test(${folder} ${sources})
  endif()
endforeach()

if(NOT QUIRE_THREAD_TESTS_ONLY)
  foreach(rows settled mixed)
    add_test(NAME core.queries_on_${rows}_rows COMMAND core_tests --gtest_brief=1 --gtest_filter=Queries/*)
    set_tests_properties(core.queries_on_${rows}_rows PROPERTIES LABELS core ENVIRONMENT QUIRE_TEST_ROWS=${rows})
  endforeach()
  add_subdirectory(allocation)
  add_subdirectory(compile_fail)
  add_subdirectory(package)
  add_subdirectory(plugin)
  add_subdirectory(layout)
  add_subdirectory(cross)
endif()

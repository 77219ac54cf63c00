add_subdirectory(c_api)

if(NOT TARGET quire::cli OR NOT TARGET quire::net)
  return()
endif()

# The tests run the fuzz target's checks too, on a few seeded inputs.
file(GLOB sources CONFIGURE_DEPENDS manifest/*_test.cpp codegen/*_test.cpp)
if(WIN32)
  # It goes through a POSIX shell.
  list(FILTER sources EXCLUDE REGEX "command_test")
endif()
quire_add_test(guest ${sources} fuzz/checks.cpp)
quire_add_manifest(guest_tests MANIFEST data/arena/quire.toml HEADER arena.hpp)
quire_add_manifest(guest_tests MANIFEST data/odd/quire.toml HEADER odd.hpp)

add_library(late_plugin MODULE codegen/late_plugin.cpp)
target_link_libraries(late_plugin PRIVATE quire::quire)
set_target_properties(late_plugin PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
quire_add_manifest(late_plugin MANIFEST data/late.toml HEADER late.hpp NAMESPACE mods)

add_dependencies(guest_tests late_plugin quire_cli)
target_link_libraries(guest_tests PRIVATE ${CMAKE_DL_LIBS})
set(QUIRE_AMBIENT_DIR "$ENV{QUIRE_AMBIENT_DIR}" CACHE PATH "A folder that holds Ambient's schema/, for the tests")
target_compile_definitions(guest_tests PRIVATE QUIRE_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/data"
  QUIRE_COMMAND="$<TARGET_FILE:quire_cli>" QUIRE_LATE_PLUGIN="$<TARGET_FILE:late_plugin>"
  QUIRE_AMBIENT_DIR="${QUIRE_AMBIENT_DIR}")

if(QUIRE_AMBIENT_DIR)
  add_executable(ambient_header codegen/ambient_header.cpp)
  target_link_libraries(ambient_header PRIVATE quire::guest)
  if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
    target_compile_options(ambient_header PRIVATE -O0)
  endif()
  quire_add_manifest(ambient_header MANIFEST ${QUIRE_AMBIENT_DIR}/schema/ambient.toml HEADER ambient.hpp)
  add_test(NAME guest.ambient_header COMMAND ambient_header ${QUIRE_AMBIENT_DIR}/schema)
  set_tests_properties(guest.ambient_header PROPERTIES LABELS guest)
endif()

# Built by scripts/fuzz, which instruments the libraries as well.
add_executable(fuzz_manifest EXCLUDE_FROM_ALL fuzz/manifest.cpp fuzz/checks.cpp)
target_include_directories(fuzz_manifest PRIVATE .. ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(fuzz_manifest PRIVATE quire::guest)
target_link_options(fuzz_manifest PRIVATE -fsanitize=fuzzer)

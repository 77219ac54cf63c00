if(NOT TARGET quire::lua OR NOT sources)
  return()
endif()

if(NOT TARGET quire_cli)
  list(FILTER sources EXCLUDE REGEX "files_test")
endif()
# The tests run the fuzz target's check too, on seeded inputs, and compare the library with Lua's own.
find_package(Lua54 REQUIRED)
quire_add_test(lua ${sources} fuzz/checks.cpp)
target_link_libraries(lua_tests PRIVATE Lua54::Lua54)
if(TARGET quire_cli)
  add_dependencies(lua_tests quire_cli)
  target_compile_definitions(lua_tests PRIVATE
    QUIRE_COMMAND="$<TARGET_FILE:quire_cli>" QUIRE_EXAMPLE_MOD="${PROJECT_SOURCE_DIR}/examples/mod")
endif()

# Built by scripts/fuzz, which instruments the libraries as well.
add_executable(fuzz_patterns EXCLUDE_FROM_ALL fuzz/patterns.cpp fuzz/checks.cpp)
target_include_directories(fuzz_patterns PRIVATE .. ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(fuzz_patterns PRIVATE quire::lua Lua54::Lua54)
target_link_options(fuzz_patterns PRIVATE -fsanitize=fuzzer)

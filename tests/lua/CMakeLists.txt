if(NOT TARGET quire::lua OR NOT TARGET quire::codec OR NOT sources)
  return()
endif()

# It runs the command through a POSIX shell.
if(NOT TARGET quire_cli OR WIN32)
  list(FILTER sources EXCLUDE REGEX "files_test")
endif()
# The tests run the fuzz targets' checks too, on seeded inputs, and compare the library with Lua's own.
find_package(QuireLua REQUIRED)
quire_add_test(lua ${sources} fuzz/checks.cpp fuzz/run_mod.cpp)
target_link_libraries(lua_tests PRIVATE QuireLua::Lua)
target_compile_definitions(lua_tests PRIVATE QUIRE_MOD_SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/fuzz/mods"
  QUIRE_LOCALES="${CMAKE_CURRENT_BINARY_DIR}")
# A locale with a decimal comma, its own order of letters, and letters above ASCII.
find_program(QUIRE_LOCALEDEF localedef)
if(QUIRE_LOCALEDEF AND NOT EXISTS ${CMAKE_CURRENT_BINARY_DIR}/comma/LC_NUMERIC)
  execute_process(COMMAND ${QUIRE_LOCALEDEF} -i de_DE -f ISO-8859-1 ${CMAKE_CURRENT_BINARY_DIR}/comma ERROR_QUIET)
endif()
if(TARGET quire_cli)
  add_dependencies(lua_tests quire_cli)
  target_compile_definitions(lua_tests PRIVATE
    QUIRE_COMMAND="$<TARGET_FILE:quire_cli>" QUIRE_EXAMPLE_MOD="${PROJECT_SOURCE_DIR}/examples/mod")
endif()

# Built by scripts/fuzz, which instruments the libraries as well.
add_executable(fuzz_patterns EXCLUDE_FROM_ALL fuzz/patterns.cpp fuzz/checks.cpp)
target_include_directories(fuzz_patterns PRIVATE .. ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(fuzz_patterns PRIVATE quire::lua QuireLua::Lua)
target_link_options(fuzz_patterns PRIVATE -fsanitize=fuzzer)

add_executable(fuzz_mods EXCLUDE_FROM_ALL fuzz/mods.cpp fuzz/run_mod.cpp)
target_include_directories(fuzz_mods PRIVATE ..)
target_link_libraries(fuzz_mods PRIVATE quire::lua quire::codec)
target_link_options(fuzz_mods PRIVATE -fsanitize=fuzzer)

if(NOT TARGET quire::rollback)
  return()
endif()

set(fixtures QUIRE_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")

# The tests run the fuzz targets' checks too, on a few seeded inputs.
quire_add_test(rollback ${sources} fuzz/checks.cpp)
target_compile_definitions(rollback_tests PRIVATE ${fixtures})

# Built by scripts/fuzz, which instruments the libraries as well.
foreach(reader session replay)
  add_executable(fuzz_${reader} EXCLUDE_FROM_ALL fuzz/${reader}.cpp fuzz/checks.cpp)
  target_include_directories(fuzz_${reader} PRIVATE .. ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(fuzz_${reader} PRIVATE ${fixtures})
  target_link_libraries(fuzz_${reader} PRIVATE quire::rollback)
  target_link_options(fuzz_${reader} PRIVATE -fsanitize=fuzzer)
endforeach()

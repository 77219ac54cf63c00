file(GLOB examples CONFIGURE_DEPENDS *.cpp)
foreach(source ${examples})
  cmake_path(GET source STEM name)
  add_executable(example_${name} ${source})
  target_link_libraries(example_${name} PRIVATE quire_all)
  add_test(NAME example.${name} COMMAND ${CMAKE_COMMAND}
    -DPROGRAM=$<TARGET_FILE:example_${name}> -DSOURCE=${source} -P ${PROJECT_SOURCE_DIR}/cmake/check_output.cmake)
  set_tests_properties(example.${name} PROPERTIES LABELS example)
endforeach()

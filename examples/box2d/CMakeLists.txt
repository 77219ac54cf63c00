add_executable(example_box2d main.cpp)
target_link_libraries(example_box2d PRIVATE quire::save box2d::box2d)
add_test(NAME example.box2d COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:example_box2d>
  -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/main.cpp -P ${PROJECT_SOURCE_DIR}/cmake/check_output.cmake)
set_tests_properties(example.box2d PROPERTIES LABELS example)

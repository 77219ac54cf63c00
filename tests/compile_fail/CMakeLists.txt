file(GLOB cases CONFIGURE_DEPENDS *.cpp)
foreach(source ${cases})
  cmake_path(GET source STEM name)
  add_test(NAME compile_fail.${name} COMMAND ${CMAKE_COMMAND}
    -DCOMPILER=${CMAKE_CXX_COMPILER} -DCOMPILER_ID=${CMAKE_CXX_COMPILER_ID} -DSOURCE=${source}
    "-DINCLUDES=$<TARGET_PROPERTY:quire_test_support,INTERFACE_INCLUDE_DIRECTORIES>"
    -P ${CMAKE_CURRENT_SOURCE_DIR}/check.cmake)
  set_tests_properties(compile_fail.${name} PROPERTIES LABELS compile_fail)
endforeach()

find_package(Git REQUIRED)

# One case installs this build, which is static in one preset and shared in another. The other builds the core again.
function(add_package_test name route shared flags modules)
  add_test(NAME package.${name} COMMAND ${CMAKE_COMMAND}
    -DROUTE=${route} "-DSHARED=${shared}" -DFLAGS=${flags} -DSOURCE=${PROJECT_SOURCE_DIR} -DGIT=${GIT_EXECUTABLE}
    -DMODULES=${modules} -DGENERATOR=${CMAKE_GENERATOR} -DCOMPILER=${CMAKE_CXX_COMPILER}
    -DC_COMPILER=${CMAKE_C_COMPILER} -DC_HOST=${PROJECT_BINARY_DIR}/tests/guest/c_api/main.c ${ARGN}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/check.cmake)
  set_tests_properties(package.${name} PROPERTIES LABELS package COST 60)
endfunction()

if(QUIRE_INSTALL AND NOT CMAKE_CXX_FLAGS)
  add_package_test(install install "${BUILD_SHARED_LIBS}" "" all -DBUILT=${PROJECT_BINARY_DIR})
elseif(QUIRE_INSTALL AND CMAKE_CXX_FLAGS MATCHES "-fsanitize=[a-z,]+")
  add_package_test(install install "${BUILD_SHARED_LIBS}" ${CMAKE_MATCH_0} all -DBUILT=${PROJECT_BINARY_DIR})
endif()

if(TARGET quire::cli)
  set(borrowed -DEXECUTABLE=$<TARGET_FILE:quire_cli>)
endif()
if(NOT CMAKE_CXX_FLAGS)
  add_package_test(fetch_shared_no_exceptions fetch ON "-fno-exceptions -fno-rtti" core ${borrowed})
endif()

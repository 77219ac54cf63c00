find_package(Git REQUIRED)

# Each case builds the core again, so keep them few. The one with all modules installs this build if it can.
function(add_package_test name route shared flags modules)
  add_test(NAME package.${name} COMMAND ${CMAKE_COMMAND}
    -DROUTE=${route} -DSHARED=${shared} -DFLAGS=${flags} -DSOURCE=${PROJECT_SOURCE_DIR} -DGIT=${GIT_EXECUTABLE}
    -DMODULES=${modules} -DGENERATOR=${CMAKE_GENERATOR} -DCOMPILER=${CMAKE_CXX_COMPILER} ${ARGN}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/check.cmake)
  set_tests_properties(package.${name} PROPERTIES LABELS package COST 60)
endfunction()

if(QUIRE_INSTALL AND NOT BUILD_SHARED_LIBS AND NOT CMAKE_CXX_FLAGS)
  set(built -DBUILT=${PROJECT_BINARY_DIR})
endif()
add_package_test(install_static install OFF "" all ${built})
add_package_test(install_shared install ON "" core)
add_package_test(fetch_static_no_exceptions fetch OFF "-fno-exceptions -fno-rtti" core)
if(TARGET quire::cli)
  set(borrowed -DEXECUTABLE=$<TARGET_FILE:quire_cli>)
endif()
add_package_test(fetch_shared fetch ON "" core ${borrowed})

# Finds cpp-httplib, built as a library, as the target CppHttplib::CppHttplib.
include(FindPackageHandleStandardArgs)
find_path(CppHttplib_INCLUDE_DIR httplib.h)
find_library(CppHttplib_LIBRARY NAMES cpp-httplib httplib)

unset(CppHttplib_SUPPORTED)
if(EXISTS "${CppHttplib_INCLUDE_DIR}/httplib.h")
  file(STRINGS ${CppHttplib_INCLUDE_DIR}/httplib.h CppHttplib_VERSION REGEX "^#define CPPHTTPLIB_VERSION \"")
  string(REGEX MATCH "[0-9]+[.0-9]+" CppHttplib_VERSION "${CppHttplib_VERSION}")
  # The inspector limits requests by wrapping the library's Stream, whose interface differs outside this range.
  if(CppHttplib_VERSION VERSION_GREATER_EQUAL 0.11.4 AND CppHttplib_VERSION VERSION_LESS 0.15)
    set(CppHttplib_SUPPORTED ON)
  else()
    message(STATUS "Quire: the inspector needs cpp-httplib 0.11.4 to 0.14, and found ${CppHttplib_VERSION}")
  endif()
endif()
find_package_handle_standard_args(CppHttplib
  REQUIRED_VARS CppHttplib_LIBRARY CppHttplib_INCLUDE_DIR CppHttplib_SUPPORTED VERSION_VAR CppHttplib_VERSION)

if(CppHttplib_FOUND AND NOT TARGET CppHttplib::CppHttplib)
  # These macros change the layout of the library's classes, so they must be the ones that it was built with.
  # Distributions record them in its pkg-config file, which is read here so that pkg-config itself is not needed.
  cmake_path(GET CppHttplib_LIBRARY PARENT_PATH CppHttplib_LIBRARY_DIR)
  find_file(CppHttplib_PC_FILE NAMES cpp-httplib.pc httplib.pc
    PATHS ${CppHttplib_LIBRARY_DIR}/pkgconfig NO_DEFAULT_PATH)
  if(CppHttplib_PC_FILE AND NOT DEFINED CppHttplib_DEFINITIONS)
    file(STRINGS ${CppHttplib_PC_FILE} CppHttplib_DEFINITIONS REGEX "^Cflags:")
    string(REGEX MATCHALL "CPPHTTPLIB_[^ ]+" CppHttplib_DEFINITIONS "${CppHttplib_DEFINITIONS}")
  endif()

  add_library(CppHttplib::CppHttplib UNKNOWN IMPORTED)
  set_target_properties(CppHttplib::CppHttplib PROPERTIES
    IMPORTED_LOCATION ${CppHttplib_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${CppHttplib_INCLUDE_DIR}
    INTERFACE_COMPILE_DEFINITIONS "${CppHttplib_DEFINITIONS}")
  if(WIN32)
    set_property(TARGET CppHttplib::CppHttplib PROPERTY INTERFACE_LINK_LIBRARIES ws2_32)
  endif()
endif()

# Finds CppHttplib as the target CppHttplib::CppHttplib.
include(FindPackageHandleStandardArgs)
find_path(CppHttplib_INCLUDE_DIR httplib.h)
find_library(CppHttplib_LIBRARY NAMES cpp-httplib)
find_package_handle_standard_args(CppHttplib REQUIRED_VARS CppHttplib_LIBRARY CppHttplib_INCLUDE_DIR)

if(CppHttplib_FOUND AND NOT TARGET CppHttplib::CppHttplib)
  add_library(CppHttplib::CppHttplib UNKNOWN IMPORTED)
  set_target_properties(CppHttplib::CppHttplib PROPERTIES
    IMPORTED_LOCATION ${CppHttplib_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${CppHttplib_INCLUDE_DIR})
endif()

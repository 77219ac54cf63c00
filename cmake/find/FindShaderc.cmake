# Finds Shaderc as the target Shaderc::Shaderc.
include(FindPackageHandleStandardArgs)
find_path(Shaderc_INCLUDE_DIR shaderc/shaderc.h)
find_library(Shaderc_LIBRARY NAMES shaderc_shared shaderc)
find_package_handle_standard_args(Shaderc REQUIRED_VARS Shaderc_LIBRARY Shaderc_INCLUDE_DIR)

if(Shaderc_FOUND AND NOT TARGET Shaderc::Shaderc)
  add_library(Shaderc::Shaderc UNKNOWN IMPORTED)
  set_target_properties(Shaderc::Shaderc PROPERTIES
    IMPORTED_LOCATION ${Shaderc_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${Shaderc_INCLUDE_DIR})
endif()

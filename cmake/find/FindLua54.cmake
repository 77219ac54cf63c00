# Finds Lua 5.4, built as C++, as the target Lua54::Lua54. That build raises errors as exceptions, so they run the
# destructors of the frames that they cross; the C build would jump over them.
include(FindPackageHandleStandardArgs)
find_path(Lua54_INCLUDE_DIR lua.h PATH_SUFFIXES lua5.4 lua54)
find_library(Lua54_CXX_LIBRARY NAMES lua5.4-c++ lua++5.4 lua-c++)
find_package_handle_standard_args(Lua54 REQUIRED_VARS Lua54_CXX_LIBRARY Lua54_INCLUDE_DIR)

if(Lua54_FOUND AND NOT TARGET Lua54::Lua54)
  add_library(Lua54::Lua54 UNKNOWN IMPORTED)
  set_target_properties(Lua54::Lua54 PROPERTIES
    IMPORTED_LOCATION ${Lua54_CXX_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${Lua54_INCLUDE_DIR})
endif()

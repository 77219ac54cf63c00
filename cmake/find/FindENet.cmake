# Finds ENet as the target ENet::ENet.
include(FindPackageHandleStandardArgs)
find_path(ENet_INCLUDE_DIR enet/enet.h)
find_library(ENet_LIBRARY NAMES enet)
find_package_handle_standard_args(ENet REQUIRED_VARS ENet_LIBRARY ENet_INCLUDE_DIR)

if(ENet_FOUND AND NOT TARGET ENet::ENet)
  add_library(ENet::ENet UNKNOWN IMPORTED)
  set_target_properties(ENet::ENet PROPERTIES
    IMPORTED_LOCATION ${ENet_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${ENet_INCLUDE_DIR})
  if(WIN32)
    set_property(TARGET ENet::ENet PROPERTY INTERFACE_LINK_LIBRARIES ws2_32 winmm)
  endif()
endif()

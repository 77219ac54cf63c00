include(${CMAKE_CURRENT_LIST_DIR}/QuireFind.cmake)
quire_find(PACKAGES httplib TARGETS httplib::httplib
  HEADER httplib.h LIBRARIES cpp-httplib httplib HEADER_SUFFICES WINDOWS_LIBRARIES ws2_32)

if(QuireHttplib_FOUND AND QuireHttplib_LIBRARY AND NOT QuireHttplib_TARGET)
  # These macros change the layout of the library's classes, so they must be the ones that it was built with.
  # Distributions record them in its pkg-config file, which is read here so that pkg-config itself is not needed.
  cmake_path(GET QuireHttplib_LIBRARY PARENT_PATH QuireHttplib_LIBRARY_DIR)
  find_file(QuireHttplib_PC_FILE NAMES cpp-httplib.pc httplib.pc
    PATHS ${QuireHttplib_LIBRARY_DIR}/pkgconfig NO_DEFAULT_PATH)
  if(QuireHttplib_PC_FILE AND NOT DEFINED CppHttplib_DEFINITIONS)
    file(STRINGS ${QuireHttplib_PC_FILE} CppHttplib_DEFINITIONS REGEX "^Cflags:")
    string(REGEX MATCHALL "CPPHTTPLIB_[^ ]+" CppHttplib_DEFINITIONS "${CppHttplib_DEFINITIONS}")
  endif()
  set_property(TARGET QuireHttplib::QuireHttplib PROPERTY INTERFACE_COMPILE_DEFINITIONS "${CppHttplib_DEFINITIONS}")
endif()

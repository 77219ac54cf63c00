# What find_package(Quire) reads after an install.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Quire)
get_property(dependencies GLOBAL PROPERTY QUIRE_DEPENDENCIES)
set(command_name "")
if(TARGET quire::cli)
  set(command_name quire${CMAKE_EXECUTABLE_SUFFIX})
endif()
configure_package_config_file(cmake/QuireConfig.cmake.in QuireConfig.cmake INSTALL_DESTINATION ${package_dir}
  PATH_VARS CMAKE_INSTALL_BINDIR)
write_basic_package_version_file(QuireConfigVersion.cmake COMPATIBILITY SameMajorVersion)

install(DIRECTORY include/quire TYPE INCLUDE)
install(EXPORT QuireTargets NAMESPACE quire:: DESTINATION ${package_dir})
install(FILES ${PROJECT_BINARY_DIR}/QuireConfig.cmake ${PROJECT_BINARY_DIR}/QuireConfigVersion.cmake
  cmake/QuireManifest.cmake DESTINATION ${package_dir})
install(DIRECTORY cmake/find DESTINATION ${package_dir})
install(FILES LICENSE TYPE DOC)
install(FILES tools/natvis/quire.natvis DESTINATION ${CMAKE_INSTALL_DATADIR}/quire)

if(TARGET quire::guest)
  # The file finds the prefix from its own place, so that an install can be moved.
  file(RELATIVE_PATH to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
  set(runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES} ${CMAKE_DL_LIBS})
  list(REMOVE_ITEM runtime ${CMAKE_C_IMPLICIT_LINK_LIBRARIES})
  list(TRANSFORM runtime PREPEND -l)
  list(JOIN runtime " " runtime)
  set(static_only "")
  if(NOT BUILD_SHARED_LIBS)
    set(static_only "${runtime} -lm ${CMAKE_THREAD_LIBS_INIT}")
  endif()
  configure_file(cmake/quire.pc.in quire.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/quire.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()
install(FILES tools/gdb/quire_printers.py DESTINATION ${CMAKE_INSTALL_DATADIR}/quire/gdb COMPONENT gdb)

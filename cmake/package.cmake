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
write_basic_package_version_file(QuireConfigVersion.cmake COMPATIBILITY SameMinorVersion)

install(DIRECTORY include/quire TYPE INCLUDE)
install(EXPORT QuireTargets NAMESPACE quire:: DESTINATION ${package_dir})
install(FILES ${PROJECT_BINARY_DIR}/QuireConfig.cmake ${PROJECT_BINARY_DIR}/QuireConfigVersion.cmake
  cmake/QuireManifest.cmake DESTINATION ${package_dir})
install(DIRECTORY cmake/find DESTINATION ${package_dir})
install(FILES LICENSE TYPE DOC)
install(FILES tools/gdb/quire_printers.py DESTINATION ${CMAKE_INSTALL_DATADIR}/quire/gdb COMPONENT gdb)

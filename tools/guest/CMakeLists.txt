target_sources(quire_cli PRIVATE manifest.cpp manifest_command.cpp)
target_link_libraries(quire_cli PRIVATE quire::guest)
target_compile_definitions(quire_cli PRIVATE QUIRE_MANIFEST_COMMAND)
# It parses arguments, so it is built as main.cpp is.
get_source_file_property(options ../main.cpp TARGET_DIRECTORY quire_cli COMPILE_OPTIONS)
set_source_files_properties(manifest_command.cpp TARGET_DIRECTORY quire_cli PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(options)
  set_source_files_properties(manifest_command.cpp TARGET_DIRECTORY quire_cli PROPERTIES COMPILE_OPTIONS "${options}")
endif()

# The name by which quire_add_manifest knows the command, here and after an install.
add_executable(quire::cli ALIAS quire_cli)

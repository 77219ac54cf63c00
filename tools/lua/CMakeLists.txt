target_sources(quire_cli PRIVATE run.cpp run_command.cpp)
target_link_libraries(quire_cli PRIVATE quire::lua)
target_compile_definitions(quire_cli PRIVATE QUIRE_RUN_COMMAND)
# It parses arguments, so it is built as main.cpp is.
get_source_file_property(options ../main.cpp TARGET_DIRECTORY quire_cli COMPILE_OPTIONS)
set_source_files_properties(run_command.cpp TARGET_DIRECTORY quire_cli PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(options)
  set_source_files_properties(run_command.cpp TARGET_DIRECTORY quire_cli PROPERTIES COMPILE_OPTIONS "${options}")
endif()

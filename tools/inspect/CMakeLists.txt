target_sources(quire_cli PRIVATE inspect.cpp)
target_link_libraries(quire_cli PRIVATE quire::inspect)
target_compile_definitions(quire_cli PRIVATE QUIRE_INSPECT_COMMAND)
set_source_files_properties(inspect.cpp TARGET_DIRECTORY quire_cli PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  set_source_files_properties(inspect.cpp TARGET_DIRECTORY quire_cli
    PROPERTIES COMPILE_OPTIONS "-fexceptions;-frtti;-O0")
endif()

add_library(loaded_plugin MODULE plugin.cpp)
add_library(linked_plugin SHARED plugin.cpp)
foreach(plugin loaded_plugin linked_plugin)
  target_link_libraries(${plugin} PRIVATE quire::quire)
  target_include_directories(${plugin} PRIVATE ..)
  set_target_properties(${plugin} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endforeach()

# The host exports no symbols, so with a static Quire it and the plugin each hold a copy of the library.
quire_add_test(plugin_host host_test.cpp)
target_link_libraries(plugin_host_tests PRIVATE ${CMAKE_DL_LIBS})
set_source_files_properties(host_test.cpp PROPERTIES
  COMPILE_DEFINITIONS QUIRE_TEST_PLUGIN="$<TARGET_FILE:loaded_plugin>")
add_dependencies(plugin_host_tests loaded_plugin)

quire_add_test(plugin_linked linked_test.cpp)
target_link_libraries(plugin_linked_tests PRIVATE linked_plugin)

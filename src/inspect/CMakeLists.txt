quire_add_library(inspect inspect)
target_link_libraries(quire_inspect PUBLIC quire_save PRIVATE QuireHttplib::QuireHttplib Threads::Threads)
if(NOT BUILD_SHARED_LIBS)
  quire_export_dependency(QuireHttplib)
endif()

file(GLOB page CONFIGURE_DEPENDS page/*.html page/*.css page/*.js page/*.svg)
add_custom_command(OUTPUT page_files.cpp DEPENDS ${page} embed_page.cmake VERBATIM
  COMMAND ${CMAKE_COMMAND} "-DFILES=${page}" -DOUTPUT=page_files.cpp -P ${CMAKE_CURRENT_SOURCE_DIR}/embed_page.cmake)
target_sources(quire_inspect PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/page_files.cpp)
# The first brings in the macros of the system's socket headers, and the second changes with every edit of the page.
set_source_files_properties(http_server.cpp ${CMAKE_CURRENT_BINARY_DIR}/page_files.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

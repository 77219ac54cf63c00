quire_add_library(net net)
target_link_libraries(quire_net PUBLIC quire_codec)
target_include_directories(quire_net SYSTEM PRIVATE ${xxHash_INCLUDE_DIR})
target_compile_definitions(quire_net PRIVATE XXH_INLINE_ALL)
# A program's own run path does not reach the libraries that its libraries need.
if(BUILD_SHARED_LIBS AND NOT APPLE)
  set_property(TARGET quire_net quire_codec APPEND PROPERTY INSTALL_RPATH $ORIGIN)
endif()

quire_add_library(lua lua)
target_link_libraries(quire_lua PUBLIC quire_guest PRIVATE QuireLua::Lua)
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  # A script's errors are exceptions, even where the other libraries go without.
  target_compile_options(quire_lua PRIVATE -fexceptions -frtti)
  if(NOT APPLE AND NOT WIN32)
    # Each field that a script touches is three or four calls into Lua.
    target_compile_options(quire_lua PRIVATE -fno-plt)
  endif()
endif()
if(NOT BUILD_SHARED_LIBS)
  quire_export_dependency(QuireLua)
endif()

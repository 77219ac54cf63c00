# Finds Lua 5.4 or 5.5, built as C or as C++, as the target QuireLua::Lua. It takes the first of:
#
# 1. QuireLua_INCLUDE_DIR and QuireLua_LIBRARY, if they are set.
# 2. The Lua that the project has found with CMake's FindLua, so that a program has only one.
# 3. A CMake package, as Conan and vcpkg have.
# 4. The headers and the library themselves.
#
# It does not run FindLua, which knows 5.5 only in the newest CMake, and would overwrite a project's own cache entries.

# Sets `out` to "5.4" or "5.5", or to nothing if the folder has no such lua.h.
function(quire_lua_version folder out)
  set(${out} "" PARENT_SCOPE)
  if(EXISTS "${folder}/lua.h")
    file(STRINGS "${folder}/lua.h" line REGEX "^#define[ \t]+LUA_VERSION_MINOR(_N)?[ \t]+\"?[0-9]")
    if(line MATCHES "[ \t\"]([45])\"?[ \t]*$")
      set(${out} 5.${CMAKE_MATCH_1} PARENT_SCOPE)
    endif()
  endif()
endfunction()

# A function, so that the variables of a package stay inside it.
function(quire_find_lua)
  set(headers "${QuireLua_INCLUDE_DIR}")
  set(libraries "${QuireLua_LIBRARY}")
  quire_lua_version("${LUA_INCLUDE_DIR}" version)
  if(NOT headers AND version AND LUA_LIBRARIES)
    set(headers "${LUA_INCLUDE_DIR}")
    set(libraries "${LUA_LIBRARIES}")
  endif()

  if(NOT headers)
    find_package(QuireLuaPackage 5.4 CONFIG QUIET NAMES lua Lua)
    if(NOT QuireLuaPackage_FOUND)
      find_package(QuireLuaVcpkg CONFIG QUIET NAMES unofficial-lua)
    endif()
    foreach(target lua::lua Lua::Lua Lua::lua unofficial::lua::lua lua)
      if((QuireLuaPackage_FOUND OR QuireLuaVcpkg_FOUND) AND TARGET ${target})
        add_library(QuireLua::Lua INTERFACE IMPORTED)
        target_link_libraries(QuireLua::Lua INTERFACE ${target})
        return()
      endif()
    endforeach()
    find_path(QuireLua_INCLUDE_DIR lua.h HINTS ENV LUA_DIR PATH_SUFFIXES
      lua5.5 lua55 lua-5.5 lua5.4 lua54 lua-5.4 lua include)
    set(headers "${QuireLua_INCLUDE_DIR}")
  endif()

  quire_lua_version("${headers}" version)
  if(version AND NOT libraries)
    string(REPLACE "." "" digits ${version})
    find_library(QuireLua_LIBRARY NAMES lua${version} lua-${version} lua${digits} lua NAMES_PER_DIR
      HINTS "${headers}/../lib" "${headers}/../../lib")
    set(libraries "${QuireLua_LIBRARY}")
  endif()
  if(version AND libraries)
    add_library(QuireLua::Lua INTERFACE IMPORTED)
    target_include_directories(QuireLua::Lua INTERFACE "${headers}")
    # A static Lua needs the last two.
    target_link_libraries(QuireLua::Lua INTERFACE ${libraries} ${CMAKE_DL_LIBS} $<$<PLATFORM_ID:Linux,FreeBSD>:m>)
  elseif(NOT version)
    unset(QuireLua_INCLUDE_DIR CACHE)  # so that a later run looks again
  endif()
endfunction()

if(NOT TARGET QuireLua::Lua)
  quire_find_lua()
endif()
unset(QuireLua_TARGET)
if(TARGET QuireLua::Lua)
  set(QuireLua_TARGET QuireLua::Lua)
endif()
include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(QuireLua REQUIRED_VARS QuireLua_TARGET REASON_FAILURE_MESSAGE
  "Install Lua 5.4 or 5.5, or set QuireLua_INCLUDE_DIR and QuireLua_LIBRARY.")

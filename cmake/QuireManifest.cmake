cmake_policy(VERSION 3.21)

# quire_add_manifest(<target> MANIFEST <file> [HEADER <name>] [NAMESPACE <namespace>] [ROOTS <alias>=<file>...])
#
# Runs `quire manifest` at build time, and again whenever a file that it read changes. The target, and those that link
# it, can include the header by its name, which is manifest.hpp unless HEADER gives another.
# To cross-compile with no emulator, set QUIRE_EXECUTABLE to a `quire` that runs on the build machine.
function(quire_add_manifest target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "MANIFEST;HEADER;NAMESPACE" "ROOTS")
  if(NOT DEFINED arg_MANIFEST OR DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "Write quire_add_manifest(<target> MANIFEST <file> [HEADER <name>] "
      "[NAMESPACE <namespace>] [ROOTS <alias>=<file>...])")
  endif()
  set(emulator "")
  if(QUIRE_EXECUTABLE)
    set(command ${QUIRE_EXECUTABLE})
  elseif(TARGET quire::cli)
    set(command $<TARGET_FILE:quire::cli>)
    get_target_property(emulator quire::cli CROSSCOMPILING_EMULATOR)
  else()
    message(FATAL_ERROR "quire_add_manifest needs the quire command. Build Quire with QUIRE_BUILD_TOOLS=ON, or set "
      "QUIRE_EXECUTABLE.")
  endif()

  if(NOT DEFINED arg_HEADER)
    set(arg_HEADER manifest.hpp)
  endif()
  cmake_path(ABSOLUTE_PATH arg_MANIFEST)
  set(options)
  if(DEFINED arg_NAMESPACE)
    list(APPEND options --namespace ${arg_NAMESPACE})
  endif()
  foreach(root ${arg_ROOTS})
    list(APPEND options --root ${root})
  endforeach()

  set(folder ${CMAKE_CURRENT_BINARY_DIR}/quire_manifests/${target})
  set(header ${folder}/${arg_HEADER})
  cmake_path(GET header PARENT_PATH header_folder)
  add_custom_command(OUTPUT ${header}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${header_folder}
    COMMAND "$<$<BOOL:${emulator}>:${emulator}>" ${command} manifest ${arg_MANIFEST} --header ${header} --depfile ${header}.d ${options}
    DEPENDS ${command} ${arg_MANIFEST}
    DEPFILE ${header}.d
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMENT "Generating ${arg_HEADER} for ${target}"
    VERBATIM COMMAND_EXPAND_LISTS)
  # A target of its own, so that <target> may be an interface library or belong to another folder.
  string(MAKE_C_IDENTIFIER ${target}_${arg_HEADER} generator)
  add_custom_target(${generator} DEPENDS ${header})
  add_dependencies(${target} ${generator})

  get_target_property(type ${target} TYPE)
  set(scope PUBLIC)
  if(type STREQUAL "INTERFACE_LIBRARY")
    set(scope INTERFACE)
  endif()
  target_include_directories(${target} ${scope} $<BUILD_INTERFACE:${folder}>)
endfunction()

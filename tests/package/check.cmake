# Builds and runs consumer/ against a copy of Quire, outside the checkout. ROUTE is `install` or `fetch`, and
# MODULES is `core` or `all`. With the core, EXECUTABLE may name a quire command to borrow for a manifest's header.
# With `install`, BUILT names the finished build to install, and the copy is only configured.
# A failure leaves its temporary folder in place, to be looked at.
cmake_minimum_required(VERSION 3.21)

function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

execute_process(COMMAND mktemp -d OUTPUT_VARIABLE work OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
message(STATUS "Working in ${work}")

# A copy, not a clone, so that uncommitted work is what gets tested.
file(GLOB entries ${SOURCE}/*)
foreach(entry ${entries})
  if(NOT entry MATCHES "/(\\.[^/]*|build)$" AND NOT EXISTS ${entry}/CMakeCache.txt)
    file(COPY ${entry} DESTINATION ${work}/quire)
  endif()
endforeach()
file(COPY ${CMAKE_CURRENT_LIST_DIR}/consumer DESTINATION ${work})

set(settings -G ${GENERATOR} --no-warn-unused-cli
  -DCMAKE_CXX_COMPILER=${COMPILER} -DCMAKE_CXX_FLAGS=${FLAGS} -DBUILD_SHARED_LIBS=${SHARED})
if(MODULES STREQUAL "core")
  list(APPEND settings -DQUIRE_BUILD_SCENE=OFF -DQUIRE_BUILD_CODEC=OFF -DQUIRE_BUILD_SAVE=OFF -DQUIRE_BUILD_TOOLS=OFF
    -DQUIRE_BUILD_NET=OFF -DQUIRE_BUILD_NET_ENET=OFF -DQUIRE_BUILD_GPU=OFF -DQUIRE_BUILD_GUEST=OFF -DQUIRE_BUILD_LUA=OFF
    -DQUIRE_BUILD_INSPECT=OFF)
endif()
if(EXECUTABLE)
  list(APPEND settings -DQUIRE_BUILD_GUEST=ON -DQUIRE_EXECUTABLE=${EXECUTABLE})
endif()

if(ROUTE STREQUAL "install")
  run(${CMAKE_COMMAND} -S ${work}/quire -B ${work}/quire/build ${settings}
    -DBUILD_TESTING=OFF -DCMAKE_BUILD_TYPE=None -DQUIRE_WERROR=ON)
  if(EXISTS ${work}/quire/build/CTestTestfile.cmake)
    message(FATAL_ERROR "BUILD_TESTING=OFF still configured tests")
  endif()
  run(${CMAKE_COMMAND} --install ${BUILT} --prefix ${work}/staged)
  # The package must need neither its sources nor the place where it was installed.
  file(REMOVE_RECURSE ${work}/quire)
  file(RENAME ${work}/staged ${work}/prefix)
  file(GLOB_RECURSE scripts ${work}/prefix/*.cmake)
  foreach(script ${scripts})
    file(READ ${script} text)
    string(FIND "${text}" "\"${SOURCE}/" found)
    if(NOT found EQUAL -1)
      message(FATAL_ERROR "${script} names a path in the checkout")
    endif()
  endforeach()
  set(location -DCMAKE_PREFIX_PATH=${work}/prefix)
else()
  # A git hook exports these, and they would point the commands below at the checkout's own repository.
  foreach(variable GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE)
    unset(ENV{${variable}})
  endforeach()
  set(git ${GIT} -C ${work}/quire -c user.name=Test -c user.email=test@example.invalid -c commit.gpgsign=false)
  run(${git} init --quiet --initial-branch=main)
  run(${git} add .)
  run(${git} commit --quiet --message "Copy")
  set(location -DQUIRE_URL=file://${work}/quire)
endif()

run(${CMAKE_COMMAND} -S ${work}/consumer -B ${work}/build ${settings} ${location}
  -DCMAKE_BUILD_TYPE= -DCMAKE_EXPORT_COMPILE_COMMANDS=ON)
run(${CMAKE_COMMAND} --build ${work}/build --target consumer --parallel 1)
run(${work}/build/consumer)
if(MODULES STREQUAL "all")
  run(${CMAKE_COMMAND} --build ${work}/build --target saver host unfused --parallel 1)
  run(${work}/build/host)
  run(${work}/build/saver ${work}/level.quire)
  execute_process(COMMAND ${work}/prefix/bin/quire show ${work}/level.quire OUTPUT_VARIABLE shown
    COMMAND_ERROR_IS_FATAL ANY)
  if(NOT shown MATCHES "quire::name {\"value\": \"ship\"}")
    message(FATAL_ERROR "The installed command did not show the saved entity:\n${shown}")
  endif()
endif()

# A C compiler would not link the sanitizers' support for C++.
if(MODULES STREQUAL "all" AND NOT FLAGS)
  find_program(pkg_config pkg-config REQUIRED)
  file(GLOB_RECURSE description ${work}/prefix/quire.pc)
  execute_process(COMMAND ${pkg_config} --cflags --libs ${description} OUTPUT_VARIABLE flags COMMAND_ERROR_IS_FATAL ANY)
  separate_arguments(flags UNIX_COMMAND "${flags}")
  run(${C_COMPILER} ${C_HOST} -o ${work}/c_host ${flags})
endif()

# The header must follow an edit to a file that only the manifest names.
if(MODULES STREQUAL "all" OR EXECUTABLE)
  foreach(default 7 8)
    file(WRITE "${work}/consumer/my mod/speed.toml"
      "package = { name = 'Speed', version = '1' }\ncomponents.top = { type = 'U8', default = ${default} }\n")
    run(${CMAKE_COMMAND} --build ${work}/build --target modded --parallel 1)
    run(${work}/build/modded ${default})
  endforeach()
endif()

file(STRINGS ${work}/build/compile_commands.json command REGEX "\"command\".*(consumer|saver|host|modded)\\.cpp")
if(NOT command)
  message(FATAL_ERROR "Found no compile command for consumer.cpp")
endif()
string(REGEX MATCHALL " -[^ ]+" leaked "${command}")
string(REGEX MATCHALL "[^ ]+" own_flags "${FLAGS}")
list(TRANSFORM leaked STRIP)
list(REMOVE_ITEM leaked -c -o -isystem ${own_flags})
list(FILTER leaked EXCLUDE REGEX "^-std=|^-DFOLDER=|^-I.*/(include|quire_manifests/modded)$")
if(leaked)
  message(FATAL_ERROR "Quire pushed flags onto its consumer: ${leaked}")
endif()

execute_process(COMMAND ${CMAKE_CTEST_COMMAND} --test-dir ${work}/build --show-only OUTPUT_VARIABLE tests)
if(NOT tests MATCHES "Total Tests: 0")
  message(FATAL_ERROR "Quire pushed tests onto its consumer:\n${tests}")
endif()

file(GLOB downloads RELATIVE ${work}/build/_deps ${work}/build/_deps/*)
list(FILTER downloads EXCLUDE REGEX "^quire-")
if(downloads)
  message(FATAL_ERROR "Quire pushed downloads onto its consumer: ${downloads}")
endif()

file(REMOVE_RECURSE ${work})

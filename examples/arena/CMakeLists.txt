# Builds as a part of Quire, or alone against an installed one.
if(NOT TARGET quire::quire)
  cmake_minimum_required(VERSION 3.21)
  project(QuireArena LANGUAGES CXX)
  find_package(Quire 0.2 REQUIRED)
  find_package(SDL2 2.0.18 REQUIRED)
  enable_testing()
  set(QUIRE_UNITY_BUILD ON)
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp game/*.cpp online/*.cpp trial/*.cpp window/*.cpp)
add_executable(quire_arena ${sources})
target_include_directories(quire_arena PRIVATE .)
target_compile_definitions(quire_arena PRIVATE ARENA_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
target_link_libraries(quire_arena PRIVATE quire::scene quire::codec quire::save quire::net_enet SDL2::SDL2)
# Most of a small source's build time goes to its headers.
set_target_properties(quire_arena PROPERTIES UNITY_BUILD ${QUIRE_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 16)

# The game does without any of these.
foreach(module lua inspect gpu)
  if(TARGET quire::${module})
    string(TOUPPER ${module} name)
    target_link_libraries(quire_arena PRIVATE quire::${module})
    target_compile_definitions(quire_arena PRIVATE ARENA_HAS_${name})
  endif()
endforeach()

set(cases agrees_under_loss late_join notices_a_false_replica coming_and_going save_and_resume keeps_keys
  draws_a_frame bad_input)
if(TARGET quire::lua)
  list(APPEND cases mod_mends_ships)
endif()
foreach(case ${cases})
  add_test(NAME arena.${case} COMMAND ${CMAKE_COMMAND}
    -DARENA=$<TARGET_FILE:quire_arena> -DCASE=${case} -P ${CMAKE_CURRENT_SOURCE_DIR}/tests.cmake)
  set_tests_properties(arena.${case} PROPERTIES LABELS arena TIMEOUT 300)
endforeach()

if(NOT TARGET quire::cluster)
  return()
endif()

# Starting MPI costs more than most cases do, so each launch runs many.
add_executable(cluster_tests ${sources})
target_link_libraries(cluster_tests PRIVATE quire_test_support)
set_target_properties(cluster_tests PROPERTIES UNITY_BUILD ${QUIRE_UNITY_BUILD})
if(CMAKE_BUILD_TYPE STREQUAL "Release")
  set_target_properties(cluster_tests PROPERTIES QUIRE_UNOPTIMISED ON)
  target_precompile_headers(cluster_tests REUSE_FROM quire_unoptimised_test_headers)
else()
  target_precompile_headers(cluster_tests REUSE_FROM quire_test_headers)
endif()

set(environment QUIRE_FIXTURES=${CMAKE_CURRENT_SOURCE_DIR}/fixtures MPIRUN=${MPIEXEC_EXECUTABLE}
  LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/leaks.supp:print_suppressions=0:malloc_context_size=4
  OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_osc=sm)
function(add_cluster_test name)
  add_test(NAME cluster.${name} COMMAND ${ARGN})
  set_tests_properties(cluster.${name} PROPERTIES LABELS cluster TIMEOUT 300 PROCESSORS 2 ENVIRONMENT "${environment}")
endfunction()

set(launch ${PROJECT_SOURCE_DIR}/examples/cluster/launch)
set(tests $<TARGET_FILE:cluster_tests> --gtest_brief=1)
add_cluster_test(without_mpirun ${tests} --gtest_filter=-Killed.*:SeveralRanks.*)
add_cluster_test(on_4_ranks ${launch} 4 ${tests} --gtest_filter=-Killed.*:OneRank.*)
add_cluster_test(killed_in_a_checkpoint ${launch} 3 ${tests} --gtest_filter=Killed.InTheSecondCheckpoint)
add_cluster_test(resumed_after_the_kill ${launch} 2 ${tests} --gtest_filter=Killed.AndResumed)
set_tests_properties(cluster.killed_in_a_checkpoint PROPERTIES FIXTURES_SETUP killed PASS_REGULAR_EXPRESSION "rank 1 dies")
set_tests_properties(cluster.resumed_after_the_kill PROPERTIES FIXTURES_REQUIRED killed)

# `scripts/cluster EXAMPLE --compare` runs every setting, at full size.
if(TARGET quire_cluster_example)
  set(compare ${PROJECT_SOURCE_DIR}/examples/cluster/compare)
  set(example $<TARGET_FILE:quire_cluster_example>)
  add_cluster_test(melt ${compare} "1:2:no-balance" 6 ${example} melt --entities 500)
  add_cluster_test(flock ${compare} "1:1:no-balance 4:2:balance" 30 ${example} flock --entities 400)
  add_cluster_test(melt_energy ${example} melt --entities 256 --steps 0)
  set_tests_properties(cluster.melt_energy PROPERTIES PASS_REGULAR_EXPRESSION "pair energy -6\\.7733681 ")
endif()

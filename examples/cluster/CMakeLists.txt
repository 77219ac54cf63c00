file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(quire_cluster_example ${sources})
target_link_libraries(quire_cluster_example PRIVATE quire::cluster PNG::PNG)
target_compile_definitions(quire_cluster_example PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
set_target_properties(quire_cluster_example PROPERTIES UNITY_BUILD ${QUIRE_UNITY_BUILD})
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  # Where the processor can, the compiler would fuse a multiplication with an addition, which rounds differently.
  target_compile_options(quire_cluster_example PRIVATE -ffp-contract=off)
endif()

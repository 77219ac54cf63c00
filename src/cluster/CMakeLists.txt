quire_add_library(cluster cluster)
# MPI is public, so that a program may make its own calls beside the cluster's.
target_link_libraries(quire_cluster PUBLIC quire_save MPI::MPI_CXX)
target_include_directories(quire_cluster SYSTEM PRIVATE
  $<TARGET_PROPERTY:QuireXxHash::QuireXxHash,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(quire_cluster PRIVATE XXH_INLINE_ALL OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  # Who is whose neighbour must not depend on whether a machine fuses a multiplication with an addition.
  target_compile_options(quire_cluster PRIVATE -ffp-contract=off)
endif()
quire_export_dependency(MPI)

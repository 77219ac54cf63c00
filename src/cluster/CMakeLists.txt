quire_add_library(cluster cluster)
# MPI is public, so that a program may make its own calls beside the cluster's.
target_link_libraries(quire_cluster PUBLIC quire_save MPI::MPI_CXX)
target_include_directories(quire_cluster SYSTEM PRIVATE
  $<TARGET_PROPERTY:QuireXxHash::QuireXxHash,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(quire_cluster PRIVATE XXH_INLINE_ALL OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
# Ranks must agree on who is whose neighbour, and on what the program's own systems work out.
quire_never_fuse(quire_cluster PUBLIC)
quire_export_dependency(MPI)

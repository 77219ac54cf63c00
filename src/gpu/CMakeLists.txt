quire_add_library(gpu gpu)
target_link_libraries(quire_gpu PUBLIC quire)

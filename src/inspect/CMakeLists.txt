quire_add_library(inspect inspect)
target_link_libraries(quire_inspect PUBLIC quire)

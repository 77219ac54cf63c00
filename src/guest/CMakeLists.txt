quire_add_library(guest guest)
target_link_libraries(quire_guest PUBLIC quire)

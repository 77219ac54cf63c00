quire_add_library(lua lua)
target_link_libraries(quire_lua PUBLIC quire)

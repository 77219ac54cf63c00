find_package(Threads REQUIRED)

quire_add_library(quire core schedule)
target_link_libraries(quire PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

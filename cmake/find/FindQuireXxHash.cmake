include(${CMAKE_CURRENT_LIST_DIR}/QuireFind.cmake)
quire_find(PACKAGES xxHash TARGETS xxHash::xxhash HEADER xxhash.h LIBRARIES xxhash HEADER_SUFFICES)

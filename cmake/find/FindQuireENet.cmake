include(${CMAKE_CURRENT_LIST_DIR}/QuireFind.cmake)
quire_find(PACKAGES enet unofficial-enet TARGETS enet::enet unofficial::enet::enet
  HEADER enet/enet.h LIBRARIES enet WINDOWS_LIBRARIES ws2_32 winmm)

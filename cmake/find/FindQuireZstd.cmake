include(${CMAKE_CURRENT_LIST_DIR}/QuireFind.cmake)
quire_find(PACKAGES zstd TARGETS zstd::libzstd zstd::libzstd_shared zstd::libzstd_static
  HEADER zstd.h LIBRARIES zstd zstd_static)

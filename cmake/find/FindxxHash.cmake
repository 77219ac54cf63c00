# Finds xxhash.h, which Quire compiles inline, so that its users need no library. Defines xxHash_INCLUDE_DIR.
include(FindPackageHandleStandardArgs)
find_path(xxHash_INCLUDE_DIR xxhash.h)
find_package_handle_standard_args(xxHash REQUIRED_VARS xxHash_INCLUDE_DIR)

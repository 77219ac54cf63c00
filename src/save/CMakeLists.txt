quire_add_library(save save)
target_link_libraries(quire_save PUBLIC quire_codec
  PRIVATE zstd::libzstd $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
target_include_directories(quire_save SYSTEM PRIVATE ${xxHash_INCLUDE_DIR})
target_compile_definitions(quire_save PRIVATE XXH_INLINE_ALL)
set_source_files_properties(file_hash_avx2.cpp file_hash_avx512.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang" AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64" AND NOT APPLE)
  set_source_files_properties(file_hash_avx2.cpp PROPERTIES COMPILE_OPTIONS -mavx2)
  # GCC 12 warns about the inside of its own AVX-512 header.
  set_source_files_properties(file_hash_avx512.cpp PROPERTIES COMPILE_OPTIONS "-mavx512f;-w")
endif()
if(NOT BUILD_SHARED_LIBS)
  quire_export_dependency(zstd)
endif()

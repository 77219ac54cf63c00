quire_add_library(codec codec)
target_link_libraries(quire_codec PUBLIC quire)
target_include_directories(quire_codec SYSTEM PRIVATE
  $<TARGET_PROPERTY:QuireXxHash::QuireXxHash,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(quire_codec PRIVATE XXH_INLINE_ALL)

quire_add_library(net net)
target_link_libraries(quire_net PUBLIC quire_codec)
target_include_directories(quire_net SYSTEM PRIVATE
  $<TARGET_PROPERTY:QuireXxHash::QuireXxHash,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(quire_net PRIVATE XXH_INLINE_ALL)

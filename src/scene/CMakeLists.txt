quire_add_library(scene scene)
target_link_libraries(quire_scene PUBLIC quire glm::glm)
quire_export_dependency(glm)
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  # A fused multiply-add in one path of the propagation and not in another would give different matrices.
  target_compile_options(quire_scene PRIVATE -ffp-contract=off)
endif()

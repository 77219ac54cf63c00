quire_add_library(scene scene)
target_link_libraries(quire_scene PUBLIC quire glm::glm)
quire_export_dependency(glm)
# One path of the propagation must give the same matrices as another.
quire_never_fuse(quire_scene PRIVATE)

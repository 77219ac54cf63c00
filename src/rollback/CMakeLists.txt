quire_add_library(rollback rollback)
target_link_libraries(quire_rollback PUBLIC quire_save quire_net)
# Players on different processors must agree on what the game's own systems work out.
quire_never_fuse(quire_rollback PUBLIC)

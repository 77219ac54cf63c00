find_package(Threads REQUIRED)

quire_add_library(quire core schedule)
# In a large batch GCC runs out of its allowance for inlining before it gets to these.
set_source_files_properties(core/structural/short_cuts.cpp core/structural/change_links.cpp
  core/structural/despawn.cpp core/storage/entity_table.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(quire PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
quire_export_dependency(Threads)
if(MSVC)
  # It warns about each attribute that is another compiler's.
  target_compile_options(quire PUBLIC $<$<COMPILE_LANGUAGE:CXX>:/Zc:preprocessor /utf-8 /wd5030> PRIVATE /bigobj)
  target_link_options(quire INTERFACE
    /NATVIS:$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/tools/natvis>$<INSTALL_INTERFACE:$<INSTALL_PREFIX>/${CMAKE_INSTALL_DATADIR}/quire>/quire.natvis)
endif()
if(QUIRE_TRACY)
  find_package(Tracy CONFIG REQUIRED)
  target_link_libraries(quire PUBLIC Tracy::TracyClient)
  target_compile_definitions(quire PUBLIC QUIRE_PROFILER_HEADER="quire/schedule/detail/tracy.hpp")
  quire_export_dependency(Tracy)
endif()

quire_add_optional(tbb OPTION QUIRE_BUILD_TBB NEEDS TBB libtbb-dev)
quire_add_optional(scene OPTION QUIRE_BUILD_SCENE NEEDS glm libglm-dev)
quire_add_optional(codec OPTION QUIRE_BUILD_CODEC NEEDS QuireXxHash libxxhash-dev)
quire_add_optional(save OPTION QUIRE_BUILD_SAVE USES codec NEEDS nlohmann_json nlohmann-json3-dev)
quire_add_optional(net OPTION QUIRE_BUILD_NET USES codec)
quire_add_optional(net_enet OPTION QUIRE_BUILD_NET_ENET USES net NEEDS QuireENet libenet-dev QuireOpenSSL libssl-dev)
quire_add_optional(rollback OPTION QUIRE_BUILD_ROLLBACK USES save net)
quire_add_optional(rollback_enet OPTION QUIRE_BUILD_ROLLBACK_ENET USES rollback net_enet)
quire_add_optional(gpu OPTION QUIRE_BUILD_GPU NEEDS Vulkan libvulkan-dev SPIRV-Headers spirv-headers)
quire_add_optional(guest OPTION QUIRE_BUILD_GUEST NEEDS tomlplusplus libtomlplusplus-dev)
quire_add_optional(lua OPTION QUIRE_BUILD_LUA USES guest NEEDS QuireLua liblua5.4-dev)
quire_add_optional(inspect OPTION QUIRE_BUILD_INSPECT USES save NEEDS QuireHttplib libcpp-httplib-dev)
quire_add_optional(cluster OPTION QUIRE_BUILD_CLUSTER USES save NEEDS MPI libopenmpi-dev)

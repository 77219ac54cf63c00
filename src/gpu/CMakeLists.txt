quire_add_library(gpu gpu)
target_link_libraries(quire_gpu PUBLIC quire Vulkan::Headers PRIVATE ${CMAKE_DL_LIBS})
# Only the constants of spirv.h are used, so users need not have it.
target_include_directories(quire_gpu SYSTEM PRIVATE
  $<TARGET_PROPERTY:SPIRV-Headers::SPIRV-Headers,INTERFACE_INCLUDE_DIRECTORIES>)
# The library opens the Vulkan loader at run time. Only a program that calls Vulkan itself comes to depend on it.
if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
  set(loader "$<BUILD_INTERFACE:${Vulkan_LIBRARY}>$<INSTALL_INTERFACE:$<TARGET_PROPERTY:Vulkan::Vulkan,LOCATION>>")
  target_link_libraries(quire_gpu INTERFACE "-Wl,--push-state,--as-needed,${loader},--pop-state")
else()
  target_link_libraries(quire_gpu INTERFACE Vulkan::Vulkan)
endif()
quire_export_dependency(Vulkan)

find_package(QuireGlslang QUIET)
if(QuireGlslang_FOUND)
  target_link_libraries(quire_gpu PRIVATE QuireGlslang::QuireGlslang)
  target_compile_definitions(quire_gpu PRIVATE QUIRE_GLSLANG)
  # glslang is built without the type information that this check of UBSan's needs.
  target_compile_options(quire_gpu PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-fno-sanitize=vptr>)
  if(NOT BUILD_SHARED_LIBS)
    quire_export_dependency(QuireGlslang)
  endif()
else()
  message(STATUS "Quire: compute systems will take only SPIR-V; install glslang-dev to compile GLSL at run time")
endif()

find_program(QUIRE_GLSLC glslc)
if(NOT QUIRE_GLSLC)
  message(STATUS "Quire: leaving out examples/gpu_particles; install glslc to build it")
  return()
endif()

foreach(shader particle.vert particle.frag)
  add_custom_command(OUTPUT ${shader}.inc DEPENDS ${shader} VERBATIM
    COMMAND ${QUIRE_GLSLC} -mfmt=num -o ${shader}.inc ${CMAKE_CURRENT_SOURCE_DIR}/${shader})
endforeach()
add_custom_target(gpu_particles_shaders DEPENDS particle.vert.inc particle.frag.inc)

add_executable(gpu_particles main.cpp renderer.cpp)
add_dependencies(gpu_particles gpu_particles_shaders)
target_include_directories(gpu_particles PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(gpu_particles PRIVATE quire::gpu PNG::PNG)

add_test(NAME example.gpu_particles COMMAND gpu_particles 20000 10)
# What the globals of an unloaded driver point to looks leaked.
set_tests_properties(example.gpu_particles PROPERTIES LABELS example
  ENVIRONMENT "VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation;VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;ASAN_OPTIONS=detect_leaks=0"
  PASS_REGULAR_EXPRESSION " [1-9][0-9][0-9][0-9]+ pixels lit\n20000 of 20000 particles agree with the CPU"
  FAIL_REGULAR_EXPRESSION "Validation;Sanitizer")

# Finds the glslang compiler as the target QuireGlslang::QuireGlslang. Debian's own package file for it names programs that the
# library's package does not install.
include(FindPackageHandleStandardArgs)
find_path(QuireGlslang_INCLUDE_DIR glslang/SPIRV/GlslangToSpv.h)

# In link order. Later versions fold some of these into the others.
set(QuireGlslang_LIBRARIES "")
foreach(part SPIRV glslang glslang-default-resource-limits MachineIndependent GenericCodeGen OGLCompiler OSDependent
    SPIRV-Tools-opt SPIRV-Tools)
  find_library(QuireGlslang_${part}_LIBRARY ${part})
  if(QuireGlslang_${part}_LIBRARY)
    list(APPEND QuireGlslang_LIBRARIES ${QuireGlslang_${part}_LIBRARY})
  endif()
endforeach()
find_package_handle_standard_args(QuireGlslang
  REQUIRED_VARS QuireGlslang_glslang_LIBRARY QuireGlslang_glslang-default-resource-limits_LIBRARY QuireGlslang_INCLUDE_DIR)

if(QuireGlslang_FOUND AND NOT TARGET QuireGlslang::QuireGlslang)
  add_library(QuireGlslang::QuireGlslang INTERFACE IMPORTED)
  set_target_properties(QuireGlslang::QuireGlslang PROPERTIES
    INTERFACE_LINK_LIBRARIES "${QuireGlslang_LIBRARIES}" INTERFACE_INCLUDE_DIRECTORIES ${QuireGlslang_INCLUDE_DIR})
endif()

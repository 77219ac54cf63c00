# Finds the glslang compiler as the target Glslang::Glslang. Debian's own package file for it names programs that the
# library's package does not install.
include(FindPackageHandleStandardArgs)
find_path(Glslang_INCLUDE_DIR glslang/SPIRV/GlslangToSpv.h)

# In link order. Later versions fold some of these into the others.
set(Glslang_LIBRARIES "")
foreach(part SPIRV glslang glslang-default-resource-limits MachineIndependent GenericCodeGen OGLCompiler OSDependent
    SPIRV-Tools-opt SPIRV-Tools)
  find_library(Glslang_${part}_LIBRARY ${part})
  if(Glslang_${part}_LIBRARY)
    list(APPEND Glslang_LIBRARIES ${Glslang_${part}_LIBRARY})
  endif()
endforeach()
find_package_handle_standard_args(Glslang
  REQUIRED_VARS Glslang_glslang_LIBRARY Glslang_glslang-default-resource-limits_LIBRARY Glslang_INCLUDE_DIR)

if(Glslang_FOUND AND NOT TARGET Glslang::Glslang)
  add_library(Glslang::Glslang INTERFACE IMPORTED)
  set_target_properties(Glslang::Glslang PROPERTIES
    INTERFACE_LINK_LIBRARIES "${Glslang_LIBRARIES}" INTERFACE_INCLUDE_DIRECTORIES ${Glslang_INCLUDE_DIR})
endif()

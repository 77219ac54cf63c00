# These replace operator new, which the sanitizers need for themselves.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  return()
endif()
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
quire_drop_unbuildable(sources)
quire_add_test(allocation ${sources})
# Inlined, its pairs of new and free look like mistakes to GCC.
set_source_files_properties(counted_new.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

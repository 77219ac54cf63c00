# These replace operator new, which TSan needs for itself.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=[a-z,]*thread")
  return()
endif()
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
quire_drop_unbuildable(sources)
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  # A steady tick relies on the cache of freed blocks, which ASan turns off.
  list(FILTER sources EXCLUDE REGEX "/(scene|schedule)_test.cpp$")
endif()
quire_add_test(allocation ${sources})
# Inlined, its pairs of new and free look like mistakes to GCC.
set_source_files_properties(counted_new.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

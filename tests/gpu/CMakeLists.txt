if(NOT TARGET quire::gpu)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
quire_drop_unbuildable(sources)
quire_add_test(gpu ${sources} driver.cpp)

if(NOT TARGET quire::net OR NOT TARGET quire::scene)
  return()
endif()

# The tests run the fuzz targets' checks too, on a few seeded inputs.
quire_add_test(net ${sources} fuzz/checks.cpp)

if(TARGET quire::net_enet)
  # To play a peer of another version, and to make certificates.
  find_package(QuireENet REQUIRED QUIET)
  find_package(QuireOpenSSL REQUIRED QUIET)
  target_link_libraries(net_tests PRIVATE QuireENet::QuireENet OpenSSL::Crypto)

  add_executable(net_player player.cpp)
  target_link_libraries(net_player PRIVATE quire_all)
  target_include_directories(net_player PRIVATE ..)
  target_compile_options(net_player PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-O0>)
  add_dependencies(net_tests net_player)
  target_compile_definitions(net_tests PRIVATE QUIRE_NET_PLAYER="$<TARGET_FILE:net_player>")
endif()

# Built by scripts/fuzz, which instruments the libraries as well.
foreach(side client server)
  add_executable(fuzz_${side} EXCLUDE_FROM_ALL fuzz/${side}.cpp fuzz/checks.cpp)
  target_include_directories(fuzz_${side} PRIVATE .. ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(fuzz_${side} PRIVATE quire::net quire::scene)
  target_link_options(fuzz_${side} PRIVATE -fsanitize=fuzzer)
endforeach()

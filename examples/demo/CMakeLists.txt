file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(quire_demo ${sources})
target_link_libraries(quire_demo PRIVATE quire::quire quire::save PNG::PNG)
if(TARGET quire::inspect)
  target_link_libraries(quire_demo PRIVATE quire::inspect)
  target_compile_definitions(quire_demo PRIVATE DEMO_HAS_INSPECTOR)
endif()
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  # A square root that must set errno keeps a loop from being vectorised.
  target_compile_options(quire_demo PRIVATE -fno-math-errno)
endif()

function(add_demo_test name expected)
  add_test(NAME demo.${name} COMMAND quire_demo ${ARGN})
  set_tests_properties(demo.${name} PROPERTIES LABELS demo PASS_REGULAR_EXPRESSION "${expected}")
endfunction()

set(some "[1-9][0-9]*")
add_demo_test(small_run
  "${some} born, ${some} died, ${some} ignited, ${some} cooled.*physics.*attract.*fit a 90 Hz.* 3 threads, frame time: median [0-9.]+ ms, 99th percentile [0-9.]+ ms\n$"
  --entities 2000 --frames 60 --threads 3 --save galaxy.quire)
add_demo_test(resumes "Loaded 2000 entities.*frame +1/1: 2000 alive; [1-9][0-9][0-9]+ born"
  --load galaxy.quire --frames 1 --output resumed.png)
set_tests_properties(demo.small_run PROPERTIES FIXTURES_SETUP galaxy)
set_tests_properties(demo.resumes PROPERTIES FIXTURES_REQUIRED galaxy)
add_demo_test(reports_missing_save "missing.quire" --load missing.quire)
add_demo_test(refuses_bad_number "--entities takes a whole number from 1 to" --entities 12x)
add_demo_test(refuses_missing_value "--frames needs a value" --frames)
add_demo_test(refuses_unknown_option "unknown option '--fast'" --fast)
add_demo_test(reports_unwritable_picture "cannot write missing/demo.png" --entities 1 --frames 1 --output missing/demo.png)
if(TARGET quire::inspect)
  add_demo_test(inspects "http://127.0.0.1:[0-9]+/[0-9a-f]+/.*frame +3/3"
    --entities 100 --frames 3 --inspect --output inspected.png)
else()
  add_demo_test(lacks_inspector "built without the inspector" --entities 1 --inspect)
endif()

# Passes if PROGRAM succeeds and prints exactly the comment that follows `// Output:` at the end of SOURCE.
cmake_minimum_required(VERSION 3.21)

file(READ ${SOURCE} text)
if(NOT text MATCHES "\n// Output:(\n(//[^\n]*\n)+)$")
  message(FATAL_ERROR "${SOURCE} must end with a comment that starts with the line `// Output:`")
endif()
string(REGEX REPLACE "\n// ?" "\n" expected "${CMAKE_MATCH_1}")
string(SUBSTRING "${expected}" 1 -1 expected)

execute_process(COMMAND ${PROGRAM} OUTPUT_VARIABLE actual COMMAND_ERROR_IS_FATAL ANY)
if(NOT actual STREQUAL expected)
  message(NOTICE "Expected:\n${expected}\nPrinted:\n${actual}")
  message(FATAL_ERROR "The output differs from the comment in ${SOURCE}")
endif()

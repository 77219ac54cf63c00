# Installs the gdb printers, and compares what they make of the subject's variables.
cmake_minimum_required(VERSION 3.21)

file(REMOVE_RECURSE ${PREFIX})
execute_process(COMMAND ${CMAKE_COMMAND} --install ${BUILD} --prefix ${PREFIX} --component gdb
  OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)

set(commands -ex "source ${PREFIX}/${DATADIR}/quire/gdb/quire_printers.py" -ex "break stop_here" -ex run -ex up)
foreach(expression recycled nobody both position world "*moved_from" by_reference)
  list(APPEND commands -ex "print ${expression}")
endforeach()
execute_process(COMMAND ${GDB} -batch -nx -iex "set debuginfod enabled off" ${commands} ${SUBJECT}
  OUTPUT_VARIABLE output ERROR_VARIABLE output)

set(world "quire::World with 21 entities = {[subject::frozen, subject::position] = 20, [subject::position] = 1, \
pool subject::stunned = 1, resources = subject::position}")
set(expected "$1 = 1v1
$2 = null
$3 = {1v1, 2v0}
$4 = subject::position
$5 = ${world}
$6 = quire::World with 0 entities
$7 = ${world}
")
string(FIND "${output}" "${expected}" found)
if(found EQUAL -1)
  message(NOTICE "Expected:\n${expected}\nGot:\n${output}")
  message(FATAL_ERROR "gdb printed something else")
endif()

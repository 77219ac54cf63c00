# cmake -DARENA=<program> -DCASE=<one of the functions below> -P tests.cmake
cmake_minimum_required(VERSION 3.21)

# play(<exit status> <regular expression> <argument>...): `found` is what the expression's first group matched.
function(play status pattern)
  execute_process(COMMAND ${ARENA} --keys keys/${CASE} ${ARGN}
    RESULT_VARIABLE actual OUTPUT_VARIABLE output ERROR_VARIABLE output)
  if(NOT actual STREQUAL status OR NOT output MATCHES "${pattern}")
    message(FATAL_ERROR "Expected status ${status} and '${pattern}' from ${ARGN}, but got ${actual} and:\n${output}")
  endif()
  set(found "${CMAKE_MATCH_1}" PARENT_SCOPE)
endfunction()

set(some "[1-9][0-9]*")
set(agrees "agrees on [1-9][0-9]+ of the ${some} entities")

function(agrees_under_loss)
  play(0 "; [12]?[0-9]?[0-9][0-9][0-9] bytes a second for each client; ${some} of ${some} packets not.*${agrees}, and predicted its ship right [1-9][0-9]+ times.*\n2 of 2 clients agree\n"
    --bots 2 --ticks 160 --loss 0.2 --latency 10 --jitter 10)
endfunction()

function(late_join)
  play(0 "bot-2 joins at tick 20 .*bot-2 ${agrees}.*\n2 of 2 clients agree\n" --bots 2 --late 1 --ticks 40)
endfunction()

function(notices_a_false_replica)
  play(1 "bot-1 disagrees[^\n]*arena::hull, points.*\n1 of 2 clients agree\n" --bots 2 --ticks 10 --tamper)
endfunction()

function(coming_and_going)
  play(0 "\n +80 +[3-9] .*Most memory.*\n2 of 2 clients agree\n" --bots 2 --ticks 80 --soak)
endfunction()

function(save_and_resume)
  file(REMOVE resume.quire)
  play(0 "Saved resume.quire: ([^\n]+)" --bots 1 --ticks 40 --save resume.quire)
  play(0 "Loaded resume.quire: ${found}\n.*bot-1 is back.*\n1 of 1 clients agree\n" --bots 1 --ticks 20 --load resume.quire)
endfunction()

# visit(<regular expression> <server's keys> <argument>...): a bot calls on a server that resumes claimed.quire.
function(visit pattern keys)
  execute_process(COMMAND sh -c [[
      arena=$0 keys=$1 port=$2; shift 2
      : >visit.log
      "$arena" --serve --port $port --load claimed.quire --keys $keys >>visit.log & server=$!
      while kill -0 $server && ! grep -q Fingerprint visit.log; do sleep 0.05; done
      kill -0 $server && "$arena" --bot --join 127.0.0.1 --port $port --ticks 5 "$@"
      kill $server; wait; cat visit.log]] ${ARENA} ${keys} ${port} ${ARGN}
    OUTPUT_VARIABLE output ERROR_VARIABLE output)
  if(NOT output MATCHES "${pattern}")
    message(FATAL_ERROR "Expected '${pattern}' from ${ARGN}, but got:\n${output}")
  endif()
endfunction()

function(keeps_keys)
  set(own keys/${CASE})
  file(REMOVE_RECURSE claimed.quire ${own} keys/guest keys/impostor)
  play(0 "port ([0-9]+\nFingerprint: [0-9a-f]+)\n" --bots 1 --ticks 5 --save claimed.quire)
  string(REGEX MATCH "^[0-9]+" port "${found}")
  string(REGEX MATCH "[0-9a-f]+$" fingerprint "${found}")
  visit("the ship of bot-1 is kept for its pilot" ${own} --name bot-1 --keys keys/guest)
  visit("bot-1 is back" ${own} --name bot-1 --keys ${own} --fingerprint ${fingerprint})
  visit("known_servers:1 remembers ${fingerprint}" keys/impostor --name guest --keys keys/guest)
  visit(", not ${fingerprint}" keys/impostor --name guest --keys ${own} --fingerprint ${fingerprint})
endfunction()

function(mod_mends_ships)
  file(REMOVE mod.json)
  play(0 "Loaded the mod nanites" --bots 1 --ticks 5 --save mod.json)
  file(READ mod.json match)
  string(REGEX REPLACE "\"points\": 100.0" "\"points\": 50.0" match "${match}")
  string(REGEX REPLACE "(\"nanites::last_hull\": {\"value\": )100.0" "\\150.0" match "${match}")
  string(REGEX REPLACE "(\"nanites::calm\": {\"value\": )[0-9.]+" "\\19.0" match "${match}")
  file(WRITE mod.json "${match}")
  play(0 "bot-1 is back" --bots 1 --ticks 30 --load mod.json --save mod.json)
  file(READ mod.json match)
  if(NOT match MATCHES "\"points\": 52\\.[45][0-9]*, \"max\": 100.0")
    message(FATAL_ERROR "In half a second the hull should have gone from 50 to 52.5. See mod.json")
  endif()
endfunction()

function(draws_a_frame)
  set(ENV{SDL_VIDEODRIVER} dummy)
  # What the globals of an unloaded Vulkan driver point to looks leaked.
  set(ENV{ASAN_OPTIONS} detect_leaks=0)
  file(REMOVE frame.bmp)
  play(0 "Sparks move on" --frames 50 --autopilot --screenshot frame.bmp)
  # In the middle third, only the ship and its shots are a bright cyan. The bytes are blue, green and red.
  math(EXPR third "1280 * 240 * 3")
  file(READ frame.bmp pixels OFFSET ${third} LIMIT ${third} HEX)
  string(REGEX MATCHALL "ff[ef].[4-8]." cyan "${pixels}")
  list(LENGTH cyan count)
  if(count LESS 10)
    message(FATAL_ERROR "frame.bmp shows no ship: it has ${count} cyan pixels")
  endif()
endfunction()

function(bad_input)
  play(2 "unknown option '--fast'" --fast)
  play(2 "--loss takes a number from 0 to 0.5, not 'nan'" --bots 1 --loss nan)
  play(2 "--fingerprint needs --join" --fingerprint 12ab)
  play(1 "missing.quire" --serve --load missing.quire)
  play(1 "^arena: cannot save missing/match.quire" --serve --save missing/match.quire)
  set(ENV{SDL_VIDEODRIVER} dummy)
  file(WRITE earlier.quire "an earlier match")
  play(1 "earlier.quire: it exists. Give it to --load too" --serve --ticks 1 --save earlier.quire)
  file(READ earlier.quire kept)
  if(NOT kept STREQUAL "an earlier match")
    message(FATAL_ERROR "A match that did not load earlier.quire has replaced it")
  endif()
  file(REMOVE unplayed.quire)
  play(1 "a name is 1 to 12" --name "a b" --no-gpu --save unplayed.quire)
  if(EXISTS unplayed.quire)
    message(FATAL_ERROR "A match that no one joined was saved")
  endif()
  set(data ${CMAKE_CURRENT_LIST_DIR}/data)
  play(1 "ship.json holds no match" --serve --load ${data}/ship.json)
  file(COPY ${data}/ship.json DESTINATION bad_data)
  file(COPY ${data}/ship.json DESTINATION bad_data/raiders)
  play(1 "raiders/ship.json: its root needs the component arena::raider" --serve --data bad_data)
endfunction()

cmake_language(CALL ${CASE})

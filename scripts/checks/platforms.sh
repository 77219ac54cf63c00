# Building and running the tests with other compilers, for scripts/cross.

cross=$PWD/build/cross
every_module=(tbb scene codec save net net_enet rollback rollback_enet gpu guest lua inspect cluster tools demo arena
  box2d_example)
header_packages=(googletest: libxxhash-dev:xxhash.h nlohmann-json3-dev:nlohmann/json.hpp libglm-dev:glm/glm.hpp
  libtomlplusplus-dev:toml++/toml.h libcli11-dev:CLI/CLI.hpp)

# only MODULE...: prints the options that leave out all others.
only() {
  local module
  for module in "${every_module[@]}"; do
    [[ " $* " == *" $module "* ]] && echo "-DQUIRE_BUILD_${module^^}=ON" || echo "-DQUIRE_BUILD_${module^^}=OFF"
  done
}

# cross_configure SOURCE FOLDER [OPTION...], with the options in `toolchain`.
cross_configure() {
  local flags=${QUIRE_CROSS_FLAGS:--O1}
  cmake -G Ninja -S "$1" -B "$2" --log-level=WARNING --no-warn-unused-cli -DCMAKE_BUILD_TYPE=Cross \
    -DCMAKE_C_FLAGS_CROSS="$flags" -DCMAKE_CXX_FLAGS_CROSS="$flags" -DCMAKE_CXX_SCAN_FOR_MODULES=OFF "${toolchain[@]}" \
    "${@:3}" >/dev/null
}

# Unpacks Debian's sources of Lua and zstd, of which it has no builds for other systems.
fetch_sources() {
  local folder=$cross/sources
  [[ -d $folder/zstd ]] && return
  mkdir -p "$folder"/{lists/partial,lua}
  apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' | sort -u >"$folder/sources.list"
  local apt=(apt-get -qq -o Dir::Etc::SourceList="$folder/sources.list" -o Dir::Etc::SourceParts=-
    -o Dir::State::Lists="$folder/lists" -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache=)
  local release
  release=$(source /etc/os-release && echo "$VERSION_CODENAME")
  (cd "$folder" && "${apt[@]}" update && "${apt[@]}" source --download-only "lua5.4/$release" "libzstd/$release")
  tar -xf "$folder"/lua5.4_*.orig.tar.gz -C "$folder/lua" --strip-components 1
  mkdir "$folder/zstd"
  tar -xf "$folder"/libzstd_*.orig.tar.xz -C "$folder/zstd" --strip-components 1
}

# Fills a prefix with all that the tests need, so that the build never looks in this system's own /usr/include.
prepare_prefix() {
  local prefix=$1
  [[ -f $prefix/include/xxhash.h ]] && return
  fetch_sources
  QUIRE_CROSS_FLAGS=-O0 cross_configure tests/cross/libraries "$prefix-build" -DCMAKE_INSTALL_PREFIX="$prefix" \
    -DSOURCES="$cross/sources"
  cmake --build "$prefix-build" --parallel "$jobs" --target install >/dev/null
  cp -r /usr/include/{glm,nlohmann,toml++,CLI,xxhash.h} "$prefix/include"
}

# test_platform NAME MODULES TESTS, with the options in `toolchain`. run_NAME runs a program.
test_platform() {
  local name=$1 folder=$cross/$1 modules tests test status=0
  read -ra modules <<<"$2"
  read -ra tests <<<"$3"
  require "${header_packages[@]}"
  prepare_prefix "$folder-prefix"
  mapfile -t modules < <(only "${modules[@]}")
  cross_configure . "$folder" -DCMAKE_FIND_ROOT_PATH="$folder-prefix" -DCMAKE_PREFIX_PATH=/ -DQUIRE_WERROR=ON \
    -DCMAKE_FIND_ROOT_PATH_MODE_{LIBRARY,INCLUDE,PACKAGE}=ONLY -DQUIRE_BUILD_TESTS=ON "${modules[@]}"
  cmake --build "$folder" --parallel "$jobs" --target exchange "${tests[@]/%/_tests}" -- -k 0
  mkdir -p "$cross/saves"
  "run_$name" "$(program_of "$name" exchange)" write "$cross/saves/$name"
  for test in "${tests[@]}"; do
    echo "== $test on $name"
    "run_$name" "$(program_of "$name" "${test}_tests")" --gtest_brief=1 "${test_options[@]}" || status=1
  done
  return $status
}

program_of() { find "$cross/$1/tests" -type f -regex ".*/$2\(\.exe\|\.js\)?"; }

# Each of these platforms opens the saves of all that have ever been tested here.
exchange_saves() {
  local name
  for name; do
    [[ -f $cross/saves/$name.quire ]] || continue
    echo "== saves on $name"
    "run_$name" "$(program_of "$name" exchange)" read "$cross"/saves/* || return
  done
}

run_windows() {
  LC_ALL=C.UTF-8 WINEPREFIX=$cross/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winedbg.exe=' wine "$@"
}
check_windows() {
  require g++-mingw-w64-x86-64-posix:x86_64-w64-mingw32-g++-posix wine:wine wine64: clang-19:clang++-19 \
    lld-19:ld.lld-19 llvm-19:llvm-ar-19
  # MinGW's own archiver takes minutes.
  toolchain=(--toolchain "$PWD/cmake/toolchains/windows.cmake" -DCMAKE_AR=/usr/bin/llvm-ar-19
    -DCMAKE_RANLIB=/usr/bin/llvm-ranlib-19 -DCMAKE_CXX_LINKER_LAUNCHER="$PWD/scripts/checks/link_windows")
  WINEPREFIX=$cross/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=' test_platform windows \
    "scene codec save net rollback guest lua tools" "core schedule scene codec save net rollback guest c_api lua"
}

# That test starts its own program again, which qemu-user cannot.
run_aarch64() { GTEST_FILTER=-Index.IsAReadInSystemsOnAnyThread qemu-aarch64 -L /usr/aarch64-linux-gnu "$@"; }
check_aarch64() {
  require g++-aarch64-linux-gnu:aarch64-linux-gnu-g++ qemu-user:qemu-aarch64
  toolchain=(--toolchain "$PWD/cmake/toolchains/aarch64.cmake")
  test_platform aarch64 "codec save" "core schedule codec"
}

use_emscripten() {
  require_conda emscripten emscripten
  export PATH=$PATH:$conda/emscripten/bin
  toolchain=(--toolchain "$(find "$conda/emscripten" -name Emscripten.cmake)")
}
run_emscripten() { "$conda/emscripten/bin/node" "$@"; }
check_emscripten() {
  use_emscripten
  toolchain+=(-DCMAKE_{C,CXX}_FLAGS="-pthread -fwasm-exceptions" -DCMAKE_EXE_LINKER_FLAGS="-O0 -sPROXY_TO_PTHREAD \
    -sEXIT_RUNTIME -sNODERAWFS -sINITIAL_MEMORY=2000MB -sSTACK_SIZE=8MB -sDEFAULT_PTHREAD_STACK_SIZE=2MB")
  test_platform emscripten "scene codec save" "core schedule scene codec save"
}

check_browser() {
  local folder=$cross/browser options=(--headless --disable-gpu --disable-background-networking --no-first-run)
  require chromium:chromium
  use_emscripten
  cross_configure examples/browser "$folder"
  cmake --build "$folder" --parallel "$jobs"
  ((EUID != 0)) || options+=(--no-sandbox)
  chromium "${options[@]}" --user-data-dir="$folder/profile" --virtual-time-budget=10000 --dump-dom \
    "file://$folder/systems.html" 2>/dev/null | grep -x '3v0 lands in tick 3'
}

# test_compiler NAME C C++ [FLAG]
test_compiler() {
  local bin=$conda/$1/bin standard
  for standard in ${QUIRE_CROSS_STANDARD:-20 23}; do
    echo "== $1 as C++$standard"
    toolchain=(-DCMAKE_C_COMPILER="$bin/$2" -DCMAKE_CXX_COMPILER="$bin/$3" -DCMAKE_CXX_FLAGS="${4:-}"
      -DCMAKE_CXX_STANDARD="$standard" -DCMAKE_BUILD_RPATH="$conda/$1/lib")
    test_platform "$1" "scene codec save net rollback guest lua tools" "core schedule scene codec save net rollback guest c_api lua"
  done
}
run_gcc() { "$@"; }
check_gcc() {
  require_conda gcc gxx
  test_compiler gcc gcc g++
}
run_clang() { "$@"; }
check_clang() {
  require_conda clang clangxx libcxx-devel
  test_compiler clang clang clang++ -stdlib=libc++
}

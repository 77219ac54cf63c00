# Using Quire as other projects would, for scripts/cross.

# An install of every module, which prefers other libraries' own packages and has Tracy's zones.
install_with_packages() {
  require "${module_packages[@]}" pkgconf:pkg-config
  require_conda libraries cpp-httplib zstd tracy-profiler-client
  installed=$cross/installed
  toolchain=(-DCMAKE_FIND_PACKAGE_PREFER_CONFIG=ON -DCMAKE_PREFIX_PATH="$installed;$conda/libraries"
    -DCMAKE_INSTALL_RPATH_USE_LINK_PATH=ON)
  QUIRE_CROSS_FLAGS=-O0 cross_configure . "$cross/packages" -DQUIRE_TRACY=ON -DQUIRE_BUILD_TESTS=ON \
    -DQUIRE_BUILD_{INSPECT,NET_ENET,GPU,LUA}=ON -DCMAKE_INSTALL_PREFIX="$installed" -DQUIRE_BUILD_CLUSTER=OFF
  cmake --build "$cross/packages" --parallel "$jobs" --target src/all tools/all
  cmake --install "$cross/packages" >/dev/null
  export TRACY_ONLY_LOCALHOST=1 TRACY_NO_INVARIANT_CHECK=1
}

check_packages() {
  install_with_packages
  cmake --build "$cross/packages" --parallel "$jobs" --target inspect_tests
  "$(program_of packages inspect_tests)" --gtest_brief=1 "${test_options[@]}"
  nm -C "$installed/lib/libquire.a" | grep -c ' U tracy::' >/dev/null
}

check_lua() {
  local version modules
  require "${module_packages[@]}" libgtest-dev:gtest/gtest.h libgmock-dev:gmock/gmock.h
  mapfile -t modules < <(only scene codec save net rollback guest lua tools)
  for version in 5.4 5.5; do
    echo "== Lua $version"
    require_conda "lua$version" "lua=$version"
    toolchain=(-DQuireLua_INCLUDE_DIR="$conda/lua$version/include" -DQuireLua_LIBRARY="$conda/lua$version/lib/liblua.so")
    cross_configure . "$cross/lua" -DQUIRE_BUILD_TESTS=ON "${modules[@]}"
    cmake --build "$cross/lua" --parallel "$jobs" --target lua_tests
    "$(program_of lua lua_tests)" --gtest_brief=1 "${test_options[@]}"
  done
}

check_conan() {
  require_conda conan conan
  export CONAN_HOME=$cross/conan
  "$conda/conan/bin/conan" profile detect --exist-ok
  "$conda/conan/bin/conan" create . --no-remote -s compiler.cppstd=20 -s build_type=Debug \
    -c tools.cmake.cmaketoolchain:user_presets= --test-folder tests/package/conan -c tools.build:jobs="$jobs" \
    -c tools.cmake.cmake_layout:test_folder="$CONAN_HOME/test"
}

# print_includes HEADER...
print_includes() { printf '#include <%s>\n' "$@"; }

check_headers() {
  require "${module_packages[@]}" qtbase5-dev: libx11-dev:X11/Xlib.h libsdl2-dev:SDL2/SDL.h pkgconf:pkg-config \
    g++-mingw-w64-x86-64-posix:x86_64-w64-mingw32-g++-posix clang-19:clang++-19
  local headers others check=(-std=c++20 -fsyntax-only -Iinclude -x c++ -) compiler links=$cross/header-links
  mapfile -t headers < <(cd include && printf '%s\n' quire/*.h* | grep -v -e tbb)
  read -ra others < <(pkg-config --cflags Qt5Widgets)
  echo "After Qt, SDL and X11"
  print_includes QtWidgets SDL2/SDL.h X11/Xlib.h X11/Xutil.h "${headers[@]}" | g++ -fPIC "${others[@]}" "${check[@]}"

  echo "After Windows"
  mkdir -p "$links"
  ln -sf /usr/include/{glm,vulkan,vk_video} "$links"
  # libstdc++ asks for no min and max, so they come as other libraries would leave them.
  { print_includes bits/stdc++.h glm/glm.hpp glm/gtc/quaternion.hpp glm/gtc/matrix_transform.hpp && echo '#undef NOMINMAX' &&
    print_includes windows.h windowsx.h "${headers[@]}"; } | x86_64-w64-mingw32-g++-posix -isystem "$links" "${check[@]}"

  for compiler in g++ clang++-19; do
    echo "Under $compiler's strict warnings"
    print_includes "${headers[@]}" quire/tbb.hpp | cat - tests/cross/strict_user.hpp |
      $compiler -Wall -Wextra -Wconversion -Wsign-conversion -Wshadow -Werror "${check[@]}"
  done
}

# What no longer compiles or runs as it did needs a step in CHANGELOG.md.
check_upgrade() {
  local old=$cross/release
  require "${arena_packages[@]}"
  install_with_packages
  [[ -d $old ]] || { mkdir -p "$old" && git archive "$last_release" README.md docs examples cmake | tar -x -C "$old"; }
  # The two steps of the changelog that they need.
  sed -i 's/"quire": 1,/"quire": 2,/' "$old/examples/save.cpp"
  sed -i 's/save_file(game_, file)/save_file(game_, file, {.allow_loss = true})/' "$old/examples/arena/online/host.cpp"
  QUIRE_CROSS_FLAGS=-O0 cross_configure tests/cross/upgrade "$old/build" -DOLD="$old"
  cmake --build "$old/build" --parallel "$jobs" -- -k 0
  ctest --test-dir "$old/build" --output-on-failure --label-exclude docs
}
last_release=55f1306

# What the scripts need, and how they get it. Source this file; it moves to the root of the checkout.

# Each entry is a Debian package, then a command or a header that shows it is there.
build_packages=(g++:c++ cmake:cmake ninja-build:ninja)
module_packages=(libglm-dev:glm/glm.hpp libxxhash-dev:xxhash.h libzstd-dev:zstd.h nlohmann-json3-dev:nlohmann/json.hpp
  libcli11-dev:CLI/CLI.hpp libtbb-dev:oneapi/tbb.h libenet-dev:enet/enet.h libvulkan-dev:vulkan/vulkan.h
  glslang-dev:glslang/Public/ShaderLang.h libtomlplusplus-dev:toml++/toml.h liblua5.4-dev:lua5.4/lua.h
  libcpp-httplib-dev:httplib.h libssl-dev:openssl/ssl.h spirv-headers:spirv/unified1/spirv.h)
# Mesa's software driver, so that Vulkan runs without a GPU.
vulkan_packages=(mesa-vulkan-drivers:)
arena_packages=("${module_packages[@]}" libpng-dev:png.h libsdl2-dev:SDL2/SDL.h glslc:glslc)
demo_packages=(libpng-dev:png.h libxxhash-dev:xxhash.h libzstd-dev:zstd.h nlohmann-json3-dev:nlohmann/json.hpp
  libcpp-httplib-dev:httplib.h)
mpi_packages=(libopenmpi-dev: openmpi-bin:mpirun)
# Another MPI will do, but Open MPI's compiler wrapper is also there without its headers.
if printf '#include <mpi.h>\n' | mpicxx -E -x c++ - &>/dev/null; then mpi_packages=(openmpi-bin:mpirun); fi
cluster_packages=("${mpi_packages[@]}" libpng-dev:png.h libxxhash-dev:xxhash.h libzstd-dev:zstd.h
  nlohmann-json3-dev:nlohmann/json.hpp)
test_packages=("${arena_packages[@]}" "${mpi_packages[@]}" "${vulkan_packages[@]}" vulkan-validationlayers: git:git
  libgtest-dev:gtest/gtest.h libgmock-dev:gmock/gmock.h chromium:chromium chromium-driver:chromedriver python3:python3
  gdb:gdb pkgconf:pkg-config libbox2d-dev:box2d/box2d.h locales:)
sanitize_packages=(clang-19:clang++-19 libclang-rt-19-dev: llvm-19:llvm-symbolizer-19)
# A baseline, which nothing else uses.
bench_packages=(libnanoflann-dev:nanoflann.hpp)
lint_packages=("${test_packages[@]}" "${bench_packages[@]}" clang-19:clang++-19 clang-format-19:clang-format-19 clang-tidy-19:clang-tidy-19)

caller_dir=$PWD
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}

fail() {
  printf '%s\n' "$@" >&2
  exit 1
}

is_installed() {
  local package=${1%%:*} sign=${1#*:}
  case $sign in
    '') [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ;;
    *.h | *.hpp) printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$sign" | c++ -E -x c++ - &>/dev/null ;;
    *) command -v "$sign" >/dev/null ;;
  esac
}

# require ENTRY...: installs whichever of these, and of the build tools, are missing.
require() {
  local entry missing=() as_root=()
  for entry in "${build_packages[@]}" "$@"; do
    is_installed "$entry" || missing+=("${entry%%:*}")
  done
  ((${#missing[@]})) || return 0

  command -v apt-get >/dev/null || fail "Install these first (the names are Debian's): ${missing[*]}"
  if ((EUID != 0)); then
    command -v sudo >/dev/null || fail "Run this as root first: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  echo "Installing with apt-get: ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

conda=$PWD/build/conda

# require_conda NAME PACKAGE...: installs the packages from conda-forge into build/conda/NAME.
require_conda() {
  [[ -d $conda/$1/conda-meta ]] && return
  command -v micromamba >/dev/null || fail "Install micromamba, with which this script fetches from conda-forge: ${*:2}"
  echo "Installing from conda-forge into build/conda/$1: ${*:2}"
  micromamba create -y -q -p "$conda/$1" -c conda-forge "${@:2}"
}

# Puts EnTT 3.16, the benchmarks' baseline, on CMAKE_PREFIX_PATH. Debian's is older.
require_entt() {
  local own=$PWD/build/entt prefix prefixes
  IFS=: read -ra prefixes <<<"${CMAKE_PREFIX_PATH:-}:$own:/usr/local:/usr"
  for prefix in "${prefixes[@]}"; do
    if grep -qsx '#define ENTT_VERSION_MINOR 16' "$prefix/include/entt/config/version.h"; then
      export CMAKE_PREFIX_PATH=$prefix${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}
      return
    fi
  done

  command -v micromamba >/dev/null ||
    fail "The benchmarks need EnTT 3.16. Either name an install of it in CMAKE_PREFIX_PATH," \
      "or install micromamba, with which this script fetches it from conda-forge."
  echo "Installing EnTT 3.16 from conda-forge into build/entt"
  micromamba create -y -q -p "$own" -c conda-forge --no-deps entt=3.16
  export CMAKE_PREFIX_PATH=$own${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}
}

configure() {
  cmake --preset "$1" --log-level=WARNING >/dev/null
}

# build PRESET [TARGET]
build() {
  configure "$1"
  cmake --build "build/$1" --parallel "$jobs" --target "${2:-all}"
}

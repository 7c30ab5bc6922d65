#!/usr/bin/env bash
# Installs what is missing, builds barq, and runs the demo or the tests, on Debian 12 or Ubuntu 24.04.
set -euo pipefail
cd "$(dirname "$0")"

usage() {
  cat <<'TEXT'
Usage: ./dev.sh COMMAND

  run [OPTION...]       Build build/barq and train the demo; options go to `barq run`
  test                  Build everything, then run the C++ and Python tests
  build                 Only build build/barq
  examples              Build build/examples/gpt and build/examples/resnet
  windows               Cross-build build-windows/barq-VERSION.zip, and install Wine to test it
  packages [NAME...]    Only install the packages that the tests need, and these

BARQ_CMAKE_OPTIONS adds options to CMake, and BARQ_JOBS sets how many compilers run at once.
BARQ_VENV names the Python tests' environment (default: .venv).
BARQ_TEST_TORCH=1 adds the tests against PyTorch and Stable-Baselines3, a download of several GB.
TEXT
}

build_packages=(
  g++ cmake ninja-build catch2 tzdata ocl-icd-opencl-dev opencl-clhpp-headers
  libboost-dev libboost-program-options-dev libfmt-dev libhowardhinnant-date-dev libjs-dygraphs libonnx-dev
  libarchive-dev libprotobuf-dev libutf8proc-dev libxxhash-dev libyaml-cpp-dev nlohmann-json3-dev zlib1g-dev
)
test_packages=(libopenmpi-dev openmpi-bin python3-dev python3-venv)
example_packages=(libpcre2-dev libpng-dev libturbojpeg0-dev pkgconf)
windows_packages=(dpkg-dev g++-mingw-w64-x86-64-posix libz-mingw-w64-dev protobuf-compiler wine wine64)
venv=${BARQ_VENV:-.venv}

say() { echo "dev.sh: $*" >&2; }

install_packages() {
  if ! command -v apt-get >/dev/null; then
    say "there is no apt-get here, so nothing is installed; docs/install.md lists what the build needs"
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) =~ (^|$'\n')installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      say "packages are missing and there is no sudo. As root, run: apt-get install ${missing[*]}"
      exit 1
    fi
    as_root=(sudo)
  fi
  say "installing${as_root:+ with sudo}: ${missing[*]}"
  # One stale source in the user's lists must not stop the install.
  "${as_root[@]}" apt-get update -qq || say "apt-get update failed; trying with the lists as they are"
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends -o DPkg::Lock::Timeout=300 "${missing[@]}" >/dev/null
}

install_for_build() {
  local driver=(pocl-opencl-icd)
  if compgen -G '/etc/OpenCL/vendors/*.icd' >/dev/null; then driver=(); fi
  install_packages "${build_packages[@]}" "${driver[@]}" "$@"
}

# A compiler can take 1 GB.
compile_jobs() {
  awk -v cores="$(nproc)" '/^MemAvailable/ { gb = int($2 / 1048576); print (gb < 1 ? 1 : gb < cores ? gb : cores) }' \
    /proc/meminfo
}

build() {
  local options
  read -ra options <<<"${BARQ_CMAKE_OPTIONS:-}"
  [[ -f build/CMakeCache.txt ]] || options+=(-G Ninja)
  cmake -S . -B build --log-level=WARNING -DBARQ_BUILD_PYTHON=OFF "${options[@]}" "${@:2}"
  cmake --build build --parallel "${BARQ_JOBS:-$(compile_jobs)}" --target "$1"
  # A registered driver may have no device, as when a GPU is absent. Without barq to ask, PoCL is added anyway.
  build/barq devices &>/dev/null || install_packages pocl-opencl-icd
}

install_python_tools() {
  local lists=(tests/python/requirements.txt) wanted
  [[ -z ${BARQ_TEST_TORCH:-} ]] || lists+=(tests/python/requirements-torch.txt)
  wanted=$(cat "${lists[@]}")
  [[ $(cat "$venv/barq-requirements" 2>/dev/null) != "$wanted"* ]] || return 0
  say "installing the Python tools of ${lists[*]} in $venv"
  [[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --no-compile "${lists[@]/#/--requirement=}"
  echo "$wanted" >"$venv/barq-requirements"
}

run_tests() {
  install_python_tools &
  local download=$! status=0
  build all
  wait "$download"
  SECONDS=0
  ctest --test-dir build --parallel 2 --verbose | sed -E '/^[0-9]+: (Test (command|timeout)|Working Directory|=*$)/d' ||
    status=1
  PATH=$(realpath "$venv")/bin:$PATH python -m pytest --quiet --numprocesses 2 || status=1
  say "the tests took $SECONDS s"
  return "$status"
}

case ${1:-} in
  run)
    install_for_build
    build barq
    exec build/barq run scenarios/demo.yaml --out runs/demo --force "${@:2}"
    ;;
  test)
    install_for_build "${test_packages[@]}"
    run_tests
    ;;
  build)
    install_for_build
    build barq
    ;;
  windows)
    install_for_build "${windows_packages[@]}"
    BARQ_JOBS=${BARQ_JOBS:-$(compile_jobs)} scenarios/windows/build
    ;;
  examples)
    install_for_build "${example_packages[@]}"
    build barq_examples -DBARQ_BUILD_EXAMPLES=ON
    ;;
  packages) install_for_build "${test_packages[@]}" "${example_packages[@]}" "${@:2}" ;;
  help | --help | -h) usage ;;
  *)
    usage >&2
    exit 2
    ;;
esac

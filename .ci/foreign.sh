# What .ci/arm and .ci/windows share. They source this from the checkout's root, with the folder to
# keep, if any, as the first argument.
: "${ISOTOK_DATA:?set it to the folder of the test data}"
ISOTOK_DATA=$(realpath "$ISOTOK_DATA")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
work=${1:-$scratch}
mkdir -p "$work"
step() { printf '\n== %s (%d s)\n' "$1" "$SECONDS"; }

# set_up PLATFORM DEBIAN_PACKAGES...: the tools, and conda-forge's Python in $work/python.
set_up() {
  step "Set up"
  if ! dpkg -s "${@:2}" >/dev/null 2>&1; then
    local sudo=$([ "$(id -u)" = 0 ] || echo sudo)
    $sudo apt-get update -qq
    $sudo apt-get install -qq -y --no-install-recommends "${@:2}" >/dev/null
  fi
  [ -d "$work/python" ] ||
    micromamba create -y -q -p "$work/python" --platform "$1" -c conda-forge python=3.12
  # CMake wants a Python of the same version that runs here.
  [ -d "$work/tools" ] || micromamba create -y -q -p "$work/tools" -c conda-forge python=3.12 pip
  "$work/tools/bin/python" -m pip install -q cmake nanobind ninja uv
  PATH=$work/tools/bin:$PATH
}

# add_packages TARGET FOLDER ARGUMENTS...: isotok's dependencies and more, as wheels for uv's TARGET.
add_packages() {
  uv pip install -q --python "$work/tools" --python-version 3.12 --python-platform "$1" \
    --only-binary :all: --target "$2" -r pyproject.toml pytest hypothesis "${@:3}"
}

# build FOLDER CMAKE_ARGUMENTS...: puts the checkout's isotok into a folder of packages.
build() {
  step "Build"
  cmake -S . -B "$work/build" -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Release \
    -DISOTOK_WERROR=ON -Dnanobind_DIR="$(python -m nanobind --cmake_dir)" "${@:2}"
  ninja -C "$work/build" -j "$(nproc)" --quiet
  rm -rf "$1/isotok"
  mkdir "$1/isotok"
  tar -C src/isotok --exclude '*.so' --exclude __pycache__ -c . | tar -C "$1/isotok" -x
  cmake --install "$work/build" --prefix "$1" >/dev/null
}

# compare_results COMMAND...: that Python must write what this machine's does, byte for byte.
compare_results() {
  step "Results beside this machine's"
  local native=${PYTHON:-$work/native/bin/python}
  if [ -z "${PYTHON:-}" ]; then
    unset PYTHONPATH
    uv venv -q --allow-existing --python "$work/tools" "$work/native"
    uv pip install -q --python "$native" --reinstall-package isotok . -C "build-dir=$work/native/build"
  fi
  "$native" tools/results.py "$scratch/here" &
  local job=$! status=0
  "$@" tools/results.py "$scratch/there" || status=$?
  wait "$job"
  [ "$status" = 0 ]
  diff -r "$scratch/here/results" "$scratch/there/results"
  echo "$(find "$scratch/there/results" -type f | wc -l) files are the same."
}

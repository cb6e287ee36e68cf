# What .ci/sanitize and .ci/fuzz share. They set `python`, and source this from the checkout's root.
PATH=$(dirname "$python"):$PATH
scratch=$(mktemp -d)
trap 'wait; rm -rf "$scratch"' EXIT
work=${ISOTOK_SANITIZE_DIR:-$scratch}
export HF_HUB_OFFLINE=1 OPENBLAS_NUM_THREADS=1 TOKENIZERS_PARALLELISM=false

# build NAME COMPILER SANITIZERS [FLAGS]: puts a whole copy of the package into $work/NAME/package.
build() {
  local root=$work/$1
  cmake -S . -B "$root" -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Debug \
    -DCMAKE_CXX_COMPILER="$2" -DCMAKE_CXX_FLAGS_DEBUG="-g1 -D_GLIBCXX_ASSERTIONS ${4:-}" \
    -DISOTOK_SANITIZE="$3" -DPython_EXECUTABLE="$python" \
    -Dnanobind_DIR="$("$python" -m nanobind --cmake_dir)"
  ninja -C "$root" -j "$(nproc)" --quiet
  rm -rf "$root/package"
  mkdir "$root/package"
  cp -r src/isotok "$root/package"
  cp "$root"/_native*.so "$root/package/isotok"
}

# Older sanitizers cannot start on kernels that randomise addresses widely.
fixed_layout=()
if setarch -R true 2>/dev/null; then fixed_layout=(setarch -R); fi

asan_options=detect_leaks=0:handle_abort=1:malloc_context_size=3:quarantine_size_mb=64

# run_with NAME LIBRARIES ARGUMENTS...: Python with that build. It is not built with the sanitizers
# itself, so their libraries must come first. libstdc++ is there for them to find C++ exceptions.
run_with() {
  "${fixed_layout[@]}" env LD_PRELOAD="$2:$(c++ -print-file-name=libstdc++.so)" \
    PYTHONPATH="$work/$1/package" \
    ASAN_OPTIONS="$asan_options" \
    UBSAN_OPTIONS=print_stacktrace=1 TSAN_OPTIONS=halt_on_error=1 "$python" "${@:3}"
}

# An editable install can win over PYTHONPATH, and every check would then pass unsanitized.
check_import() {
  "$1" -c 'import sys, isotok._native as n; assert n.__file__.startswith(sys.argv[1]), n.__file__' \
    "$work/$1"
}

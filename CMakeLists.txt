cmake_minimum_required(VERSION 3.20)
project(isotok LANGUAGES CXX)

# The kernels are written in GCC's vector types, which Clang has too.
if(CMAKE_CXX_COMPILER_ID STREQUAL "MSVC")
  message(FATAL_ERROR
    "isotok cannot be built with Microsoft's compiler. Either add \"C++ Clang tools for Windows\" "
    "in the Visual Studio Installer, and run\n"
    "  pip install . -C cmake.args=-TClangCL\n"
    "or put MinGW-w64's g++ on PATH, and run\n"
    "  pip install . -C cmake.args=-GNinja -C cmake.define.CMAKE_CXX_COMPILER=g++\n")
endif()

option(ISOTOK_WERROR "Treat compiler warnings as errors" OFF)
option(ISOTOK_EMULATE_AVX512 "Run the AVX-512 kernels through SIMDe, to test them with AVX2" OFF)
set(ISOTOK_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
find_package(Threads REQUIRED)

add_library(isotok_options INTERFACE)
target_include_directories(isotok_options INTERFACE native)
# A fused multiply-add would round Unigram scores differently from the references.
if(MSVC)
  target_compile_options(isotok_options INTERFACE /W4 /clang:-ffp-contract=off)
else()
  target_compile_options(isotok_options INTERFACE -Wall -Wextra -ffp-contract=off)
endif()
if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  # Hot loops join conditions with | to save a branch.
  target_compile_options(isotok_options INTERFACE -Wno-bitwise-instead-of-logical)
endif()
if(WIN32)
  target_compile_definitions(isotok_options INTERFACE NOMINMAX WIN32_LEAN_AND_MEAN)
  target_link_libraries(isotok_options INTERFACE advapi32)
endif()
if(MINGW)
  # Python does not search PATH for the compiler's own libraries.
  target_link_options(isotok_options INTERFACE -static)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # GCC spills AVX registers with aligned moves, to a stack that it does not align on Windows.
    target_compile_options(isotok_options INTERFACE -Wa,-muse-unaligned-vector-move)
  endif()
endif()
if(ISOTOK_WERROR)
  target_compile_options(isotok_options INTERFACE -Werror)
endif()
if(ISOTOK_SANITIZE)
  target_compile_definitions(isotok_options INTERFACE ISOTOK_SANITIZE)
  target_compile_options(isotok_options INTERFACE
    -fsanitize=${ISOTOK_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_link_options(isotok_options INTERFACE -fsanitize=${ISOTOK_SANITIZE})
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS native/*.cpp)
list(FILTER sources EXCLUDE REGEX "/simd/avx[0-9]+\\.cpp$")
nanobind_add_module(_native NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(_native PRIVATE isotok_options Threads::Threads)

# The compiler is asked, since macOS and Windows on Arm run x86-64 Pythons too.
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ cstddef ISOTOK_X86)
if(ISOTOK_X86)
  set(avx2 -mavx2 -mbmi -mbmi2 -mpopcnt)
  if(ISOTOK_EMULATE_AVX512)
    set(avx512 -Wno-psabi -DSIMDE_ENABLE_NATIVE_ALIASES -include simde/x86/avx512.h)
  else()
    set(avx512 -mavx512f -mavx512vl -mavx512dq -mavx512bw -mavx512vbmi)
  endif()
  target_sources(_native PRIVATE native/simd/avx2.cpp native/simd/avx512.cpp)
  set_source_files_properties(native/simd/avx2.cpp PROPERTIES COMPILE_OPTIONS "${avx2}")
  set_source_files_properties(native/simd/avx512.cpp PROPERTIES COMPILE_OPTIONS "${avx2};${avx512}")
  set_source_files_properties(native/simd/choice.cpp PROPERTIES
    COMPILE_DEFINITIONS "ISOTOK_X86;ISOTOK_EMULATES_AVX512=$<BOOL:${ISOTOK_EMULATE_AVX512}>")
endif()

install(TARGETS _native LIBRARY DESTINATION isotok)

cmake_minimum_required(VERSION 3.20)
project(isotok LANGUAGES CXX)

option(ISOTOK_WERROR "Treat compiler warnings as errors" OFF)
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
target_compile_options(isotok_options INTERFACE -Wall -Wextra -ffp-contract=off)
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
list(FILTER sources EXCLUDE REGEX "/simd/avx2\\.cpp$")
nanobind_add_module(_native NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(_native PRIVATE isotok_options Threads::Threads)

if(CMAKE_OSX_ARCHITECTURES STREQUAL "x86_64"
   OR (NOT CMAKE_OSX_ARCHITECTURES AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64"))
  target_sources(_native PRIVATE native/simd/avx2.cpp)
  set_source_files_properties(native/simd/avx2.cpp PROPERTIES
    COMPILE_OPTIONS "-mavx2;-mbmi;-mbmi2;-mpopcnt")
  target_compile_definitions(_native PRIVATE ISOTOK_HAS_AVX2)
endif()

install(TARGETS _native LIBRARY DESTINATION isotok)

// Each processor's file includes this after its operations, inside its unnamed namespace. Kernels
// use no library template either, so no AVX2 code can end up behind a symbol that other files
// share.
#include "simd/kernels/merge.hpp"
#include "simd/kernels/probe.hpp"
#include "simd/kernels/scan.hpp"
#include "simd/kernels/vocabulary_cuts.hpp"
#include "simd/kernels/word_rules.hpp"

constexpr Kernels kernels_named(const char* name) {
  return {name,      widen,       read_ascii, narrow,      compact,    expand,    classify,
          cut_words, find_pieces, cut_narrow, cut_compact, probe<u16>, probe<u8>, merge};
}

// Adds the cuts that the vocabulary allows. `models/bpe_chars.hpp` says why they are exact.
#pragma once

#include "kernels/vectors.hpp"

namespace isotok {
namespace {

// Words that the pattern has already made short gain less from cuts than finding them costs.
ISOTOK_INLINE bool is_split_finely(const u16* chars, const u8* marks) {
  u64 all = 0;
  for (int i = 0; i < 32; i += 4) all |= load64(chars + i);
  return (all & 0xFF80FF80FF80FF80) == 0 && __builtin_popcount(cut_bits(marks)) > 1;
}

#ifdef ISOTOK_AVX2
ISOTOK_INLINE __m256i gather(const void* table, __m256i indexes) {
  return _mm256_i32gather_epi32(static_cast<const int*>(table), indexes, 4);
}

ISOTOK_INLINE __m256i load_chars(const u16* chars) {
  return _mm256_cvtepu16_epi32(_mm_loadu_si128(reinterpret_cast<const __m128i*>(chars)));
}
#endif

// Looks up the edges of the characters from two before `chars` to at least one past `size`, and
// for each character whether a token may span the place before it.
ISOTOK_INLINE void look_up_edges(const Junctions junctions, const u16* chars, size_t size,
                                 u32* __restrict edges, u32* __restrict spanned) {
#ifdef ISOTOK_AVX2
  for (size_t i = 0; i < size + 3; i += 8)
    store(edges + i, gather(junctions.edges, load_chars(chars + i - 2)));
  const __m256i multiplier = _mm256_set1_epi32(static_cast<int>(Junctions::kMultiplier));
  for (size_t i = 0; i < size; i += 8) {
    const __m256i pairs = load_chars(chars + i - 1) | _mm256_slli_epi32(load_chars(chars + i), 16);
    const __m256i bits =
        _mm256_srli_epi32(_mm256_mullo_epi32(pairs, multiplier), 32 - Junctions::kBits);
    const __m256i words = gather(junctions.spanned, _mm256_srli_epi32(bits, 5));
    store(spanned + i,
          _mm256_srlv_epi32(words, bits & _mm256_set1_epi32(31)) & _mm256_set1_epi32(1));
  }
#else
  for (size_t i = 0; i < size + 3; ++i)
    __builtin_memcpy(edges + i, junctions.edges + *(chars + i - 2), 4);
  for (size_t i = 0; i < size; ++i) spanned[i] = junctions.may_span(*(chars + i - 1), chars[i]);
#endif
}

constexpr size_t kLongestStretch = 256;

ISOTOK_INLINE void cut_stretch(const Junctions junctions, const u16* chars, size_t size,
                               u8* __restrict marks) {
  u32 edges[kLongestStretch + 8], spanned[kLongestStretch];
  look_up_edges(junctions, chars, size, edges, spanned);
  // `CharEdges::may_break` on whole words, which the compiler turns into vector code.
  const auto thieves_near = [&](size_t i) {
    return edges[i] >> 16 & ((edges[i - 1] & kLastByteBits) | (edges[i + 1] & kFirstByteBits));
  };
  for (size_t i = 0; i < size; ++i)
    marks[i] |= (spanned[i] | thieves_near(i + 1) | thieves_near(i + 2)) == 0;
}

// `chars` is readable from two before its start to 64 past its end.
void cut_junctions(const Junctions& junctions, const u16* chars, size_t size, u8* marks) {
  for (size_t start = 0, end = 0; start < size; start = end) {
    while (end < size && end - start < kLongestStretch &&
           !is_split_finely(chars + end, marks + end))
      end += 32;
    if (end == start)
      end += 32;
    else
      cut_stretch(junctions, chars + start, end - start, marks + start);
  }
}

}  // namespace
}  // namespace isotok

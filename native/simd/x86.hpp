// The operations of portable.cpp that AVX2 and AVX-512 do alike, 256 bits at a time.
#pragma once

#include <immintrin.h>

#include "simd/scalar.hpp"

namespace isotok {
namespace {

ISOTOK_INLINE __m256i load(const void* from) {
  return _mm256_loadu_si256(static_cast<const __m256i*>(from));
}
ISOTOK_INLINE __m128i load_half(const void* from) {
  return _mm_loadu_si128(static_cast<const __m128i*>(from));
}
ISOTOK_INLINE __m256i load_twice(const void* from) {
  return _mm256_broadcastsi128_si256(load_half(from));
}
ISOTOK_INLINE void store(void* to, __m256i value) {
  _mm256_storeu_si256(static_cast<__m256i*>(to), value);
}

ISOTOK_INLINE void copy32(void* to, const void* from) { store(to, load(from)); }

template <class CodeUnit>
ISOTOK_INLINE void hash_group(const ProbeInput<CodeUnit>& in, size_t first, Key<CodeUnit>* keys,
                              u32* offsets) {
  alignas(32) u32 mask_offsets[kGroup];
  const __m256i sizes = _mm256_sub_epi32(load(in.ends + first), load(in.starts + first));
  store(mask_offsets, _mm256_slli_epi32(_mm256_min_epu32(sizes, _mm256_set1_epi32(kKeyChars)),
                                        3 + sizeof(CodeUnit)));
  asm("" : "+m"(mask_offsets));  // Loads are cheaper than taking the vector apart.
  const auto text = [&](size_t i) { return in.chars + in.starts[first + i]; };
  const auto mask = [&](size_t i) {
    return reinterpret_cast<const char*>(&kKeyMasks<CodeUnit>) + mask_offsets[i];
  };
  // A vector has one narrow key, or the compact keys i and i + 4.
  const auto terms = [&](size_t i) {
    __m256i key,
        factors = _mm256_setr_epi16(20911, -27457, 30169, 13591, -18979, 24373, 15737, -31387,
                                    28687, 11213, -22853, 17299, 26107, -14549, 19813, 32191);
    __m256i pair_factors = _mm256_setr_epi32(0x2C1B3C6D, 0x297A2D39, 0x5BD1E995, 0x1B873593,
                                             0x27D4EB2F, 0x165667B1, 0x7FEB352D, 0x45D9F3B3);
    if constexpr (sizeof(CodeUnit) == 1) {
      const auto half = [&](size_t k) {
        const __m128i own = load_half(text(k)) & load_half(mask(k));
        _mm_store_si128(reinterpret_cast<__m128i*>(keys + k), own);
        return own;
      };
      key = _mm256_set_m128i(half(i + 4), half(i));
      factors = _mm256_permute4x64_epi64(factors, 0x44);
      pair_factors = _mm256_permute4x64_epi64(pair_factors, 0x44);
    } else {
      store(keys + i, key = load(text(i)) & load(mask(i)));
    }
    return _mm256_mullo_epi32(_mm256_madd_epi16(key, factors), pair_factors);
  };
  const auto two = [&](size_t i) {
    const __m256i a = terms(i), b = terms(i + 1);
    return _mm256_add_epi32(_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
  };
  const auto four = [&](size_t i) {
    const __m256i a = two(i), b = two(i + 2);
    return _mm256_add_epi32(_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b));
  };
  __m256i hashes = four(0);
  if constexpr (sizeof(CodeUnit) > 1) {
    const __m256i rest = four(4);
    hashes = _mm256_add_epi32(_mm256_permute2x128_si256(hashes, rest, 0x21),
                              _mm256_blend_epi32(hashes, rest, 0xF0));
  }
  hashes =
      _mm256_mullo_epi32(hashes ^ _mm256_srli_epi32(hashes, 15), _mm256_set1_epi32(0x2C1B3C6D));
  store(offsets, _mm256_slli_epi32(
                     _mm256_srl_epi32(hashes, _mm_cvtsi32_si128(static_cast<int>(in.shift))), 6));
  asm("" : : "r"(offsets) : "memory");
}

ISOTOK_INLINE bool holds(const Slot<u16>& slot, const Key<u16>& key) {
  const __m256i difference = load(slot.key) ^ load(&key);
  return _mm256_testz_si256(difference, difference);
}
ISOTOK_INLINE bool holds(const Slot<u8>& slot, const Key<u8>& key) {
  const __m128i difference = load_half(slot.key) ^ load_half(&key);
  return _mm_testz_si128(difference, difference);
}

ISOTOK_INLINE void narrow16(const Char* chars, u16* out) {
  const __m256i wide = _mm256_set1_epi32(kWide);
  const __m256i packed = _mm256_packus_epi32(_mm256_min_epu32(load(chars), wide),
                                             _mm256_min_epu32(load(chars + 8), wide));
  const __m256i code_units = _mm256_permute4x64_epi64(packed, 0xD8);
  store(out, code_units | _mm256_cmpeq_epi16(code_units, _mm256_setzero_si256()));
}

ISOTOK_INLINE bool any_within(const Char* chars, Char lowest, Char highest) {
  const __m256i start = _mm256_set1_epi32(static_cast<int>(lowest));
  const __m256i width = _mm256_set1_epi32(static_cast<int>(highest - lowest));
  const auto distance = [&](size_t k) { return _mm256_sub_epi32(load(chars + k), start); };
  const __m256i nearest = _mm256_min_epu32(_mm256_min_epu32(distance(0), distance(8)),
                                           _mm256_min_epu32(distance(16), distance(24)));
  return _mm256_movemask_epi8(_mm256_cmpeq_epi32(_mm256_min_epu32(nearest, width), nearest));
}

ISOTOK_INLINE bool all_below(const Char* chars, Char limit) {
  const __m256i all = load(chars) | load(chars + 8) | load(chars + 16) | load(chars + 24);
  return _mm256_testz_si256(all, _mm256_set1_epi32(-static_cast<int>(limit)));
}

ISOTOK_INLINE __m256i look_up_128(const u8* table, __m256i index) {
  __m256i values = _mm256_setzero_si256();
  for (int row = 0; row < 128; row += 16) {
    // An index outside this row gets its top bit set, for which the shuffle gives 0.
    values |= _mm256_shuffle_epi8(load_twice(table + row),
                                  _mm256_adds_epu8(index, _mm256_set1_epi8(0x70)));
    index = _mm256_sub_epi8(index, _mm256_set1_epi8(16));
  }
  return values;
}

ISOTOK_INLINE bool classify_ascii(const u8* table, const Char* chars, u8* out) {
  const __m256i last = _mm256_set1_epi32(0x7F);
  const auto part = [&](int i) { return _mm256_min_epu32(load(chars + 8 * i), last); };
  const __m256i bytes = _mm256_packus_epi16(_mm256_packus_epi32(part(0), part(1)),
                                            _mm256_packus_epi32(part(2), part(3)));
  const __m256i values = look_up_128(
      table, _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
  store(out, values);
  return !_mm256_testz_si256(values, values);
}

}  // namespace
}  // namespace isotok

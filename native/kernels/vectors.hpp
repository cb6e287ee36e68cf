#pragma once

#include "kernels/layouts.hpp"

// The portable kernels avoid intrinsics even if the compiler's flags would allow them.
#ifdef ISOTOK_AVX2
#include <immintrin.h>
#endif

namespace isotok {
namespace {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);

ISOTOK_INLINE u64 load64(const void* from) {
  u64 word;
  __builtin_memcpy(&word, from, 8);
  return word;
}

ISOTOK_INLINE u32 lowest_bit(u64 bits) { return static_cast<u32>(__builtin_ctzll(bits)); }
ISOTOK_INLINE u32 highest_bit(u64 bits) { return 63 ^ static_cast<u32>(__builtin_clzll(bits)); }

#ifdef ISOTOK_AVX2
ISOTOK_INLINE __m256i load(const void* from) {
  return _mm256_loadu_si256(static_cast<const __m256i*>(from));
}
ISOTOK_INLINE void store(void* to, __m256i value) {
  _mm256_storeu_si256(static_cast<__m256i*>(to), value);
}
#endif

ISOTOK_INLINE void copy32(void* to, const void* from) {
#ifdef ISOTOK_AVX2
  store(to, load(from));
#else
  __builtin_memcpy(to, from, 32);
#endif
}

// Keeps a table lookup scalar: loads and stores beat the vector that a compiler would assemble.
template <class T>
ISOTOK_INLINE T in_register(T value) {
  asm("" : "+r"(value));
  return value;
}

// Calls `body(i)` for each i below `size`, a multiple of 8.
template <class Body>
ISOTOK_INLINE void by_eights(size_t size, Body body) {
  for (size_t first = 0; first < size; first += 8) {
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; ++i) body(first + i);
  }
}

// Bit number `Bit` of each of 32 marks.
template <int Bit>
ISOTOK_INLINE u32 mark_bits(const u8* marks) {
#ifdef ISOTOK_AVX2
  return static_cast<u32>(_mm256_movemask_epi8(_mm256_slli_epi16(load(marks), 7 - Bit)));
#else
  u64 bits = 0;
  for (int i = 0; i < 32; i += 8)
    bits |= (load64(marks + i) >> Bit & 0x0101010101010101) * 0x0102040810204080 >> 56 << i;
  return static_cast<u32>(bits);
#endif
}

}  // namespace
}  // namespace isotok

// The operations of portable.cpp in AVX-512 with VBMI. The processors that lack VBMI are those that
// slow down for 512-bit work, and they keep to AVX2.
#include "simd/x86.hpp"

namespace isotok {
namespace {

template <int Bit>
ISOTOK_INLINE u64 flag_bits(const u8* flags) {
  return _mm512_test_epi8_mask(_mm512_loadu_si512(flags), _mm512_set1_epi8(char(1 << Bit)));
}

constexpr size_t kLanes = 16;
using Lanes = u32 __attribute__((vector_size(4 * kLanes)));

ISOTOK_INLINE bool any_lane(Lanes mask) {
  return _mm512_test_epi32_mask(__m512i(mask), __m512i(mask));
}

ISOTOK_INLINE void look_up_symbols(const u8* table, const u8* symbols, u8* out) {
  // Only the low six bits of an index count, so the table stands twice.
  const __m512i both = _mm512_maskz_broadcast_i64x4(0xFF, load(table));
  const __m512i classes = _mm512_srli_epi16(_mm512_loadu_si512(symbols), 1);
  _mm512_storeu_si512(out, _mm512_maskz_permutexvar_epi8(~u64{0}, classes, both));
}

ISOTOK_INLINE void look_up_ascii(const u8* table, const u8* bytes, u8* out) {
  _mm512_storeu_si512(out,
                      _mm512_permutex2var_epi8(_mm512_loadu_si512(table), _mm512_loadu_si512(bytes),
                                               _mm512_loadu_si512(table + 64)));
}

ISOTOK_INLINE void add_cuts(const u8* flags, u64 cuts, u8* out) {
  const __m512i added = _mm512_maskz_mov_epi8(cuts, _mm512_set1_epi8(kCut));
  _mm512_storeu_si512(out, _mm512_or_si512(_mm512_loadu_si512(flags), added));
}

ISOTOK_INLINE u32* write_positions(u64 bits, u32 first, u32* out) {
  Lanes positions = Lanes{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} + first;
#pragma GCC unroll 4
  for (int part = 0; part < 4; ++part, bits >>= 16, positions += 16) {
    const u16 some = static_cast<u16>(bits);
    _mm512_storeu_si512(out, _mm512_maskz_compress_epi32(some, __m512i(positions)));
    out += __builtin_popcount(some);
  }
  return out;
}

#include "simd/kernels/all.hpp"

}  // namespace

const Kernels kAvx512Kernels = kernels_named("avx512");

}  // namespace isotok

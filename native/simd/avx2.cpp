// The operations of portable.cpp in AVX2.
#include "simd/x86.hpp"

namespace isotok {
namespace {

template <int Bit>
ISOTOK_INLINE u64 flag_bits(const u8* flags) {
  const auto half = [](const u8* from) -> u64 {
    return static_cast<u32>(_mm256_movemask_epi8(_mm256_slli_epi16(load(from), 7 - Bit)));
  };
  return half(flags) | half(flags + 32) << 32;
}

constexpr size_t kLanes = 8;
using Lanes = u32 __attribute__((vector_size(4 * kLanes)));

ISOTOK_INLINE bool any_lane(Lanes mask) { return _mm256_movemask_epi8(__m256i(mask)); }

ISOTOK_INLINE void look_up_symbols(const u8* table, const u8* symbols, u8* out) {
  for (size_t i = 0; i < 64; i += 32) {
    const __m256i both = load(symbols + i);
    const __m256i classes = _mm256_srli_epi16(both, 1) & _mm256_set1_epi8(15);
    store(out + i, _mm256_blendv_epi8(_mm256_shuffle_epi8(load_twice(table), classes),
                                      _mm256_shuffle_epi8(load_twice(table + 16), classes),
                                      _mm256_slli_epi16(both, 2)));
  }
}

ISOTOK_INLINE void look_up_ascii(const u8* table, const u8* bytes, u8* out) {
  const __m256i low = look_up_128(table, load(bytes)), high = look_up_128(table, load(bytes + 32));
  store(out, low);
  store(out + 32, high);
}

ISOTOK_INLINE void add_cuts(const u8* flags, u64 cuts, u8* out) {
  const long long ones = 0x0101010101010101;
  const __m256i all = _mm256_set1_epi64x(static_cast<long long>(cuts));
  for (long long i = 0; i < 2; ++i) {
    const __m256i bytes =
        _mm256_shuffle_epi8(all, _mm256_setr_epi64x(4 * i * ones, (4 * i + 1) * ones,
                                                    (4 * i + 2) * ones, (4 * i + 3) * ones));
    const __m256i own_bits = bytes & _mm256_set1_epi64x(static_cast<long long>(0x8040201008040201));
    store(out + 32 * i, load(flags + 32 * i) | _mm256_min_epu8(own_bits, _mm256_set1_epi8(kCut)));
  }
}

ISOTOK_INLINE u32* write_positions(u64 bits, u32 first, u32* out) {
  return write_positions_by_table(bits, first, out, [](const u8* bytes, u32 base, u32* to) {
    const __m256i values =
        _mm256_cvtepu8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(bytes)));
    store(to, _mm256_add_epi32(values, _mm256_set1_epi32(static_cast<int>(base))));
  });
}

#include "simd/kernels/all.hpp"

}  // namespace

const Kernels kAvx2Kernels = kernels_named("avx2");

}  // namespace isotok

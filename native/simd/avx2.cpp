// The operations of portable.cpp in AVX2.
#include <immintrin.h>

#include "simd/scalar.hpp"

namespace isotok {
namespace {

ISOTOK_INLINE __m256i load(const void* from) {
  return _mm256_loadu_si256(static_cast<const __m256i*>(from));
}
ISOTOK_INLINE __m256i load_twice(const void* from) {
  return _mm256_broadcastsi128_si256(_mm_loadu_si128(static_cast<const __m128i*>(from)));
}
ISOTOK_INLINE void store(void* to, __m256i value) {
  _mm256_storeu_si256(static_cast<__m256i*>(to), value);
}

ISOTOK_INLINE void copy32(void* to, const void* from) { store(to, load(from)); }

template <int Bit>
ISOTOK_INLINE u32 flag_bits(const u8* flags) {
  return static_cast<u32>(_mm256_movemask_epi8(_mm256_slli_epi16(load(flags), 7 - Bit)));
}

template <u32 Count>
ISOTOK_INLINE u32 least(const u32* values) {
  __m256i wide = load(values);
  for (u32 i = 8; i < Count; i += 8) wide = _mm256_min_epu32(wide, load(values + i));
  __m128i half = _mm_min_epu32(_mm256_castsi256_si128(wide), _mm256_extracti128_si256(wide, 1));
  half = _mm_min_epu32(half, _mm_shuffle_epi32(half, 0x4E));
  return static_cast<u32>(_mm_cvtsi128_si32(_mm_min_epu32(half, _mm_shuffle_epi32(half, 0xB1))));
}

ISOTOK_INLINE void hash_group(const ProbeInput& in, size_t first, Key* keys, u32* offsets) {
  const __m256i char_factors =
      _mm256_setr_epi16(20911, -27457, 30169, 13591, -18979, 24373, 15737, -31387, 28687, 11213,
                        -22853, 17299, 26107, -14549, 19813, 32191);
  const __m256i pair_factors = _mm256_setr_epi32(0x2C1B3C6D, 0x297A2D39, 0x5BD1E995, 0x1B873593,
                                                 0x27D4EB2F, 0x165667B1, 0x7FEB352D, 0x45D9F3B3);
  alignas(32) u32 mask_offsets[kGroup];
  const __m256i sizes = _mm256_sub_epi32(load(in.ends + first), load(in.starts + first));
  store(mask_offsets, _mm256_slli_epi32(_mm256_min_epu32(sizes, _mm256_set1_epi32(kKeyChars)), 5));
  asm("" : "+m"(mask_offsets));  // Loads are cheaper than taking the vector apart.
  const auto terms = [&](size_t i) {
    const __m256i key = load(in.chars + in.starts[first + i]) &
                        load(reinterpret_cast<const char*>(&kKeyMasks) + mask_offsets[i]);
    store(keys + i, key);
    return _mm256_mullo_epi32(_mm256_madd_epi16(key, char_factors), pair_factors);
  };
  const auto two = [&](size_t i) {
    const __m256i a = terms(i), b = terms(i + 1);
    return _mm256_add_epi32(_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
  };
  const auto four = [&](size_t i) {
    const __m256i a = two(i), b = two(i + 2);
    return _mm256_add_epi32(_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b));
  };
  const __m256i a = four(0), b = four(4);
  __m256i hashes =
      _mm256_add_epi32(_mm256_permute2x128_si256(a, b, 0x21), _mm256_blend_epi32(a, b, 0xF0));
  hashes =
      _mm256_mullo_epi32(hashes ^ _mm256_srli_epi32(hashes, 15), _mm256_set1_epi32(0x2C1B3C6D));
  store(offsets, _mm256_slli_epi32(
                     _mm256_srl_epi32(hashes, _mm_cvtsi32_si128(static_cast<int>(in.shift))), 6));
  asm("" : : "r"(offsets) : "memory");
}

ISOTOK_INLINE bool holds(const Slot& slot, const Key& key) {
  const __m256i difference = load(slot.key) ^ load(&key);
  return _mm256_testz_si256(difference, difference);
}

ISOTOK_INLINE void look_up_symbols(const u8* table, const u8* symbols, u8* out) {
  const __m256i both = load(symbols), classes = _mm256_srli_epi16(both, 1) & _mm256_set1_epi8(15);
  store(out, _mm256_blendv_epi8(_mm256_shuffle_epi8(load_twice(table), classes),
                                _mm256_shuffle_epi8(load_twice(table + 16), classes),
                                _mm256_slli_epi16(both, 2)));
}

ISOTOK_INLINE void add_cuts(const u8* flags, u32 cuts, u8* out) {
  const u64 ones = 0x0101010101010101;
  const __m256i bytes = _mm256_shuffle_epi8(_mm256_set1_epi32(static_cast<int>(cuts)),
                                            _mm256_setr_epi64x(0, ones, 2 * ones, 3 * ones));
  const __m256i own_bits = bytes & _mm256_set1_epi64x(static_cast<long long>(0x8040201008040201));
  store(out, load(flags) | _mm256_min_epu8(own_bits, _mm256_set1_epi8(kCut)));
}

ISOTOK_INLINE void narrow16(const Char* chars, u16* out) {
  const __m256i wide = _mm256_set1_epi32(kWide);
  const __m256i packed = _mm256_packus_epi32(_mm256_min_epu32(load(chars), wide),
                                             _mm256_min_epu32(load(chars + 8), wide));
  const __m256i units = _mm256_permute4x64_epi64(packed, 0xD8);
  store(out, units | _mm256_cmpeq_epi16(units, _mm256_setzero_si256()));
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

ISOTOK_INLINE bool classify_ascii(const u8* table, const Char* chars, u8* out) {
  const __m256i last = _mm256_set1_epi32(0x7F);
  const auto part = [&](int i) { return _mm256_min_epu32(load(chars + 8 * i), last); };
  const __m256i bytes = _mm256_packus_epi16(_mm256_packus_epi32(part(0), part(1)),
                                            _mm256_packus_epi32(part(2), part(3)));
  __m256i index = _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
  __m256i values = _mm256_setzero_si256();
  for (int row = 0; row < 128; row += 16) {
    // An index outside this row gets its top bit set, for which the shuffle gives 0.
    values |= _mm256_shuffle_epi8(load_twice(table + row),
                                  _mm256_adds_epu8(index, _mm256_set1_epi8(0x70)));
    index = _mm256_sub_epi8(index, _mm256_set1_epi8(16));
  }
  store(out, values);
  return !_mm256_testz_si256(values, values);
}

ISOTOK_INLINE void add_to_eight(const u8* bytes, u32 base, u32* out) {
  const __m256i values =
      _mm256_cvtepu8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(bytes)));
  store(out, _mm256_add_epi32(values, _mm256_set1_epi32(static_cast<int>(base))));
}

#include "simd/kernels/all.hpp"

}  // namespace

const Kernels kAvx2Kernels = kKernels;

}  // namespace isotok

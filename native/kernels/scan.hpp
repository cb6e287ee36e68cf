// Kernels that visit every character once.
#pragma once

#include "kernels/vectors.hpp"

namespace isotok {
namespace {

template <class Unit>
bool widen_units(const Unit* __restrict source, size_t size, Char* __restrict out) {
  Unit surrogates = 0;
  for (size_t i = 0; i < size; ++i) {
    out[i] = source[i];
    if constexpr (sizeof(Unit) > 1) surrogates |= (source[i] & Unit(~0x7FF)) == 0xD800 ? 0xFFFF : 0;
  }
  return surrogates == 0;
}

bool widen(const void* source, u32 width, size_t size, Char* out) {
  if (width == 1) return widen_units(static_cast<const u8*>(source), size, out);
  if (width == 2) return widen_units(static_cast<const u16*>(source), size, out);
  return widen_units(static_cast<const u32*>(source), size, out);
}

void narrow(const Char* __restrict chars, size_t size, u16* __restrict out) {
  for (size_t i = 0; i < size; ++i) out[i] = chars[i] < kWide ? static_cast<u16>(chars[i]) : kWide;
}

#ifdef ISOTOK_AVX2
// Looks 32 characters up in the table's first 128 entries; others count as U+007F.
ISOTOK_INLINE __m256i classify_ascii(const u8* table, const Char* chars) {
  const __m256i last = _mm256_set1_epi32(0x7F);
  const auto part = [&](int i) { return _mm256_min_epu32(load(chars + 8 * i), last); };
  const __m256i bytes = _mm256_packus_epi16(_mm256_packus_epi32(part(0), part(1)),
                                            _mm256_packus_epi32(part(2), part(3)));
  __m256i index = _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
  __m256i values = _mm256_setzero_si256();
  for (int row = 0; row < 128; row += 16) {
    const __m256i entries =
        _mm256_broadcastsi128_si256(_mm_loadu_si128(reinterpret_cast<const __m128i*>(table + row)));
    // An index outside this row gets its top bit set, for which the shuffle gives 0.
    values |= _mm256_shuffle_epi8(entries, _mm256_adds_epu8(index, _mm256_set1_epi8(0x70)));
    index = _mm256_sub_epi8(index, _mm256_set1_epi8(16));
  }
  return values;
}
#endif

void classify(CharLookup<u8> table, [[maybe_unused]] bool only_ascii, const Char* __restrict chars,
              size_t size, u8* __restrict out) {
  size_t i = 0;
#ifdef ISOTOK_AVX2
  for (; i + 32 <= size; i += 32) {
    const Char* block = chars + i;
    const __m256i all = load(block) | load(block + 8) | load(block + 16) | load(block + 24);
    if (only_ascii || _mm256_testz_si256(all, _mm256_set1_epi32(~0x7F))) {
      store(out + i, classify_ascii(table.plane, block));
    } else if (_mm256_testz_si256(all, _mm256_set1_epi32(~0xFFFF))) {
#pragma GCC unroll 32
      for (size_t k = 0; k < 32; ++k) {
        u8 value = table.plane[block[k]];
        asm("" : "+r"(value));  // Plain stores beat the vector that a compiler would assemble.
        out[i + k] = value;
      }
    } else {
      for (size_t k = 0; k < 32; ++k) out[i + k] = table[block[k]];
    }
  }
#endif
  for (; i < size; ++i) out[i] = table[chars[i]];
}

// For each pattern of eight bits, the positions of those that are set.
struct BitPositions {
  constexpr BitPositions() {
    for (int bits = 0; bits < 256; ++bits)
      for (u8 position = 0; position < 8; ++position)
        if (bits >> position & 1) positions[bits][counts[bits]++] = position;
  }
  u8 positions[256][8] = {};
  u8 counts[256] = {};
};

size_t find_cuts(const u8* marks, size_t size, u32* out) {
  static constexpr BitPositions kTable;
  size_t count = 0;
  for (u32 block = 0; block < size; block += 32) {
    u32 bits = cut_bits(marks + block);
    if (size - block < 32) bits &= (1u << (size - block)) - 1;
    for (u32 base = block; base != block + 32; base += 8, bits >>= 8) {
      const u8* positions = kTable.positions[bits & 255];
#ifdef ISOTOK_AVX2
      const __m128i bytes = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(positions));
      store(out + count, _mm256_add_epi32(_mm256_cvtepu8_epi32(bytes),
                                          _mm256_set1_epi32(static_cast<int>(base))));
#else
      for (size_t k = 0; k < 8; ++k) out[count + k] = base + positions[k];
#endif
      count += kTable.counts[bits & 255];
    }
  }
  return count;
}

}  // namespace
}  // namespace isotok

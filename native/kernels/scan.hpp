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
#ifdef ISOTOK_AVX2
  const __m256i wide = _mm256_set1_epi32(kWide);
  for (size_t i = 0; i < size; i += 16) {
    const __m256i packed = _mm256_packus_epi32(_mm256_min_epu32(load(chars + i), wide),
                                               _mm256_min_epu32(load(chars + i + 8), wide));
    const __m256i units = _mm256_permute4x64_epi64(packed, 0xD8);
    store(out + i, units | _mm256_cmpeq_epi16(units, _mm256_setzero_si256()));
  }
#else
  for (size_t i = 0; i < size; ++i) {
    const u32 less_one = chars[i] - 1;
    out[i] = static_cast<u16>((less_one < kWide - 1 ? less_one : kWide - 1) + 1);
  }
#endif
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

// Writes zeros from `i` on while whole blocks lie outside the table's range. Returns where it
// stops.
ISOTOK_INLINE size_t skip_unlisted(const CharLookup<u8>& table, const Char* chars, size_t i,
                                   size_t size, u8* out) {
  const __m256i lowest = _mm256_set1_epi32(static_cast<int>(table.lowest));
  const __m256i width = _mm256_set1_epi32(static_cast<int>(table.highest - table.lowest));
  for (; i + 32 <= size; i += 32) {
    const auto distance = [&](size_t k) { return _mm256_sub_epi32(load(chars + i + k), lowest); };
    const __m256i nearest = _mm256_min_epu32(_mm256_min_epu32(distance(0), distance(8)),
                                             _mm256_min_epu32(distance(16), distance(24)));
    if (_mm256_movemask_epi8(_mm256_cmpeq_epi32(_mm256_min_epu32(nearest, width), nearest))) break;
    store(out + i, _mm256_setzero_si256());
  }
  return i;
}
#endif

bool classify(const CharLookup<u8>& shared, const Char* __restrict chars, size_t size,
              u8* __restrict out) {
  const CharLookup<u8> table = shared;
  size_t i = 0;
  u8 any = 0;
#ifdef ISOTOK_AVX2
  const bool is_selective = table.lowest > ' ' || table.highest < 0x7F;
  __m256i all_values = _mm256_setzero_si256();
  while (i + 32 <= size) {
    if (is_selective && (i = skip_unlisted(table, chars, i, size, out)) + 32 > size) break;
    const Char* block = chars + i;
    const __m256i all = load(block) | load(block + 8) | load(block + 16) | load(block + 24);
    if (table.highest < 0x7F || _mm256_testz_si256(all, _mm256_set1_epi32(~0x7F))) {
      const __m256i values = classify_ascii(table.plane, block);
      store(out + i, values);
      all_values |= values;
    } else if (_mm256_testz_si256(all, _mm256_set1_epi32(~0xFFFF))) {
#pragma GCC unroll 32
      for (size_t k = 0; k < 32; ++k) any |= out[i + k] = in_register(table.plane[block[k]]);
    } else {
      for (size_t k = 0; k < 32; ++k) any |= out[i + k] = table[block[k]];
    }
    i += 32;
  }
  any |= !_mm256_testz_si256(all_values, all_values);
#endif
  for (; i < size; ++i) any |= out[i] = table[chars[i]];
  return any;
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

// Appends `first` plus the position of each set bit, and writes up to eight values more.
ISOTOK_INLINE u32* write_positions(u32 bits, u32 first, u32* out) {
  static constexpr BitPositions kTable;
#pragma GCC unroll 4
  for (u32 base = 0; base < 32; base += 8) {
    const u8* positions = kTable.positions[bits >> base & 255];
#ifdef ISOTOK_AVX2
    const __m128i bytes = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(positions));
    const __m256i offset = _mm256_add_epi32(_mm256_set1_epi32(static_cast<int>(first)),
                                            _mm256_set1_epi32(static_cast<int>(base)));
    store(out, _mm256_add_epi32(_mm256_cvtepu8_epi32(bytes), offset));
#else
    for (size_t k = 0; k < 8; ++k) out[k] = first + base + positions[k];
#endif
    out += kTable.counts[bits >> base & 255];
  }
  return out;
}

size_t find_pieces(const u8* marks, size_t size, u32* starts, u32*& ends) {
  static_assert(kCut == 1 << 0 && kDrop == 1 << 1 && kKeep == 1 << 4);
  const auto inside = [&](u32 block) {
    return size - block < 32 ? (1u << (size - block)) - 1 : kNone;
  };
  const auto dropped = [&](u32 block) {
    return mark_bits<1>(marks + block) & ~mark_bits<4>(marks + block) & inside(block);
  };
  u32* start = starts;
  u32 any_dropped = 0;
  for (u32 block = 0; block < size; block += 32) {
    any_dropped |= dropped(block);
    start = write_positions(mark_bits<0>(marks + block) & ~dropped(block) & inside(block), block,
                            start);
  }
  u32* end = start;
  if (any_dropped) {
    end = ends;
    for (u32 block = 0, carry = 1; block < size; block += 32) {
      const u32 after_dropped = dropped(block) << 1 | carry;
      end =
          write_positions(mark_bits<0>(marks + block) & ~after_dropped & inside(block), block, end);
      carry = dropped(block) >> 31;
    }
  } else {
    ends = starts + 1;
  }
  // The last piece may end with the text, and the probe reads whole groups.
  for (size_t i = 0; i < 16; ++i) start[i] = end[i] = static_cast<u32>(size);
  return static_cast<size_t>(start - starts);
}

}  // namespace
}  // namespace isotok

// What kernels and processors share that needs no vector instruction.
#pragma once

#include "simd/kernel_set.hpp"

namespace isotok {
namespace {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);

ISOTOK_INLINE u64 load64(const void* from) {
  u64 word;
  __builtin_memcpy(&word, from, 8);
  return word;
}

ISOTOK_INLINE u32 lowest_bit(u64 bits) { return static_cast<u32>(__builtin_ctzll(bits)); }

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

constexpr size_t kGroup = 8;  // Pieces are hashed this many at a time.

template <class CodeUnit>
struct alignas(16 * sizeof(CodeUnit)) Key {
  CodeUnit chars[kKeyChars];
};

template <class CodeUnit>
struct KeyMasks {
  constexpr KeyMasks() {
    for (u32 size = 0; size <= kKeyChars; ++size)
      for (u32 i = 0; i < size; ++i) masks[size].chars[i] = static_cast<CodeUnit>(~0);
  }
  Key<CodeUnit> masks[kKeyChars + 1] = {};
};

template <class CodeUnit>
constexpr KeyMasks<CodeUnit> kKeyMasks;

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

// `write_positions` for a processor that cannot pack a vector by a mask. `add(bytes, base, out)`
// writes eight bytes, each plus `base`.
ISOTOK_INLINE u32* write_positions_by_table(u64 bits, u32 first, u32* out, auto add) {
  static constexpr BitPositions kTable;
#pragma GCC unroll 8
  for (u32 base = 0; base < 64; base += 8) {
    add(kTable.positions[bits >> base & 255], first + base, out);
    out += kTable.counts[bits >> base & 255];
  }
  return out;
}

}  // namespace
}  // namespace isotok

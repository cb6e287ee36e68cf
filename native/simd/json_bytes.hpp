// Needs no more than a processor's baseline, so that the reader of JSON lines can inline it.
#pragma once

#include <array>
#include <bit>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/types.hpp"

namespace isotok {

// A bit for each of the next 64 bytes that is not ASCII standing for itself in a JSON string.
inline u64 find_non_literal(const u8* at) {
  static_assert(std::endian::native == std::endian::little);
  // Signed, so that bytes past ASCII are below the space too.
  using Bytes [[gnu::vector_size(16)]] = signed char;
  u64 found = 0;
  for (size_t i = 0; i < 64; i += 16) {
    Bytes bytes;
    std::memcpy(&bytes, at + i, 16);
    const Bytes stops = (bytes < ' ') | (bytes == '"') | (bytes == '\\');
#ifdef __SSE2__
    found |= u64{static_cast<u16>(_mm_movemask_epi8(std::bit_cast<__m128i>(stops)))} << i;
#else
    const auto [low, high] = std::bit_cast<std::array<u64, 2> >(stops);
    // Each byte keeps a bit of its own, and the product adds all eight up in the top byte.
    const auto gather = [](u64 flags) {
      return (flags & 0x8040201008040201) * 0x0101010101010101 >> 56;
    };
    found |= (gather(low) | gather(high) << 8) << i;
#endif
  }
  return found;
}

}  // namespace isotok

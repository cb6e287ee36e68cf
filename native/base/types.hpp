// The plain types that every stage shares. Kernels include this file, so it holds no function
// that a linker could pick an AVX2 copy of.
#pragma once

#include <cstddef>
#include <cstdint>

#define ISOTOK_INLINE [[gnu::always_inline]] inline

namespace isotok {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using Char = char32_t;
using Id = u32;

constexpr u32 kNone = 0xFFFFFFFF;
constexpr Char kPlaneSize = 0x10000;
constexpr Char kCodePoints = 0x110000;
// In text of 16 bits a character, stands for every character that does not fit.
constexpr u16 kWide = 0xFFFF;

// Multiplying by this spreads a key over the high bits.
constexpr u64 kGolden = 0x9E3779B97F4A7C15;
// How far past the end of a buffer or a table the kernels may reach.
constexpr size_t kSlackBytes = 512;

// Values past Unicode travel in the text between pieces, so that many short segments and documents
// share one pass: an added token is kEvent | id.
constexpr Char kEvent = 0x80000000;
constexpr Char kDocumentEnd = 0xFFFFFFFF;

// One byte of these flags describes each character. `pattern/flags.py` writes the same values.
enum SplitFlag : u8 {
  kCut = 1,   // A piece starts here.
  kDrop = 2,  // Left out of every piece; for a replacement, part of a match.
  kEmptyBefore = 4,
  kEmptyAfter = 8,
  kKeep = 16,         // An event, which stays even where a pattern gives it kDrop.
  kImpossible = 128,  // Only in an automaton's table: no text leads to this entry.
};

// GCC deletes the call of a function that does nothing but prefetch, unless it has a side effect.
ISOTOK_INLINE void prefetch(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");
}

struct Span {
  u32 start, end;
  ISOTOK_INLINE u32 size() const { return end - start; }
};

}  // namespace isotok

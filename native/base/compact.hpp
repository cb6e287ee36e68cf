// Compact text has a byte for each character. English, code and most of western Europe fit it, so a
// scan covers four times as many characters a step, and a cache line holds two words.
#pragma once

#include "base/types.hpp"

namespace isotok {

// Stands for every character that has no byte of its own, and for events.
constexpr u8 kNoByte = 0xFF;
constexpr Char kMetaspace = 0x2581;
constexpr u8 kMetaspaceByte = 0x7F;

// Latin-1, with the places of its control characters from U+007F on given to the metaspace and to
// dashes and curly quotes. No character gets 0, which ends a key.
ISOTOK_INLINE constexpr u8 compact_byte(u32 c) {
  u32 byte = ((c - 1 < 0x7E) | (c - 0xA0 < 0x5F)) ? c : kNoByte;
  byte = c - 0x2010 < 0x20 ? c - 0x2010 + 0x80 : byte;
  return static_cast<u8>(c == kMetaspace ? kMetaspaceByte : byte);
}

// The character of a byte other than kNoByte.
ISOTOK_INLINE constexpr Char compact_char(u32 byte) {
  return byte == kMetaspaceByte ? kMetaspace : byte - 0x80 < 0x20 ? byte - 0x80 + 0x2010 : byte;
}

// A word with a character that has no byte takes a slow way, so only this many are let in.
ISOTOK_INLINE constexpr size_t most_without_byte(size_t size) { return size / 64 + 1; }

// A quick look that turns most text in other scripts away: two of three places must have a byte.
ISOTOK_INLINE bool may_be_compact(const auto& text, size_t start, size_t end) {
  const auto fits = [&](size_t quarters) {
    const Char c = text[start + (end - start) * quarters / 4];
    return c < kNoByte || c >= kEvent || c == kMetaspace;
  };
  return fits(1) + fits(2) + fits(3) >= 2;
}

}  // namespace isotok

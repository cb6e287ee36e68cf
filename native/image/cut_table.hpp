// What a BPE vocabulary does at the edges of characters. Two shortcuts rest on it.
//
// Whole characters. In a byte-level vocabulary a character's bytes merge among themselves unless a
// neighbour merges with a part of it first. That takes a merge whose rank is no higher than those
// that use the part up, and `CharEdges::thieves` lists the neighbours that have one. If
// no thief is near, and every merge that uses the finished character ranks after those that make
// it, merging may start from the character's token. U+4E2D is E4 B8 AD: if the merge (20 E4) ranks
// before (E4 B8), a space is its thief, and only after a space must it start as three bytes.
//
// Vocabulary cuts. The first merge across the place between two unbroken characters joins a token
// that ends with the one to a token that starts with the other. If no merge does, none ever crosses
// there, and the two sides encode independently. If none joins "...b" to "c...", "abcd" is cut into
// "ab" and "cd", which the cache is more likely to hold.
#pragma once

#include "base/types.hpp"

namespace isotok {

// Characters fall into 20 kinds by their last byte, and 12 by what comes before it. A mask has a
// bit for each kind.
struct CharEdges {
  static constexpr u32 kLastKinds = 20, kLastMask = (1u << kLastKinds) - 1;
  // The thieves of a character that follows no rule; it may also pass for any kind.
  static constexpr u32 kIrregular = kNone;

  ISOTOK_INLINE static u32 last_kind(u32 c) {
    return (1 + (((c & 63) * 0x9E37 & 0xFFFF) * (kLastKinds - 1) >> 16)) & -u32{c >= 0x80};
  }
  ISOTOK_INLINE static u32 first_kind(u32 c) {
    return kLastKinds + (((c >> 6) * 0x9E37 & 0xFFFF) * (32 - kLastKinds) >> 16);
  }
  ISOTOK_INLINE static u32 own_kinds(u32 c, u32 thieves) {
    return 1u << last_kind(c) | 1u << first_kind(c) | -u32{thieves == kIrregular};
  }
  // Not 0 if a neighbour may break the character.
  ISOTOK_INLINE static u32 near(u32 thieves, u32 kinds_before, u32 kinds_after) {
    return thieves & ((kinds_before & kLastMask) | (kinds_after & ~kLastMask));
  }

  // Its kinds, to the character after it and to the one before.
  ISOTOK_INLINE u32 as_previous() const { return 1u << last | -u32{thieves == kIrregular}; }
  ISOTOK_INLINE u32 as_next() const { return 1u << first | -u32{thieves == kIrregular}; }

  u32 thieves;  // The kinds of neighbour that may merge with a part of this character.
  u32 last : 5, first : 5;
  u32 whole : 22;  // The token to start from, or kNoSymbol.
};

struct CutTable {
  static constexpr u32 kBits = 20, kMultiplier = 0x9E3779B1, kScriptSize = 128;

  const CharEdges* chars;  // For the first plane; kWide is irregular.
  const u32* crossed;      // A bit set over hashed pairs. A false hit only costs a cut.
  const bool* is_dense;    // For each kScriptSize code points: many merges join two of them.
  // kCut where two characters of compact text are separated, by the left byte + 256 * the right.
  const u8* compact;

  ISOTOK_INLINE static u32 bit(u32 left, u32 right) {
    return (left | right << 16) * kMultiplier >> (32 - kBits);
  }
  ISOTOK_INLINE static u32 narrow(Char c) { return c < kWide ? c : kWide; }
  ISOTOK_INLINE const CharEdges& operator[](Char c) const { return chars[narrow(c)]; }
  ISOTOK_INLINE bool are_unbroken(Char left, Char right) const {
    const u32 left_thieves = (*this)[left].thieves, right_thieves = (*this)[right].thieves;
    return !CharEdges::near(left_thieves, kNone, CharEdges::own_kinds(right, right_thieves)) &&
           !CharEdges::near(right_thieves, CharEdges::own_kinds(left, left_thieves), kNone);
  }
  ISOTOK_INLINE bool separates(Char left, Char right) const {
    const u32 pair = bit(narrow(left), narrow(right));
    return are_unbroken(left, right) && !(crossed[pair / 32] >> pair % 32 & 1);
  }
};

}  // namespace isotok

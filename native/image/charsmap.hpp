// SentencePiece's precompiled normalisation rules: a double-array trie over UTF-8 bytes, whose
// values point into a block of NUL-terminated replacements.
#pragma once

#include <span>

#include "base/chars.hpp"
#include "image/char_table.hpp"

namespace isotok {

struct Charsmap {
  static constexpr u32 kIsValue = 0x80000000;

  struct Match {
    size_t size = 0;
    Chars replacement;
  };

  Match shortest(Chars text) const { return match(text, true); }
  Match longest(Chars text) const { return match(text, false); }

  // Quick tests that may err only towards true. A character may be a key, start a longer key, or
  // stand in one after the first.
  static constexpr u8 kKey = 1, kPrefix = 2, kInner = 4;
  static bool may_match(u8 kind, u8 next_kind) { return kind & (kKey | (next_kind & kInner) >> 1); }
  bool may_continue(Char c) const { return kinds[c] & kInner; }

  // A node's children are at `base ^ byte`, and its value at `base`.
  struct Node {
    u32 base;
    bool has_value;
  };

  Node enter(u32 index) const {
    const u32 unit = units[index];
    const u32 offset = unit >> 10 << (unit & 0x200 ? 8 : 0);
    return {index ^ offset, (unit & 0x100) != 0};
  }
  bool step(Node& node, u8 byte) const {
    const u32 index = node.base ^ byte;
    if (byte == 0 || index >= units.size() || (units[index] & (kIsValue | 0xFF)) != byte)
      return false;
    node = enter(index);
    return true;
  }
  bool step(Node& node, Char c) const {
    for (u8 byte : Utf8(c))
      if (!step(node, byte)) return false;
    return true;
  }
  Match match(Chars text, bool shortest) const {
    // Real keys have a few characters; the bound keeps a trie with a loop from taking quadratic
    // time.
    constexpr size_t kLongestKey = 256;
    Match match;
    if (units.empty()) return match;
    text = text.substr(0, kLongestKey);
    Node node = enter(0);
    for (size_t i = 0; i < text.size() && step(node, text[i]); ++i) {
      if (!node.has_value) continue;
      match = {i + 1, replacements + replacement_at[units[node.base] & ~kIsValue]};
      if (shortest) break;
    }
    return match;
  }

  std::span<const u32> units;
  const Char* replacements;
  std::span<const u32> replacement_at;  // By byte offset; kNone inside a character.
  CharTable<u8> kinds;
};

}  // namespace isotok

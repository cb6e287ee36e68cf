// SentencePiece's precompiled normalisation rules: a double-array trie over UTF-8 bytes, whose
// values point into a block of NUL-terminated replacements.
#pragma once

#include <bitset>
#include <string>
#include <vector>

#include "base/char_table.hpp"
#include "base/chars.hpp"

namespace isotok {

class Charsmap {
 public:
  explicit Charsmap(std::string_view blob);

  struct Match {
    size_t size = 0;
    Chars replacement;
  };

  Match shortest(Chars text) const { return match(text, true); }
  Match longest(Chars text) const { return match(text, false); }

  // Quick tests that may err only towards true. A character may be a key, start a longer key, or
  // stand in one after the first.
  static constexpr u8 kKey = 1, kPrefix = 2, kInner = 4;
  const CharTable<u8>& kinds() const { return kinds_; }
  static bool may_match(u8 kind, u8 next_kind) { return kind & (kKey | (next_kind & kInner) >> 1); }
  bool may_continue(Char c) const { return kinds_[c] & kInner; }

 private:
  // A node's children are at `base ^ byte`, and its value at `base`.
  struct Node {
    u32 base;
    bool has_value;
  };

  Node enter(u32 index) const;
  bool step(Node& node, u8 byte) const;
  bool step(Node& node, Char c) const;
  Match match(Chars text, bool shortest) const;
  void read_replacements(std::string_view block);
  std::bitset<256> check_nodes() const;
  CharRanges classify_chars(const std::bitset<256>& inner_bytes) const;

  std::vector<u32> units_;
  String replacements_;
  std::vector<u32> replacement_at_;  // By byte offset; kNone inside a character.
  CharTable<u8> kinds_{CharRanges()};
};

}  // namespace isotok

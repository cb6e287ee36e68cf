// SentencePiece's precompiled normalisation rules: a double-array trie over UTF-8 bytes, whose
// values point into a block of NUL-terminated replacements.
#pragma once

#include <bitset>
#include <string>
#include <vector>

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

  // A quick test that is true wherever a key starts with `c`, followed by `next`.
  bool may_match(Char c, Char next) const {
    if (c >= kPlaneSize) return true;
    const u8 kind = first_kinds_[c];
    return kind && (kind == kKey || may_continue(next));
  }
  // True for every character that stands in a key after the first.
  bool may_continue(Char c) const { return inner_bytes_[Utf8(c).bytes[0]]; }

 private:
  static constexpr u8 kPrefix = 1, kKey = 2;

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
  void check_nodes();

  std::vector<u32> units_;
  String replacements_;
  std::vector<u32> replacement_at_;  // By byte offset; kNone inside a character.
  std::vector<u8> first_kinds_ = std::vector<u8>(kPlaneSize);
  std::bitset<256> inner_bytes_;
};

}  // namespace isotok

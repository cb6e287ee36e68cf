// A double-array trie over code points: a node's child is at its base plus the character's code.
// With the codes a = 1, b = 2 and the keys "a" and "b", a root whose base is 1 has them at 2 and 3.
#pragma once

#include <algorithm>
#include <span>
#include <utility>

#include "base/chars.hpp"
#include "image/char_table.hpp"

namespace isotok {

struct Trie {
  struct Node {
    u32 base, parent, value;
    u32 children;  // A bit for each child's code, modulo 32.

    bool may_have(u32 code) const { return children >> code % 32 & 1; }
  };
  static constexpr u32 kRoot = 1;

  // Where the child of a node with this base would be. It is there if its `parent` says so.
  u32 place(u32 base, u32 code) const { return std::min(base + code, last); }

  bool step(u32& node, Char c) const {
    const u32 child = place(nodes[node].base, codes[c]);
    return nodes[child].parent == std::exchange(node, child);
  }

  struct Match {
    size_t size = 0;
    u32 value = kNone;
  };

  Match longest(Chars text) const {
    Match match;
    u32 node = kRoot;
    for (size_t i = 0; i < text.size() && step(node, text[i]); ++i)
      if (nodes[node].value != kNone) match = {i + 1, nodes[node].value};
    return match;
  }

  u32 find(Chars key) const {
    const Match match = longest(key);
    return match.size == key.size() ? match.value : kNone;
  }

  // 0 for a character that no key has. Frequent characters have small codes, which keeps the
  // children of a node close together.
  CharTable<u32> codes;
  const Node* nodes;
  u32 last;  // A node without parent or children.
};

// Keys to find in text, leftmost and longest. A key's value is its index.
struct KeySet {
  size_t longest_at(Chars text) const { return firsts[text[0]] ? trie.longest(text).size : 0; }
  bool spans(Char left, Char right) const {
    return std::ranges::binary_search(inner_pairs, pair_key(left, right));
  }

  Trie trie;
  CharTable<u8> firsts;
  std::span<const u64> inner_pairs;
};

}  // namespace isotok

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
    bool may_be_longer = false;  // The text ended before the walk did.
  };

  Match longest(Chars text) const {
    Match match;
    u32 node = kRoot;
    size_t i = 0;
    for (; i < text.size() && step(node, text[i]); ++i)
      if (nodes[node].value != kNone) match = {i + 1, nodes[node].value};
    match.may_be_longer = i == text.size();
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

// Aho and Corasick's automaton over reversed keys. Read from a text's end to its start, it knows at
// each place the longest key that starts there, in time linear in the text.
struct BackwardKeys {
  struct State {
    u32 fallback;     // The node of the longest proper suffix of this node's path that has one.
    u32 size, value;  // Of the longest key whose reversal ends that path.
  };

  u32 next(u32 node, Char c) const {
    for (;; node = states[node].fallback) {
      if (u32 child = node; trie.step(child, c)) return child;
      if (node == Trie::kRoot) return node;
    }
  }

  Trie trie;
  std::span<const State> states;  // By node.
};

// Keys to find in text, leftmost and longest. A key's value is its index.
struct KeySet {
  // A search that starts anew at each place reads no further than this.
  static constexpr size_t kLongestWalk = 64;

  size_t longest_at(Chars text) const { return firsts[text[0]] ? trie.longest(text).size : 0; }
  bool crosses(Char left, Char right) const {
    return std::ranges::binary_search(inner_pairs, pair_key(left, right));
  }

  Trie trie;
  CharTable<u8> firsts;
  std::span<const u64> inner_pairs;
  BackwardKeys long_keys;  // Those longer than `kLongestWalk`; without states if there is none.
};

}  // namespace isotok

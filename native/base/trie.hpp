// A double-array trie over code points: a node's child is at its base plus the character's code.
#pragma once

#include <utility>
#include <vector>

#include "base/buffer.hpp"
#include "base/char_table.hpp"
#include "base/chars.hpp"

namespace isotok {

class Trie {
 public:
  using Entries = std::vector<std::pair<Chars, u32>>;

  struct Node {
    u32 base, parent, value;
    u32 children;  // A bit for each child's code, modulo 32.

    bool may_have(u32 code) const { return children >> code % 32 & 1; }
  };
  static constexpr u32 kRoot = 1;

  // Of two equal keys the later wins. Empty keys never match.
  explicit Trie(const Entries& entries = {});

  // Frequent characters have small codes, which keeps the children of a node close together.
  u32 code(Char c) const { return codes_[c]; }
  const Node* nodes() const { return nodes_.data(); }
  // Where the child of a node with this base would be. It is there if its `parent` says so.
  u32 place(u32 base, u32 code) const { return std::min(base + code, last_); }

  bool step(u32& node, Char c) const {
    const u32 child = place(nodes_[node].base, code(c));
    return nodes_[child].parent == std::exchange(node, child);
  }

  struct Match {
    size_t size = 0;
    u32 value = kNone;
  };

  Match longest(Chars text) const {
    Match match;
    u32 node = kRoot;
    for (size_t i = 0; i < text.size() && step(node, text[i]); ++i)
      if (nodes_[node].value != kNone) match = {i + 1, nodes_[node].value};
    return match;
  }

  u32 find(Chars key) const {
    const Match match = longest(key);
    return match.size == key.size() ? match.value : kNone;
  }

 private:
  CharTable<u32> codes_;  // 0 for a character that no key has.
  Buffer<Node> nodes_;
  u32 last_;  // A node without parent or children.
};

}  // namespace isotok

// A trie over code points in one hash table. A node's place depends only on the characters that
// lead to it, not on the nodes before, so the processor overlaps the cache misses of a walk.
#pragma once

#include <utility>
#include <vector>

#include "base/buffer.hpp"
#include "base/chars.hpp"

namespace isotok {

class Trie {
 public:
  using Entries = std::vector<std::pair<Chars, u32>>;

  struct Cursor {
    u64 hash = 0;
    u32 node = kNone;
    u32 children = kNone;
    u32 value = kNone;
  };

  // Of two equal keys the later wins. Empty keys never match.
  explicit Trie(const Entries& entries = {});

  ISOTOK_INLINE bool step(Cursor& cursor, Char c) const {
    if (!(cursor.children & child_bit(c))) return false;
    cursor.hash = next_hash(cursor.hash, c);
    return land(cursor, c);
  }

  // `step` in two halves, for callers that advance many walks at once. `aim` tells whether there
  // may be a child and asks for its memory; after that, `land` moves there if it exists.
  ISOTOK_INLINE bool aim(Cursor& cursor, Char c) const {
    const bool may_exist = cursor.children & child_bit(c);
    cursor.hash = next_hash(cursor.hash, c);
    __builtin_prefetch(&nodes_[home(cursor.hash) & -size_t{may_exist}]);
    return may_exist;
  }
  ISOTOK_INLINE bool land(Cursor& cursor, Char c) const {
    const u32 index = locate(cursor.hash, cursor.node, c);
    const Node& node = nodes_[index];
    cursor = {cursor.hash, index, node.children, node.value};
    return node.key != 0;
  }

  struct Match {
    size_t size = 0;
    u32 value = kNone;
  };

  Match longest(Chars text) const {
    Match match;
    Cursor cursor;
    for (size_t i = 0; i < text.size() && step(cursor, text[i]); ++i)
      if (cursor.value != kNone) match = {i + 1, cursor.value};
    return match;
  }

  u32 find(Chars key) const {
    const Match match = longest(key);
    return match.size == key.size() ? match.value : kNone;
  }

 private:
  struct Node {
    u64 key;  // Parent and character; 0 in a free slot.
    u32 value;
    u32 children;  // A bit for each child's character, which spares most failing lookups.
  };

  static u32 child_bit(Char c) { return u32{1} << (c & 31); }
  static u64 key_of(u32 parent, Char c) { return u64{parent} << 32 | (c + 1); }
  static u64 next_hash(u64 hash, Char c) { return ((hash >> 23) ^ hash ^ (c + 1)) * kGolden; }

  size_t home(u64 hash) const { return (hash >> 32) * nodes_.size() >> 32; }
  ISOTOK_INLINE u32 locate(u64 hash, u32 parent, Char c) const {
    const u64 key = key_of(parent, c);
    size_t index = home(hash);
    while ((nodes_[index].key != key) & (nodes_[index].key != 0))
      if (++index == nodes_.size()) index = 0;
    return static_cast<u32>(index);
  }

  bool fill(const Entries& entries);

  Buffer<Node> nodes_;
};

}  // namespace isotok

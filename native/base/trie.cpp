#include "base/trie.hpp"

namespace isotok {

Trie::Trie(const Entries& entries) {
  size_t slots = 5 * entries.size() + 64;
  do nodes_ = Buffer<Node>::zeros(std::exchange(slots, 2 * slots));
  while (!fill(entries));
}

bool Trie::fill(const Entries& entries) {
  size_t free_slots = nodes_.size() * 6 / 10;
  for (const auto& [key, value] : entries) {
    u64 hash = 0;
    u32 parent = kNone;
    for (Char c : key) {
      hash = next_hash(hash, c);
      const u32 index = locate(hash, parent, c);
      if (nodes_[index].key == 0) {
        if (free_slots-- == 0) return false;
        nodes_[index] = {key_of(parent, c), kNone, 0};
        if (parent != kNone) nodes_[parent].children |= child_bit(c);
      }
      parent = index;
    }
    if (parent != kNone) nodes_[parent].value = value;
  }
  return true;
}

}  // namespace isotok

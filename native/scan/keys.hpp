// Finds keys in a text, leftmost and longest. With "ab", "abc" and "cd", "abcd" has only "abc".
#pragma once

#include "image/trie.hpp"
#include "scan/scratch.hpp"

namespace isotok {

// The long keys of one text, which is read for them only once one may start.
struct LongKeyFinder {
  // Replaces `match` if a long key starts at `start`, which must not be less than the last time.
  [[gnu::noinline]] void extend(size_t start, Trie::Match& match) {
    if (keys.states.empty()) return;
    if (nodes.empty()) {
      nodes.resize(text.size() - start);
      u32 node = Trie::kRoot;
      for (size_t back = 0; back < nodes.size(); ++back)
        nodes[back] = node = keys.next(node, text[text.size() - 1 - back]);
    }
    const BackwardKeys::State& state = keys.states[nodes[text.size() - 1 - start]];
    if (state.size) match = {state.size, state.value};
  }

  const BackwardKeys& keys;
  Chars text;
  std::vector<u32> nodes = {};  // From the text's end.
};

// Calls `found(start, end, index)` for each match. `firsts` is working memory.
void find_keys(const Scratch& scratch, const KeySet& keys, const Text& text, Buffer<u8>& firsts,
               auto found) {
  if (!scratch.classify(keys.firsts, text, firsts)) return;
  const u8* starts = firsts.data();
  LongKeyFinder long_keys{keys.long_keys, text.view()};
  for (size_t i = 0; (i = next_nonzero(starts, i, text.size)) < text.size;) {
    Trie::Match match = keys.trie.longest(text.view().substr(i, KeySet::kLongestWalk));
    if (match.may_be_longer && i + KeySet::kLongestWalk < text.size) long_keys.extend(i, match);
    if (match.size) found(i, i + match.size, match.value);
    i += std::max<size_t>(match.size, 1);
  }
}

}  // namespace isotok

#pragma once

#include <functional>
#include <vector>

#include "base/text.hpp"
#include "image/trie.hpp"
#include "simd/choice.hpp"

namespace isotok {

// Every trick that must not change a result, so that tests can turn each off.
struct Shortcuts {
  const Kernels* kernels = kernel_sets()[0];
  bool compact = true;
  bool interleave = true;  // Also two characters a step.
  bool word_rules = true;
  bool cache = true;  // Also the table of whole tokens.
  bool vocabulary_cuts = true;
  bool fast_merges = true;
  bool extents = true;
  // Long documents are divided at a safe cut about this often.
  size_t block = 8192;
};

// The index of the first byte from `start` on that is not 0, or `size`. Reads into the slack.
inline size_t next_nonzero(const u8* bytes, size_t start, size_t size) {
  for (; start < size; start += 32) {
    u64 words[4];
    std::memcpy(words, bytes + start, sizeof words);
    if (!(words[0] | words[1] | words[2] | words[3])) continue;
    const bool late = !(words[0] | words[1]);
    const u64 low = late ? words[2] : words[0], high = late ? words[3] : words[1];
    const size_t bit = static_cast<size_t>(__builtin_ctzll(low ? low : high));
    return std::min(size, start + 16 * late + 8 * !low + bit / 8);
  }
  return size;
}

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

// One thread's working memory for the stages that scan text.
struct Scratch {
  explicit Scratch(const Shortcuts& shortcuts = {})
      : shortcuts(shortcuts), kernels(shortcuts.kernels) {}

  // Looks every character up. False only if every value is 0.
  bool classify(const CharTable<u8>& table, const Text& text, Buffer<u8>& out) const {
    return kernels->classify(table, text.chars, text.size, out.resize(text.size));
  }

  // Calls `found(start, end, index)` for each match. `firsts` is working memory.
  void find_keys(const KeySet& keys, const Text& text, Buffer<u8>& firsts, auto found) const {
    if (!classify(keys.firsts, text, firsts)) return;
    const u8* starts = firsts.data();
    LongKeyFinder long_keys{keys.long_keys, text.view()};
    for (size_t i = 0; (i = next_nonzero(starts, i, text.size)) < text.size;) {
      Trie::Match match = keys.trie.longest(text.view().substr(i, KeySet::kLongestWalk));
      if (match.may_be_longer && i + KeySet::kLongestWalk < text.size) long_keys.extend(i, match);
      if (match.size) found(i, i + match.size, match.value);
      i += std::max<size_t>(match.size, 1);
    }
  }

  struct Pieces {
    const u32 *starts, *ends;
    size_t count;
  };

  // The pieces that are not dropped. The result is valid until the next call.
  Pieces find_pieces(const u8* flags, size_t size) {
    u32* ends = piece_ends.resize(size + 1);
    const size_t count = kernels->find_pieces(flags, size, piece_starts.resize(size + 1), ends);
    return {piece_starts.data(), ends, count};
  }

  // Long loops call this now and then. It throws if the caller has given up.
  void checkpoint() const {
    if (on_checkpoint) on_checkpoint();
  }

  std::function<void()> on_checkpoint;
  Shortcuts shortcuts;
  const Kernels* kernels;
  Buffer<u8> classes, symbols, output;
  Buffer<u16> pairs, pair_rows;
  Buffer<u32> rows, piece_starts, piece_ends;
};

}  // namespace isotok

// The kinds of table that several steps use. A builder leaves its tables in `image`.
#pragma once

#include <set>
#include <tuple>

#include "base/error.hpp"
#include "image/image.hpp"
#include "image/pair_table.hpp"
#include "image/trie.hpp"

namespace isotok {

// (first, past the last, value), in order and without overlap.
using CharRanges = std::vector<std::tuple<u32, u32, u32>>;

// Characters outside the ranges, and events, have the value 0.
template <class T>
CharTable<T> build_char_table(Image& image, const CharRanges& ranges) {
  std::vector<T> plane(kPlaneSize), values{T{}};
  std::vector<Char> starts{kPlaneSize};
  u32 covered = 0;
  for (auto [first, stop, value] : ranges) {
    if (first < covered || stop <= first || stop > kCodePoints)
      throw format_error("character ranges are out of order");
    covered = stop;
    if (first < kPlaneSize)
      std::fill_n(&plane[first], std::min<u32>(stop, kPlaneSize) - first, static_cast<T>(value));
    if (stop > kPlaneSize) {
      starts.insert(starts.end(), {std::max<u32>(first, kPlaneSize), stop});
      values.insert(values.end(), {static_cast<T>(value), T{}});
    }
  }
  const Char lowest = covered ? std::get<0>(ranges[0]) : 0, highest = covered ? covered - 1 : 0;
  return {image.keep(std::move(plane)).data(),
          image.keep(starts).data(),
          image.keep(values).data(),
          starts.size(),
          lowest,
          highest};
}

inline CharTable<u8> build_char_set(Image& image, const std::set<Char>& members) {
  CharRanges ranges;
  for (Char c : members) ranges.emplace_back(c, c + 1, 1);
  return build_char_table<u8>(image, ranges);
}

// Of two equal keys the later wins. Empty keys never match.
using TrieEntries = std::vector<std::pair<Chars, u32>>;
Trie build_trie(Image& image, const TrieEntries& entries);
KeySet build_key_set(Image& image, const std::vector<String>& keys);

struct Merge {
  Id left, right, id;
  u32 rank;
};

inline void check_merge_count(size_t count) {
  check_limit("the model has at least", count, " merges", kNoPair - 1);
}

// Of two merges of one pair the later wins. With `numbered`, a value is an index into `merges`;
// otherwise it is the merged id where ids order the merges as their ranks do.
PairTable build_pair_table(Image& image, const std::vector<Merge>& merges, bool numbered);

}  // namespace isotok

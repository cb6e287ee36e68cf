#include <unordered_map>

#include "build/tables.hpp"

namespace isotok {
namespace {

// A leaf's base sends every lookup past the end.
constexpr Trie::Node kUnused{0x80000000, kNone, kNone, 0};
constexpr size_t kMostNodes = size_t{1} << 28;

CharRanges codes_by_frequency(const TrieEntries& entries) {
  std::unordered_map<Char, size_t> counts;
  for (const auto& entry : entries)
    for (Char c : entry.first) ++counts[c];
  std::vector<std::pair<size_t, Char>> order;
  for (auto [c, count] : counts) order.emplace_back(count, c);
  std::sort(order.rbegin(), order.rend());
  CharRanges ranges;
  for (auto [count, c] : order) ranges.emplace_back(c, c + 1, ranges.size() + 1);
  std::sort(ranges.begin(), ranges.end());
  return ranges;
}

// Finds room for the children of one node after another, 64 places at a time.
class Places {
 public:
  // `codes` ascend. Returns the place of the first.
  size_t take(const std::vector<u32>& codes) {
    while (free_from(64 * first_word_) == 0) ++first_word_;
    // Nodes with many children fit nowhere in the crowded start, so they do not search it again.
    size_t& hint = hints_[std::min(codes.size(), std::size(hints_) - 1)];
    for (size_t word = std::max(first_word_, hint - std::min<size_t>(hint, 16));; ++word) {
      u64 fits = ~u64{0};
      for (size_t i = 0; i < codes.size() && fits; ++i)
        fits &= free_from(64 * word + codes[i] - codes[0]);
      if (!fits) continue;
      const size_t first = 64 * word + static_cast<size_t>(__builtin_ctzll(fits));
      for (u32 code : codes) occupy(first + code - codes[0]);
      hint = word;
      return first;
    }
  }

 private:
  u64 word(size_t index) const { return index < taken_.size() ? taken_[index] : 0; }
  u64 free_from(size_t place) const {
    const size_t shift = place % 64;
    return ~(word(place / 64) >> shift | word(place / 64 + 1) << 1 << (63 - shift));
  }
  void occupy(size_t place) {
    if (place >= kMostNodes) throw unsupported("the tokens are too many and too long for a trie");
    if (place / 64 >= taken_.size()) taken_.resize(place / 64 + 1);
    taken_[place / 64] |= u64{1} << (place % 64);
  }

  std::vector<u64> taken_{(2 << Trie::kRoot) - 1};
  size_t first_word_ = 0;
  size_t hints_[32] = {};
};

BackwardKeys build_long_keys(Image& image, const std::vector<String>& keys) {
  std::vector<std::pair<String, u32>> reversed;
  for (u32 index = 0; index < keys.size(); ++index)
    if (const String& key = keys[index]; key.size() > KeySet::kLongestWalk)
      reversed.emplace_back(String(key.rbegin(), key.rend()), index);
  if (reversed.empty()) return {};
  const Trie trie = build_trie(image, TrieEntries(reversed.begin(), reversed.end()));
  std::vector<BackwardKeys::State> states(trie.last, {Trie::kRoot, 0, kNone});
  const BackwardKeys so_far{trie, states};
  // All keys advance together, since a node's fallback is nearer to the root than itself.
  std::vector<std::pair<Chars, u32>> walks;
  for (const auto& [key, index] : reversed) walks.emplace_back(key, Trie::kRoot);
  for (u32 depth = 0; !walks.empty(); ++depth) {
    for (auto& [key, node] : walks) {
      const u32 fallback = depth ? so_far.next(states[node].fallback, key[depth]) : Trie::kRoot;
      trie.step(node, key[depth]);
      const u32 value = trie.nodes[node].value;
      states[node] = {fallback, depth + 1, value};
      if (value == kNone) states[node] = {fallback, states[fallback].size, states[fallback].value};
    }
    std::erase_if(walks, [&](const auto& walk) { return walk.first.size() == depth + 1; });
  }
  return {trie, image.keep(std::move(states))};
}

}  // namespace

Trie build_trie(Image& image, const TrieEntries& entries) {
  const auto code_of = build_char_table<u32>(image, codes_by_frequency(entries));
  Buffer<Trie::Node> nodes;
  // The entries from `first` to before `end` in `order` all pass through `node`.
  struct Branch {
    u32 node, depth;
    size_t first, end;
  };
  // The code at the current depth, then the entry's index.
  std::vector<std::pair<u32, u32>> order(entries.size());
  for (u32 index = 0; index < order.size(); ++index) order[index].second = index;
  std::vector<Branch> waiting{{Trie::kRoot, 0, 0, order.size()}};
  std::vector<u32> codes;
  Places places;
  nodes.append(Trie::kRoot + 1, kUnused);
  while (!waiting.empty()) {
    auto [node, depth, first, end] = waiting.back();
    waiting.pop_back();
    for (size_t i = first; i < end; ++i) {
      const Chars key = entries[order[i].second].first;
      order[i].first = depth < key.size() ? code_of[key[depth]] : 0;
    }
    std::sort(order.data() + first, order.data() + end);
    for (; first < end && order[first].first == 0; ++first)
      if (depth) nodes[node].value = entries[order[first].second].second;
    codes.clear();
    for (size_t i = first; i < end; ++i)
      if (codes.empty() || codes.back() != order[i].first) codes.push_back(order[i].first);
    if (codes.empty()) continue;
    for (u32 child : codes) nodes[node].children |= 1u << child % 32;
    const u32 base = nodes[node].base = static_cast<u32>(places.take(codes)) - codes[0];
    if (const u32 top = base + codes.back(); top >= nodes.size())
      nodes.append(top + 1 - nodes.size(), kUnused);
    for (size_t stop = end, i = end; i-- > first;) {
      if (i > first && order[i - 1].first == order[i].first) continue;
      nodes[base + order[i].first].parent = node;
      waiting.push_back({base + order[i].first, depth + 1, i, std::exchange(stop, i)});
    }
  }
  const u32 last = static_cast<u32>(nodes.size());
  nodes.push_back(kUnused);
  return {code_of, image.keep(std::move(nodes)).data(), last};
}

KeySet build_key_set(Image& image, const std::vector<String>& keys) {
  TrieEntries entries;
  std::set<Char> firsts;
  std::set<u64> pairs;
  for (const String& key : keys) {
    entries.emplace_back(key, entries.size());
    if (!key.empty()) firsts.insert(key[0]);
    for (size_t i = 1; i < key.size(); ++i) pairs.insert(pair_key(key[i - 1], key[i]));
  }
  return {build_trie(image, entries), build_char_set(image, firsts),
          image.keep(std::vector(pairs.begin(), pairs.end())), build_long_keys(image, keys)};
}

}  // namespace isotok

// From a vocabulary to the merges that can really happen.
#include <deque>
#include <numeric>
#include <ranges>

#include "build/models.hpp"
#include "models/merge_queue.hpp"

namespace isotok {
namespace {

// Finds the tokens that a token starts and ends with. Hashing each part would take time quadratic
// in the token's length, so long parts come from one walk through a trie of the long tokens.
class TokenParts {
 public:
  explicit TokenParts(const Vocabulary& vocabulary) : vocabulary_(vocabulary) {
    TrieEntries entries;
    for (Id id = 0; id < vocabulary.size(); ++id)
      if (vocabulary.has(id) && vocabulary[id].size() > kLongestHashed)
        entries.emplace_back(vocabulary[id], vocabulary.find(vocabulary[id]));
    forward_ = build_trie(image_, entries);
    std::deque<String> reversed;
    for (auto& [token, id] : entries) token = reversed.emplace_back(token.rbegin(), token.rend());
    backward_ = build_trie(image_, entries);
  }

  void study(Chars token) {
    token_ = token;
    if (token.size() <= kLongestHashed) return;
    walk(forward_, token, long_heads_);
    walk(backward_, std::views::reverse(token), long_tails_);
  }
  Id head(size_t size) const {
    return size > kLongestHashed ? long_heads_[size] : vocabulary_.find(token_.substr(0, size));
  }
  Id tail(size_t size) const {
    return size > kLongestHashed ? long_tails_[size]
                                 : vocabulary_.find(token_.substr(token_.size() - size));
  }

 private:
  static constexpr size_t kLongestHashed = 64;

  // The trie holds the whole token, so every step succeeds.
  static void walk(const Trie& trie, auto chars, std::vector<Id>& by_size) {
    by_size.assign(1, kNone);
    u32 node = Trie::kRoot;
    for (Char c : chars) {
      trie.step(node, c);
      by_size.push_back(trie.nodes[node].value);
    }
  }

  const Vocabulary& vocabulary_;
  Image image_;
  Trie forward_, backward_;
  Chars token_;
  std::vector<Id> long_heads_, long_tails_;
};

}  // namespace

void add_merge(const Vocabulary& vocabulary, Chars left, Chars right, size_t prefix_size,
               String& joined, std::vector<Merge>& merges) {
  joined.assign(left).append(right.substr(std::min(prefix_size, right.size())));
  // Ids mostly follow the merges.
  const Id guess = merges.empty() ? 0 : merges.back().id + 1;
  const Merge merge{vocabulary.find(left), vocabulary.find(right), vocabulary.find(joined, guess),
                    static_cast<u32>(merges.size())};
  if (merge.left == kNone || merge.right == kNone || merge.id == kNone)
    throw format_error("merge " + std::to_string(merges.size() + 1) + " needs the token " +
                       quoted(merge.left == kNone    ? left
                              : merge.right == kNone ? right
                                                     : joined) +
                       ", which is not in the vocabulary");
  merges.push_back(merge);
}

std::vector<Merge> merges_by_concatenation(const Vocabulary& vocabulary,
                                           const std::vector<double>& scores,
                                           const IdSet& reserved) {
  std::vector<Id> order(vocabulary.size());
  std::iota(order.begin(), order.end(), 0);
  if (!scores.empty()) {
    if (scores.size() != order.size() ||
        std::ranges::any_of(scores, [](double s) { return s != s; }))
      throw format_error("a token has no score");
    std::ranges::stable_sort(order, [&](Id a, Id b) { return scores[a] > scores[b]; });
  }
  std::vector<Merge> merges;
  TokenParts parts(vocabulary);
  u32 rank = 0;
  for (size_t i = 0; i < order.size(); ++i) {
    const Id id = order[i];
    rank += i > 0 && (scores.empty() || scores[id] != scores[order[i - 1]]);
    if (!vocabulary.has(id) || reserved.contains(id)) continue;
    const Chars token = vocabulary[id];
    parts.study(token);
    for (size_t split = 1; split < token.size(); ++split) {
      const Id left = parts.head(split);
      const Id right = left == kNone ? kNone : parts.tail(token.size() - split);
      if (right != kNone && !reserved.contains(left) && !reserved.contains(right))
        merges.push_back({left, right, id, rank});
    }
    check_merge_count(merges.size());
  }
  return merges;
}

std::vector<Id> single_char_ids(const Vocabulary& vocabulary, const IdSet& reserved) {
  std::vector<Id> ids(kPlaneSize, kNone);
  for (Id id = 0; id < vocabulary.size(); ++id)
    if (vocabulary.has(id) && vocabulary[id].size() == 1 && vocabulary[id][0] < kWide &&
        !reserved.contains(id))
      ids[vocabulary[id][0]] = id;
  return ids;
}

std::vector<Merge> effective_merges(const Vocabulary& vocabulary, const std::vector<Merge>& merges,
                                    const IdSet& reserved) {
  Image image;
  const PairTable pairs = build_pair_table(image, merges, true);
  const std::vector<Id> singles = single_char_ids(vocabulary, reserved);
  std::vector<bool> is_effective(merges.size());
  const Scratch scratch;
  ModelWork work(scratch);
  const auto merge_words = [&] {
    work.merge_words(pairs);
    for (const MergeWord& word : work.words)
      if (word.size == 1) is_effective[word.last_value] = true;
    work.words.clear();
    work.ids.clear();
  };
  for (Id id = 0; id < vocabulary.size(); ++id) {
    if (!vocabulary.has(id) || vocabulary[id].size() < 2) continue;
    const Chars token = vocabulary[id];
    u32* symbols = work.symbols.resize(token.size());
    for (size_t i = 0; i < token.size(); ++i)
      symbols[i] = token[i] < kWide ? singles[token[i]] : vocabulary.find(token.substr(i, 1));
    if (std::count(symbols, symbols + token.size(), kNone)) continue;
    if (token.size() <= MergeWord::kLongestWord) {
      std::copy_n(symbols, token.size(), work.ids.room(token.size() + MergeWord::kWordRoom));
      work.add_word(token.size());
      if (work.words.size() == kProbeBatch) merge_words();
    } else {
      const u32 last_value = merge_by_queue(pairs, work);
      if (work.next[0] == token.size()) is_effective[last_value] = true;
    }
  }
  merge_words();
  std::vector<Merge> effective;
  for (size_t i = 0; i < merges.size(); ++i)
    if (is_effective[i]) effective.push_back(merges[i]);
  return effective;
}

}  // namespace isotok

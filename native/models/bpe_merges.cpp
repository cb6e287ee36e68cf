#include "models/bpe_merges.hpp"

#include <numeric>

#include "models/merge_batch.hpp"
#include "models/merge_queue.hpp"

namespace isotok {

void MergeList::add(Chars left, Chars right) {
  joined_.assign(left).append(right.substr(std::min(prefix_size_, right.size())));
  // Ids mostly follow the merges.
  const Id guess = merges.empty() ? 0 : merges.back().id + 1;
  const Merge merge{vocabulary_.find(left), vocabulary_.find(right),
                    vocabulary_.find(joined_, guess), static_cast<u32>(merges.size())};
  if (merge.left == kNone || merge.right == kNone || merge.id == kNone)
    throw format_error("merge " + std::to_string(merges.size() + 1) + " needs the token " +
                       quoted(merge.left == kNone    ? left
                              : merge.right == kNone ? right
                                                     : joined_) +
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
      throw format_error("a piece has no score");
    std::ranges::stable_sort(order, [&](Id a, Id b) { return scores[a] > scores[b]; });
  }
  std::vector<Merge> merges;
  u32 rank = 0;
  for (size_t i = 0; i < order.size(); ++i) {
    const Id id = order[i];
    rank += i > 0 && (scores.empty() || scores[id] != scores[order[i - 1]]);
    if (!vocabulary.has(id) || reserved.contains(id)) continue;
    const Chars token = vocabulary[id];
    for (size_t split = 1; split < token.size(); ++split) {
      const Id left = vocabulary.find(token.substr(0, split));
      const Id right = left == kNone ? kNone : vocabulary.find(token.substr(split));
      if (right != kNone && !reserved.contains(left) && !reserved.contains(right))
        merges.push_back({left, right, id, rank});
    }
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
  const PairTable pairs(merges, true);
  const std::vector<Id> singles = single_char_ids(vocabulary, reserved);
  std::vector<bool> is_effective(merges.size());
  const Scratch scratch;
  ModelWork work(scratch);
  MergeBatch batch(pairs, *scratch.kernels, [&](Id, const auto& word) {
    if (token_positions(word) == 2) is_effective[word.last_value] = true;
  });
  for (Id id = 0; id < vocabulary.size(); ++id) {
    if (!vocabulary.has(id) || vocabulary[id].size() < 2) continue;
    const Chars token = vocabulary[id];
    u32* symbols = work.symbols.resize(token.size());
    for (size_t i = 0; i < token.size(); ++i)
      symbols[i] = token[i] < kWide ? singles[token[i]] : vocabulary.find(token.substr(i, 1));
    if (std::count(symbols, symbols + token.size(), kNone)) continue;
    if (token.size() <= kMediumWord) {
      batch.add(id, symbols, token.size());
    } else {
      const u32 last_value = merge_by_queue(pairs, work, [](Id) { return true; });
      if (work.next[0] == token.size()) is_effective[last_value] = true;
    }
  }
  batch.flush();
  std::vector<Merge> effective;
  for (size_t i = 0; i < merges.size(); ++i)
    if (is_effective[i]) effective.push_back(merges[i]);
  return effective;
}

}  // namespace isotok

#include "models/unigram.hpp"

#include <cmath>
#include <limits>

namespace isotok {
namespace {

// sentencepiece moves its sums back to 0 when they pass this size, which changes their rounding.
constexpr float kRebaseAt = 100000.0f;

}  // namespace

Unigram::Unigram(std::shared_ptr<Vocabulary> vocabulary, const std::vector<Id>& control,
                 std::vector<double> scores, const Options& options)
    : Model(std::move(vocabulary), control),
      scores_(std::move(scores)),
      options_(options),
      byte_ids_(byte_fallback_ids(*vocabulary_)) {
  if (scores_.size() != vocabulary_->size()) throw format_error("a piece has no score");
  if (options.unknown != kNone && !vocabulary_->has(options.unknown))
    throw format_error("the unknown token's id is not in the vocabulary");
  const IdSet reserved(options.reserved);
  Trie::Entries entries;
  for (Id id = 0; id < scores_.size(); ++id) {
    // Far past any log probability; smaller scores cannot add up to infinity.
    if (!(std::abs(scores_[id]) < 1e30))
      throw format_error("the score of piece " + std::to_string(id) + " is not a usable number");
    if (vocabulary_->has(id) && !reserved.contains(id))
      entries.emplace_back((*vocabulary_)[id], id);
  }
  trie_ = Trie(entries);
}

// Leaves, for each position, the last token of the best path to it and where that token starts.
template <class Score>
void Unigram::find_best_path(Request& request, ModelWork& work) const {
  const Chars text = request.text;
  double* best = work.scores.resize(text.size() + 1);
  u32* starts = work.previous.resize(text.size() + 1);
  Id* ids = work.symbols.resize(text.size() + 1);
  std::fill_n(best + 1, text.size(), -std::numeric_limits<double>::infinity());
  best[0] = 0;
  size_t frontier = 0;
  for (u32 start = 0; start < text.size(); ++start) {
    if (std::is_same_v<Score, float> && std::abs(best[start]) > kRebaseAt) {
      const Score offset = static_cast<Score>(best[start]);
      for (size_t i = start; i <= frontier; ++i) best[i] = static_cast<Score>(best[i]) - offset;
    }
    const Score so_far = static_cast<Score>(best[start]);
    // Only a higher score replaces a path, so the earliest start wins a tie.
    const auto offer = [&](size_t end, Id id, double score) {
      const double total = static_cast<Score>(score) + so_far;
      const u32 better = -u32{total > best[end]};
      best[end] = std::max(best[end], total);
      starts[end] ^= (starts[end] ^ start) & better;
      ids[end] ^= (ids[end] ^ id) & better;
      if constexpr (std::is_same_v<Score, float>) frontier = std::max(frontier, end);
      return better;
    };
    bool is_known = false;
    Trie::Cursor cursor;
    for (size_t i = start; i < text.size() && trie_.step(cursor, text[i]); ++i) {
      if (cursor.value == kNone || !admits(cursor.value, request, work)) continue;
      offer(i + 1, cursor.value, scores_[cursor.value]);
      is_known |= i == start;
    }
    if (!is_known && offer(start + 1, options_.unknown, options_.unknown_score) &&
        options_.unknown == kNone)
      throw missing_unknown(text.substr(start, 1));
  }
}

void Unigram::emit_unknown(Request& request, size_t start, size_t end, ModelWork& work) const {
  const Chars run = request.text.substr(start, end - start);
  if (!options_.sentencepiece) {
    const Id id = vocabulary_->find(run);
    if (id != kNone && admits(id, request, work)) return work.emit(id, start, end);
  }
  const auto has_bytes = [&](Char c) {
    return std::ranges::none_of(Utf8(c), [&](u8 byte) { return byte_ids_[byte] == kNone; });
  };
  if (!options_.byte_fallback || !std::ranges::all_of(run, has_bytes))
    return work.emit(options_.unknown, start, end);
  // tokenizers gives every byte the span of the whole run.
  for (size_t i = start; i < end; ++i)
    for (u8 byte : Utf8(request.text[i]))
      work.emit(byte_ids_[byte], options_.sentencepiece ? i : start,
                options_.sentencepiece ? i + 1 : end);
}

void Unigram::encode(Request& request, ModelWork& work) const {
  if (options_.sentencepiece)
    find_best_path<float>(request, work);
  else
    find_best_path<double>(request, work);
  const u32 size = static_cast<u32>(request.text.size());
  u32* ends = work.next.resize(size + 1);
  for (u32 end = size; end > 0; end = work.previous[end]) ends[work.previous[end]] = end;
  for (u32 start = 0, end; start < size; start = end) {
    end = ends[start];
    if (work.symbols[end] != options_.unknown) {
      work.emit(work.symbols[end], start, end);
      continue;
    }
    while (end < size && work.symbols[ends[end]] == options_.unknown) end = ends[end];
    emit_unknown(request, start, end, work);
  }
}

}  // namespace isotok

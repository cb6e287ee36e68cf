// Unigram: of all paths through a piece's lattice, the one whose scores sum highest (Viterbi). With
// a = -2, b = -3, c = -2, ab = -4 and bc = -6, "abc" is ab c (-6), not a b c (-7) or a bc (-8).
#pragma once

#include <cmath>
#include <limits>
#include <numeric>

#include "models/model.hpp"

namespace isotok {

class Unigram final : public Model {
 public:
  explicit Unigram(const UnigramTables& tables) : Model(tables), tables_(tables) {}
  void encode(Request& request, ModelWork& work) const override {
    encode_many({&request, 1}, work);
  }

  void encode_many(std::span<Request> requests, ModelWork& work) const override {
    work.chars.clear();
    for (Request& request : requests) {
      request.first = static_cast<u32>(work.chars.size());
      work.chars.append(request.text.data(), request.text.size());
      work.chars.push_back(kSeparator);
    }
    const u32 size = static_cast<u32>(work.chars.size());
    std::ranges::transform(work.chars, work.codes.resize(size),
                           [&](Char c) { return tables_.trie.codes[c]; });
    std::fill_n(work.scores.resize(size), size, -std::numeric_limits<double>::infinity());
    for (const Request& request : requests) work.scores[request.first] = 0;
    work.last_tokens.resize(size);
    work.next.resize(size);
    for (u32 first = 0; first < size; first += kBlock) {
      if (first % (256 * kBlock) == 0) work.scratch->checkpoint();
      find_edges(work.codes.data(), first, std::min(first + kBlock, size), work);
      if (tables_.scores_whole_text)
        relax_edges<float>(requests, work.chars.data(), work);
      else
        relax_edges<double>(requests, work.chars.data(), work);
    }
    for (Request& request : requests) {
      const u32 base = std::exchange(request.first, static_cast<u32>(work.ids.size()));
      emit_path(request, base, work);
      request.count = static_cast<u32>(work.ids.size() - request.first);
    }
  }

  bool is_spelled_by_text(Id id) const override { return id == tables_.unknown; }

 private:
  // sentencepiece moves its sums back to 0 when they pass this size, which changes their rounding.
  static constexpr float kRebaseAt = 100000.0f;

  // Stands after each piece of a batch. No token holds it.
  static constexpr Char kSeparator = kCodePoints;
  static constexpr u32 kBlock = 256;
  static constexpr Id kControl = UnigramTables::kControl;

  // Lists, in order of their start, the tokens that start from `first` to before `end`. All walks
  // through the trie go one character deeper together, so that their cache misses overlap.
  void find_edges(const u32* codes, u32 first, u32 end, ModelWork& work) const {
    const Trie::Node* nodes = tables_.trie.nodes;
    u32 starts[kBlock], parents[kBlock], children[kBlock];
    u32 places[kBlock + 1] = {};
    size_t count = 0;
    for (u32 start = first; start < end; ++start) {
      starts[count] = start;
      parents[count] = Trie::kRoot;
      children[count] = tables_.trie.place(nodes[Trie::kRoot].base, codes[start]);
      count += work.chars[start] != kSeparator;
    }
    work.edges.clear();
    for (u32 depth = 1; count; ++depth) {
      LatticeEdge* edge = work.edges.room(count);
      size_t kept = 0;
      for (size_t i = 0; i < count; ++i) {
        const u32 start = starts[i], child = children[i];
        const Trie::Node node = nodes[child];
        const u32 exists = node.parent == parents[i];
        const Id id = node.value | (exists - 1);
        // A single character is listed even without a token.
        const u32 listed = (id != kNone) | (depth == 1);
        *edge = {start, start + depth, id};
        edge += listed;
        places[start - first + 1] += listed;
        const u32 code = codes[start + depth];
        starts[kept] = start;
        parents[kept] = child;
        const u32 goes_on = exists & (code != 0) & node.may_have(code);
        prefetch(nodes + (children[kept] = tables_.trie.place(node.base, code) & -goes_on));
        kept += goes_on;
      }
      work.edges.end_at(edge);
      count = kept;
    }
    std::partial_sum(places, places + (end - first), places);
    LatticeEdge* sorted = work.sorted_edges.resize(work.edges.size());
    for (const LatticeEdge edge : work.edges) {
      prefetch(&tables_.scores[edge.id & kControl ? 0 : edge.id]);
      sorted[places[edge.start - first]++] = edge;
    }
  }

  // Keeps, for each position, the last token of the best path to it and where that token starts.
  template <class Score>
  void relax_edges(std::span<Request> requests, const Char* chars, ModelWork& work) const {
    double* best = work.scores.data();
    u64* lasts = work.last_tokens.data();
    // `first` holds each request's place in `chars` until its ids are out.
    const auto request_at = [&](u32 place) -> Request& {
      return std::ranges::upper_bound(requests, place, {}, &Request::first)[-1];
    };
    for (auto [start, end, id] : work.sorted_edges) {
      if (std::is_same_v<Score, float> && std::abs(best[start]) > kRebaseAt) {
        const Score offset = static_cast<Score>(best[start]);
        for (size_t i = start;
             i <= start + tables_.longest && (i == start || chars[i - 1] != kSeparator); ++i)
          best[i] = static_cast<Score>(best[i]) - offset;
      }
      const auto total_with = [&](double score) -> double {
        return static_cast<Score>(score) + static_cast<Score>(best[start]);
      };
      double total;
      if (!(id & kControl)) [[likely]] {
        total = total_with(tables_.scores[id]);
      } else if (id != kNone && admits(id ^ kControl, request_at(start), work)) {
        total = total_with(tables_.scores[id ^= kControl]);
      } else {
        if (end > start + 1) continue;
        total = total_with(tables_.unknown_score);
        id = tables_.unknown;
        if (id == kNone && total > best[end]) throw missing_unknown({chars + start, 1});
      }
      // Only a higher score replaces a path, so the earliest start wins a tie.
      const u64 better = -u64{total > best[end]};
      best[end] = std::max(best[end], total);
      lasts[end] ^= (lasts[end] ^ (u64{id} << 32 | start)) & better;
    }
  }

  void emit_path(Request& request, u32 base, ModelWork& work) const {
    const u32 last = base + static_cast<u32>(request.text.size());
    const u64* lasts = work.last_tokens.data();
    const auto id_before = [&](u32 end) { return static_cast<Id>(lasts[end] >> 32); };
    u32* ends = work.next.data();
    for (u32 end = last, start; end > base; end = start)
      ends[start = static_cast<u32>(lasts[end])] = end;
    for (u32 start = base, end; start < last; start = end) {
      end = ends[start];
      if (id_before(end) != tables_.unknown) {
        work.emit(id_before(end), start - base, end - base);
        continue;
      }
      while (end < last && id_before(ends[end]) == tables_.unknown) end = ends[end];
      emit_unknown(request, start - base, end - base, work);
    }
  }

  void emit_unknown(Request& request, size_t start, size_t end, ModelWork& work) const {
    const Chars run = request.text.substr(start, end - start);
    if (!tables_.scores_whole_text) {
      const Id id = tables_.vocabulary.find(run);
      if (id != kNone && admits(id, request, work)) return work.emit(id, start, end);
    }
    const auto has_bytes = [&](Char c) {
      return std::ranges::none_of(Utf8(c),
                                  [&](u8 byte) { return tables_.byte_ids[byte] == kNone; });
    };
    if (!tables_.byte_fallback || !std::ranges::all_of(run, has_bytes))
      return work.emit(tables_.unknown, start, end);
    // tokenizers gives every byte the span of the whole run.
    for (size_t i = start; i < end; ++i)
      for (u8 byte : Utf8(request.text[i]))
        work.emit(tables_.byte_ids[byte], tables_.scores_whole_text ? i : start,
                  tables_.scores_whole_text ? i + 1 : end);
  }

  const UnigramTables tables_;
};

}  // namespace isotok

// Merges up to kMergeBatch words side by side, one merge of each a round. Within a word every step
// waits for a table lookup; across words the lookups overlap, and no branch depends on them.
#pragma once

#include "kernels/vectors.hpp"

namespace isotok {
namespace {

constexpr u32 kPositionBits = 6;
constexpr u32 kNoMerge = kNoPair << kPositionBits;
template <u32 Capacity>
constexpr u32 kValuesAfterOrder = Capacity + 2;

template <u32 Count>
ISOTOK_INLINE u32 least(const u32* values) {
#ifdef ISOTOK_AVX2
  __m256i wide = load(values);
  for (u32 i = 8; i < Count; i += 8) wide = _mm256_min_epu32(wide, load(values + i));
  __m128i half = _mm_min_epu32(_mm256_castsi256_si128(wide), _mm256_extracti128_si256(wide, 1));
  half = _mm_min_epu32(half, _mm_shuffle_epi32(half, 0x4E));
  return static_cast<u32>(_mm_cvtsi128_si32(_mm_min_epu32(half, _mm_shuffle_epi32(half, 0xB1))));
#else
  u32 result = kNone;
  for (u32 i = 0; i < Count; ++i) result = values[i] < result ? values[i] : result;
  return result;
#endif
}

// A pair that waits for its lookup.
struct Query {
  u64 key;
  u32* order;
  u32 position;
  u32 slot;
};

// Each stage asks for the memory that the next one reads.
template <u32 Capacity, bool Direct>
ISOTOK_INLINE void look_up(const PairLookup pairs, Query* queries, Query* end) {
  for (Query* query = queries; query != end; ++query) {
    query->slot = pairs.slot(query->key);
    __builtin_prefetch(pairs.slots + query->slot);
  }
  for (Query* query = queries; query != end; ++query) {
    const u32 value = pairs.value_in(query->slot, query->key);
    if constexpr (Direct) {
      *query->order = value << kPositionBits | query->position;
    } else {
      query->order[kValuesAfterOrder<Capacity>] = query->slot = value;
      __builtin_prefetch(pairs.results + value);
    }
  }
  if constexpr (!Direct)
    for (Query* query = queries; query != end; ++query)
      *query->order = pairs.results[query->slot].rank << kPositionBits | query->position;
}

template <u32 Capacity, bool Direct>
void merge_words(const PairLookup pairs, MergeWord<Capacity>* words, size_t count) {
  using Word = MergeWord<Capacity>;
  constexpr size_t kQueries = 2 * kMergeBatch;
  Query queries[kQueries + Capacity];
  Query* query = queries;
  const auto ask = [&](Word& word, u32 position, u32 left, u32 right) {
    const u64 key = PairLookup::key(left, right);
    __builtin_prefetch(pairs.bucket(key));
    query->key = key;
    query->order = word.order + position;
    query->position = position;
    ++query;
  };
  const auto answer = [&] {
    look_up<Capacity, Direct>(pairs, queries, query);
    query = queries;
  };

  Word* active[kMergeBatch];
  for (size_t i = 0; i < count; ++i) {
    Word& word = *(active[i] = words + i);
    word.symbols[0] = word.symbols[word.size + 1] = kNoSymbol;
    word.alive = (u64{4} << word.size) - 1;
    for (u32 k = 1; k <= Capacity; ++k) word.order[k] = kNone;
    for (u32 k = 1, size = word.size; k < size; ++k)
      ask(word, k, word.symbols[k], word.symbols[k + 1]);
    if (query >= queries + kQueries) answer();
  }

  u32 best[kMergeBatch];
  while (count) {
    answer();
    size_t kept = 0;
    for (size_t i = 0; i < count; ++i) {
      // The position in the low bits sends ties to the left.
      const u32 order = least<Capacity>(active[i]->order + 1);
      active[kept] = active[i];
      best[kept] = order;
      kept += order < kNoMerge;
    }
    count = kept;
    for (size_t i = 0; i < count; ++i) {
      Word& word = *active[i];
      const u32 position = best[i] & 63;
      u32 merged = best[i] >> kPositionBits;
      if constexpr (!Direct)
        merged =
            pairs.results[word.last_value = word.order[kValuesAfterOrder<Capacity> + position]].id;
      const u64 after = word.alive & (~u64{1} << position);
      const u32 absorbed = lowest_bit(after), next = lowest_bit(after & (after - 1));
      const u32 previous = highest_bit(word.alive & ((u64{1} << position) - 1));
      word.alive ^= u64{1} << absorbed;
      word.order[absorbed] = kNone;
      word.symbols[position] = merged;
      ask(word, position, merged, word.symbols[next]);
      ask(word, previous, word.symbols[previous], merged);
    }
  }
}

template <u32 Capacity>
void merge(const PairLookup& pairs, MergeWord<Capacity>* words, size_t count) {
  if (pairs.results)
    merge_words<Capacity, false>(pairs, words, count);
  else
    merge_words<Capacity, true>(pairs, words, count);
}

}  // namespace
}  // namespace isotok

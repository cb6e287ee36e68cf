// Merges up to kMergeBatch words side by side, one merge of each a round. Within a word every step
// waits for a table lookup; across words the lookups overlap, and no branch depends on them.
#pragma once

#include "kernels/vectors.hpp"

namespace isotok {
namespace {

constexpr u32 kPositionBits = 6;
constexpr u32 kNoMerge = kNoPair << kPositionBits;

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

template <u32 Capacity, bool Direct>
void merge_words(const PairLookup pairs, MergeWord<Capacity>* words, size_t count) {
  using Word = MergeWord<Capacity>;
  const auto set_pair = [&](Word& word, u32 position, u32 left, u32 right) {
    u32 rank = pairs.value(left, right);
    if constexpr (!Direct) {
      word.values[position] = rank;
      rank = pairs.results[rank].rank;
    }
    word.order[position] = rank << kPositionBits | position;
  };

  Word* active[kMergeBatch];
  u16 first_pairs[kMergeBatch * Capacity + Capacity];
  size_t pair_count = 0;
  for (size_t i = 0; i < count; ++i) {
    Word& word = *(active[i] = words + i);
    word.symbols[0] = word.symbols[word.size + 1] = kNoSymbol;
    word.alive = (u64{4} << word.size) - 1;
    for (u32 k = 0; k < Capacity; ++k) {
      word.order[k + 1] = kNone;
      first_pairs[pair_count + k] = static_cast<u16>((i << kPositionBits) + k + 1);
    }
    pair_count += word.size ? word.size - 1 : 0;
  }
  for (size_t i = 0; i < pair_count; ++i) {
    Word& word = words[first_pairs[i] >> kPositionBits];
    const u32 position = first_pairs[i] & 63;
    set_pair(word, position, word.symbols[position], word.symbols[position + 1]);
  }

  u32 best[kMergeBatch];
  while (count) {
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
      if constexpr (!Direct) merged = pairs.results[word.last_value = word.values[position]].id;
      const u64 after = word.alive & (~u64{1} << position);
      const u32 absorbed = lowest_bit(after), next = lowest_bit(after & (after - 1));
      const u32 previous = highest_bit(word.alive & ((u64{1} << position) - 1));
      word.alive ^= u64{1} << absorbed;
      word.order[absorbed] = kNone;
      word.symbols[position] = merged;
      set_pair(word, position, merged, word.symbols[next]);
      set_pair(word, previous, word.symbols[previous], merged);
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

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

// Pairs that wait for their lookups. Arithmetic and table reads have loops of their own: the first
// kind becomes vector code, and in the second many cache misses overlap.
template <u32 Capacity, bool Direct>
class Queries {
 public:
  static constexpr size_t kEnough = 2 * kMergeBatch;

  // `target` is the place in the words' memory of the pair's `order`, and its position.
  ISOTOK_INLINE void set(size_t i, u32 target, u32 left, u32 right) {
    targets_[i] = target;
    lefts_[i] = left;
    rights_[i] = right;
  }

  void answer(const PairLookup& shared, size_t count, u32* __restrict memory) {
    const PairLookup pairs = shared;
    for (size_t i = count; i < count + 8; ++i) set(i, 0, 0, 0);
    const size_t padded = (count + 7) / 8 * 8;
    u32 hashes[kRoom], found[kRoom];
    PairLookup::Slot slots[kRoom];
    for (size_t i = 0; i < padded; ++i)
      found[i] = pairs.bucket(hashes[i] = pairs.hash(lefts_[i], rights_[i]));
#pragma GCC unroll 8
    for (size_t i = 0; i < padded; ++i) found[i] = in_register(pairs.buckets[found[i]]);
    for (size_t i = 0; i < padded; ++i)
      found[i] = pairs.slot(lefts_[i], rights_[i], hashes[i], found[i]);
#pragma GCC unroll 8
    for (size_t i = 0; i < padded; ++i) {
      const u64 slot = in_register(load64(pairs.slots + found[i]));
      __builtin_memcpy(slots + i, &slot, sizeof slot);
    }
    u32* places = hashes;
    for (size_t i = 0; i < padded; ++i) {
      found[i] = pairs.value_in(slots[i], lefts_[i], rights_[i]);
      places[i] = targets_[i] >> kPositionBits;
    }
    if constexpr (!Direct) {
      for (size_t i = 0; i < count; ++i) {
        memory[places[i] + MergeWord<Capacity>::kValues] = found[i];
        found[i] = in_register(pairs.results[found[i]].rank);
      }
    }
    for (size_t i = 0; i < padded; ++i) found[i] = found[i] << kPositionBits | (targets_[i] & 63);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; ++i) memory[places[i]] = found[i];
  }

 private:
  static constexpr size_t kRoom = kEnough + Capacity + 16;
  u32 targets_[kRoom], lefts_[kRoom], rights_[kRoom];
};

template <u32 Capacity, bool Direct>
void merge_words(const PairLookup& pairs, MergeWord<Capacity>* words, size_t count) {
  using Word = MergeWord<Capacity>;
  static_assert(offsetof(Word, order) == 0);
  u32* memory = reinterpret_cast<u32*>(words);
  const auto target = [](u32 word_place, u32 position) {
    return (word_place << kPositionBits) + position * ((1 << kPositionBits) + 1);
  };
  Queries<Capacity, Direct> queries;
  size_t asked = 0;

  u32 active[kMergeBatch];
  for (u32 i = 0; i < count; ++i) {
    Word& word = words[i];
    active[i] = i * (sizeof(Word) / sizeof(u32));
    word.symbols[0] = word.symbols[word.size + 1] = kNoSymbol;
    word.alive = (u64{4} << word.size) - 1;
#pragma GCC unroll 1
    for (size_t k = 0; k < Capacity; ++k) {
      word.order[k + 1] = kNone;
      queries.set(asked + k, target(active[i], static_cast<u32>(k + 1)), word.symbols[k + 1],
                  word.symbols[k + 2]);
    }
    asked += word.size - 1;
    if (asked >= queries.kEnough) {
      queries.answer(pairs, asked, memory);
      asked = 0;
    }
  }
  const auto word_at = [&](u32 place) -> Word& { return *reinterpret_cast<Word*>(memory + place); };

  u32 best[kMergeBatch];
  while (count) {
    queries.answer(pairs, asked, memory);
    size_t kept = 0;
    for (size_t i = 0; i < count; ++i) {
      // The position in the low bits sends ties to the left.
      const u32 order = least<Capacity>(word_at(active[i]).order + 1);
      active[kept] = active[i];
      best[kept] = order;
      kept += order < kNoMerge;
    }
    count = kept;
    asked = 2 * count;
    for (size_t i = 0; i < count; ++i) {
      const u32 place = active[i];
      Word& word = word_at(place);
      const u32 position = best[i] & 63;
      u32 merged = best[i] >> kPositionBits;
      if constexpr (!Direct)
        merged = pairs.results[word.last_value = word.order[Word::kValues + position]].id;
      const u64 after = word.alive & (~u64{1} << position);
      const u32 absorbed = lowest_bit(after), next = lowest_bit(after & (after - 1));
      const u32 previous = highest_bit(word.alive & ((u64{1} << position) - 1));
      word.alive ^= u64{1} << absorbed;
      word.order[absorbed] = kNone;
      word.symbols[position] = merged;
      queries.set(2 * i, target(place, position), merged, word.symbols[next]);
      queries.set(2 * i + 1, target(place, previous), word.symbols[previous], merged);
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

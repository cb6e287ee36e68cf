// Merges up to kMergeBatch words side by side, one merge of each a round. Within a word every step
// waits for a table lookup; across words the lookups overlap, and no branch depends on them.
// For "l o w" and "e r", round 1 asks for (l o), (o w) and (e r); round 2 only for (lo w).

constexpr u32 kPositionBits = 6;
constexpr u32 kNoMerge = kNoPair << kPositionBits;
// Two groups take turns, so that one works while the other's slots come from memory.
constexpr size_t kGroupWords = kMergeBatch / 2;

// Pairs that wait for their lookups. Arithmetic and table reads have loops of their own: the first
// kind becomes vector code, and in the second many cache misses overlap.
template <u32 Capacity, bool Direct>
class Queries {
 public:
  static constexpr size_t kEnough = 2 * kGroupWords;

  // The pair starts at `position` of the word that lies `place` values into the words' memory.
  ISOTOK_INLINE void set(size_t i, u32 place, u32 position, u32 left, u32 right) {
    targets_[i] = (place << kPositionBits) + position * ((1 << kPositionBits) + 1);
    lefts_[i] = left;
    rights_[i] = right;
  }

  // Finds the slots of the first `count` pairs and asks for them.
  void aim(const PairTable pairs, size_t count) {
    for (size_t i = count; i < count + 8; ++i) set(i, 0, 0, 0, 0);
    count_ = count;
    const size_t padded = (count + 7) / 8 * 8;
    u32 hashes[kRoom];
    for (size_t i = 0; i < padded; ++i)
      found_[i] = pairs.bucket(hashes[i] = pairs.hash(lefts_[i], rights_[i]));
    by_eights(padded, [&](size_t i) { found_[i] = in_register(pairs.buckets[found_[i]]); });
    for (size_t i = 0; i < padded; ++i)
      found_[i] = pairs.slot(lefts_[i], rights_[i], hashes[i], found_[i]);
    by_eights(padded, [&](size_t i) { __builtin_prefetch(pairs.slots + in_register(found_[i])); });
  }

  // Writes each pair's rank into its word.
  void land(const PairTable pairs, u32* __restrict memory) {
    const size_t count = count_, padded = (count + 7) / 8 * 8;
    PairTable::Slot slots[kRoom];
    u32 places[kRoom], values[kRoom];
    by_eights(padded, [&](size_t i) {
      const u64 slot = in_register(load64(pairs.slots + found_[i]));
      __builtin_memcpy(slots + i, &slot, sizeof slot);
    });
    for (size_t i = 0; i < padded; ++i) {
      values[i] = pairs.value_in(slots[i], lefts_[i], rights_[i]);
      // Padding goes to the first word's position 0, which nothing reads.
      places[i] = targets_[i] >> kPositionBits;
    }
    if constexpr (!Direct) {
      by_eights(padded, [&](size_t i) {
        memory[places[i] + MergeWord<Capacity>::kValues] = values[i];
        values[i] = in_register(pairs.results[values[i]].rank);
      });
    }
    for (size_t i = 0; i < padded; ++i) values[i] = values[i] << kPositionBits | (targets_[i] & 63);
    by_eights(padded, [&](size_t i) { memory[places[i]] = values[i]; });
  }

 private:
  static constexpr size_t kRoom = kEnough + Capacity + 16;
  u32 targets_[kRoom], lefts_[kRoom], rights_[kRoom], found_[kRoom];
  size_t count_;
};

template <u32 Capacity, bool Direct>
class WordGroup {
 public:
  using Word = MergeWord<Capacity>;
  static_assert(offsetof(Word, order) == 0);

  WordGroup(const PairTable& pairs, Word* words, size_t count)
      : pairs_(pairs), memory_(reinterpret_cast<u32*>(words)), count_(count) {
    size_t asked = 0;
    for (u32 i = 0; i < count; ++i) {
      if (asked >= queries_.kEnough) {
        queries_.aim(pairs, asked);
        queries_.land(pairs, memory_);
        asked = 0;
      }
      Word& word = words[i];
      const u32 place = active_[i] = i * (sizeof(Word) / sizeof(u32));
      word.symbols[0] = word.symbols[word.size + 1] = kNoSymbol;
      word.alive = (u64{4} << word.size) - 1;
      start(word, place, asked);
      asked += word.size - 1;
    }
    if (count) queries_.aim(pairs, asked);
  }

  // Makes one merge in each word that has one left. False when none has.
  bool advance() {
    if (count_ == 0) return false;
    queries_.land(pairs_, memory_);
    u32 best[kGroupWords];
    size_t kept = 0;
    for (size_t i = 0, count = count_; i < count; ++i) {
      // The position in the low bits sends ties to the left.
      const u32 place = active_[i], order = least<Capacity>(memory_ + place + 1);
      active_[kept] = place;
      best[kept] = order;
      kept += order < kNoMerge;
    }
    for (size_t i = 0; i < kept; ++i) merge(i, best[i]);
    if (kept) queries_.aim(pairs_, 2 * kept);
    return (count_ = kept) != 0;
  }

 private:
  // Writes queries for all positions, which is vector code; the caller keeps those that exist.
  ISOTOK_INLINE void start(Word& __restrict word, u32 place, size_t asked) {
#pragma GCC unroll 1
    for (size_t k = 0; k < Capacity; ++k) {
      word.order[k + 1] = kNone;
      queries_.set(asked + k, place, static_cast<u32>(k + 1), word.symbols[k + 1],
                   word.symbols[k + 2]);
    }
  }

  ISOTOK_INLINE void merge(size_t i, u32 order) {
    const u32 place = active_[i], position = order & 63;
    Word& word = *reinterpret_cast<Word*>(memory_ + place);
    u32 merged = order >> kPositionBits;
    if constexpr (!Direct)
      merged = pairs_.results[word.last_value = word.order[Word::kValues + position]].id;
    const u64 after = word.alive & (~u64{1} << position);
    const u32 absorbed = lowest_bit(after), next = lowest_bit(after & (after - 1));
    const u32 previous = highest_bit(word.alive & ((u64{1} << position) - 1));
    word.alive ^= u64{1} << absorbed;
    word.order[absorbed] = kNone;
    word.symbols[position] = merged;
    queries_.set(2 * i, place, position, merged, word.symbols[next]);
    asm("" ::: "memory");  // Six plain stores are cheaper than three assembled pairs.
    queries_.set(2 * i + 1, place, previous, word.symbols[previous], merged);
  }

  const PairTable& pairs_;
  u32* const memory_;
  size_t count_;
  u32 active_[kGroupWords];
  Queries<Capacity, Direct> queries_;
};

template <u32 Capacity, bool Direct>
void merge_words(const PairTable& pairs, MergeWord<Capacity>* words, size_t count) {
  // A few words do not give the other group enough to do.
  const size_t half = count < 16 ? count : count / 2;
  WordGroup<Capacity, Direct> first(pairs, words, half), second(pairs, words + half, count - half);
  for (bool busy = true; busy;) {
    busy = first.advance();
    busy |= second.advance();
  }
}

template <u32 Capacity>
void merge(const PairTable& pairs, MergeWord<Capacity>* words, size_t count) {
  if (pairs.results)
    merge_words<Capacity, false>(pairs, words, count);
  else
    merge_words<Capacity, true>(pairs, words, count);
}

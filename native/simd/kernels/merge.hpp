// Merges words side by side: a word to each lane, and a vector to each position. In a round every
// word makes its best merge, and the symbols after it move up. No branch depends on a word, and
// while the pairs of one group of words come from memory, the other groups work.
//
//   position 0   l  e       lo  er       low  er
//   position 1   o  r   ->  w   .    ->  .    .
//   position 2   w  .       .   .

// A few words would leave most lanes idle, and each step would still wait for all their loads.
using OneLane = u32 __attribute__((vector_size(4)));
constexpr size_t kFewWords = 4;
ISOTOK_INLINE bool any_lane(OneLane mask) { return mask[0]; }

constexpr u32 kPositionBits = 8;
// As the place of a word's merge, this moves no position.
constexpr int kNowhere = 1 << kPositionBits;

// Plain loads: some processors take ten times as long over their own gather instruction.
template <class Lanes>
ISOTOK_INLINE Lanes gather(const u32* table, const Lanes& indexes, size_t stride = 1) {
  Lanes values = {};
#pragma GCC unroll 16
  for (size_t i = 0; i < sizeof(Lanes) / 4; ++i) values[i] = table[indexes[i] * stride];
  return values;
}

ISOTOK_INLINE void prefetch_each(const auto* table, auto& indexes) {
  asm("" : "+m"(indexes));  // Loads are cheaper than taking the vector apart.
#pragma GCC unroll 16
  for (size_t i = 0; i < sizeof indexes / 4; ++i) prefetch(table + indexes[i]);
}

// A pair in each lane, on its way to its value. Each step reads what the one before has prefetched.
template <class Lanes>
struct Lookup {
  ISOTOK_INLINE void ask(const PairTable& pairs, Lanes new_left, Lanes new_right) {
    hash = pairs.hash(left = new_left, right = new_right);
    prefetch_each(pairs.buckets, slots = pairs.bucket(hash));
  }

  ISOTOK_INLINE void aim(const PairTable& pairs) {
    prefetch_each(pairs.slots, slots = pairs.slot(left, right, hash, gather(pairs.buckets, slots)));
  }

  ISOTOK_INLINE Lanes answer(const PairTable& pairs) const {
    return pairs.value_in(gather(&pairs.slots->low, slots, 2), gather(&pairs.slots->high, slots, 2),
                          left, right);
  }

  Lanes left, right, hash, slots;
};

// With `HasTies`, values do not tell the order of merges, so ranks are kept beside them.
template <bool HasTies, class Lanes>
class WordGroups {
  using Signed = decltype(Lanes{} < Lanes{});
  static constexpr size_t kLanes = sizeof(Lanes) / 4;

 public:
  // Too large for a small stack, so it lives in the caller's memory.
  static WordGroups& in(void* memory, const PairTable& pairs, u32* symbols) {
    static_assert(sizeof(WordGroups) <= kMergeMemory && __is_trivial(WordGroups));
    WordGroups& groups = *static_cast<WordGroups*>(memory);
    groups.pairs_ = &pairs;
    groups.symbols_ = symbols;
    groups.used_ = groups.count_ = 0;
    return groups;
  }

  // Up to kLanes words, the longest last.
  void add(MergeWord* const* words, size_t count) {
    const u32 size = words[count - 1]->size;
    if (used_ + size + 1 > kPositions || count_ == kGroups) finish();
    Group& group = groups_[count_++];
    Position* positions = group.positions = positions_ + used_;
    group.words = words;
    group.count = static_cast<u32>(count);
    group.size = size;
    group.merges = group.last_values = Lanes{};
    for (u32 position = 0; position <= size; ++position)
      positions[position].symbols = Lanes{} + kNoSymbol;
    for (size_t lane = 0; lane < count; ++lane) {
      const u32* word = symbols_ + words[lane]->first;
      for (u32 position = 0, end = words[lane]->size; position < end; ++position)
        positions[position].symbols[lane] = word[position];
    }
    used_ += size + 1;
  }

  void finish() {
    const PairTable pairs = *pairs_;
    Group* active[kGroups];
    size_t count = 0;
    look_up_first_pairs(pairs);
    for (Group* group = groups_; group < groups_ + count_; ++group) {
      Lanes best = ~Lanes{};
      for (u32 position = 0; position < group->size; ++position) {
        const Lanes order = group->positions[position].pair[0] | position;
        best = order < best ? order : best;
      }
      active[count] = group;
      count += choose(pairs, *group, best);
    }
    while (count) {
      for (size_t i = 0; i < count; ++i) merge(pairs, *active[i]);
      for (size_t i = 0; i < count; ++i) {
        active[i]->before.aim(pairs);
        active[i]->after.aim(pairs);
      }
      size_t kept = 0;
      for (size_t i = 0; i < count; ++i) {
        active[kept] = active[i];
        kept += update(pairs, *active[i]);
      }
      count = kept;
    }
    for (size_t i = 0; i < count_; ++i) write(groups_[i]);
    used_ = count_ = 0;
  }

 private:
  // Few enough to stay in the processor's first cache.
  static constexpr size_t kPositions = 2 * MergeWord::kLongestWord, kGroups = 128 / kLanes;

  struct Position {
    Lanes symbols;
    // Of the pair that starts here: its rank, with room for a position below it; and its value.
    Lanes pair[1 + HasTies];
  };
  struct Pair {
    Lanes rank, value;
  };
  struct Group {
    Signed at;     // Where each word merges next.
    Lanes values;  // Of those merges.
    Lookup<Lanes> before, after;
    Lanes merges, last_values;
    Position* positions;
    MergeWord* const* words;
    u32 count, size;
  };

  ISOTOK_INLINE static Pair pair_of(const PairTable& pairs, Lanes values) {
    if constexpr (HasTies)
      return {gather(&pairs.results->rank, values, 2) << kPositionBits, values};
    return {values << kPositionBits, values};
  }

  ISOTOK_INLINE void look_up_first_pairs(const PairTable& pairs) {
    const auto set = [&](Position* position, Lanes values) {
      const Pair pair = pair_of(pairs, values);
      position->pair[0] = pair.rank;
      if constexpr (HasTies) position->pair[1] = pair.value;
    };
    Position* asked[kPositions];
    size_t count = 0;
    for (Group* group = groups_; group < groups_ + count_; ++group) {
      Position *position = group->positions, *const last = position + group->size - 1;
      for (; position < last; ++position) {
        const Lanes left = position[0].symbols, right = position[1].symbols;
        const Signed is_small = Signed(left | right) < static_cast<int>(PairTable::kSmall);
        if (!pairs.small_pairs || any_lane(Lanes(~is_small & (right != kNoSymbol)))) {
          first_lookups_[count].ask(pairs, left, right);
          asked[count++] = position;
          continue;
        }
        Lanes places = (left * PairTable::kSmall + right) & Lanes(is_small);
        asm("" : "+m"(places));
        set(position, is_small ? gather(pairs.small_pairs, places) : pairs.absent);
      }
      set(last, Lanes{} + pairs.absent);
    }
    for (size_t i = 0; i < count; ++i) first_lookups_[i].aim(pairs);
    for (size_t i = 0; i < count; ++i) set(asked[i], first_lookups_[i].answer(pairs));
  }

  // The position in the low bits of `best` has sent ties to the left. False if no word goes on.
  ISOTOK_INLINE static bool choose(const PairTable& pairs, Group& group, Lanes best) {
    const Lanes ranks = best >> kPositionBits;
    const Signed goes_on = Signed(ranks) < static_cast<int>(HasTies ? kNoPair : pairs.absent);
    group.at = goes_on ? Signed(best) & (kNowhere - 1) : kNowhere;
    group.values = ranks;
    if constexpr (HasTies)
      for (size_t i = 0; i < kLanes; ++i)
        group.values[i] = group.positions[best[i] & (kNowhere - 1)].pair[1][i];
    group.merges -= Lanes(goes_on);
    group.last_values = goes_on ? group.values : group.last_values;
    if (pairs.results) prefetch_each(pairs.results, group.values);
    return any_lane(Lanes(goes_on));
  }

  // `distance` is from a position down to the merge, so its sign says what the position gets.
  ISOTOK_INLINE static void merge(const PairTable& pairs, Group& group) {
    const Lanes made = pairs.results ? gather(&pairs.results->id, group.values, 2) : group.values;
    Lanes left = Lanes{} + kNoSymbol, right = left;
    Signed distance = group.at, of_last = distance + 1;
    Lanes own = group.positions->symbols;
    for (Position *position = group.positions, *end = position + group.size--; position < end;
         ++position) {
      const Signed of_next = distance - 1;
      const Lanes below = position[1].symbols;
      left = of_next < 0 ? left : own;
      right = of_last < 0 ? right : below;
      position->symbols = distance < 0 ? below : of_next < 0 ? made : own;
      own = below;
      of_last = distance;
      distance = of_next;
    }
    // Words that are done read the sentinels' slot.
    left = group.at < kNowhere ? left : kNoSymbol;
    group.before.ask(pairs, left, made);
    group.after.ask(pairs, made, right);
  }

  ISOTOK_INLINE static bool update(const PairTable& pairs, Group& group) {
    const Pair before = pair_of(pairs, group.before.answer(pairs));
    const Pair after = pair_of(pairs, group.after.answer(pairs));
    Signed distance = group.at, of_next = distance - 1;
    Lanes best = ~Lanes{}, index = {};
    for (Position *position = group.positions, *end = position + group.size; position < end;
         ++position, index += 1) {
      const Signed of_third = of_next - 1;
      const auto move = [&](size_t part, Lanes at_left, Lanes at_merge) {
        return position->pair[part] = distance < 0   ? position[1].pair[part]
                                      : of_next < 0  ? at_merge
                                      : of_third < 0 ? at_left
                                                     : position->pair[part];
      };
      const Lanes order = move(0, before.rank, after.rank) | index;
      if constexpr (HasTies) move(1, before.value, after.value);
      best = order < best ? order : best;
      distance = of_next;
      of_next = of_third;
    }
    return choose(pairs, group, best);
  }

  ISOTOK_INLINE void write(const Group& group) const {
    for (size_t lane = 0; lane < group.count; ++lane) {
      MergeWord& word = *group.words[lane];
      u32* const to = symbols_ + word.first;
      const u32 size = word.size -= group.merges[lane];
      word.last_value = group.last_values[lane];
      // Most words end as few tokens, and their number follows no pattern.
      for (u32 position = 0; position < MergeWord::kWordRoom; ++position)
        to[position] = group.positions[position].symbols[lane];
      for (u32 position = MergeWord::kWordRoom; position < size; ++position)
        to[position] = group.positions[position].symbols[lane];
    }
  }

  const PairTable* pairs_;
  u32* symbols_;
  size_t used_, count_;
  Group groups_[kGroups];
  Position positions_[kPositions + MergeWord::kWordRoom];
  Lookup<Lanes> first_lookups_[kPositions];
};

// A group takes as long as its longest word, so words are first sorted by size.
template <bool HasTies, class Lanes>
void merge_words(const PairTable& pairs, u32* symbols, MergeWord* words, size_t count,
                 void* memory) {
  constexpr size_t kSorted = 512, kLanes = sizeof(Lanes) / 4;
  auto& groups = WordGroups<HasTies, Lanes>::in(memory, pairs, symbols);
  for (size_t first = 0; first < count; first += kSorted) {
    const size_t some = count - first < kSorted ? count - first : kSorted;
    MergeWord *const unsorted = words + first, *sorted[kSorted];
    u32 longest = 0;
    for (size_t i = 0; i < some; ++i)
      longest = unsorted[i].size > longest ? unsorted[i].size : longest;
    u16 places[MergeWord::kLongestWord + 2] = {};
    for (size_t i = 0; i < some; ++i) ++places[unsorted[i].size + 1];
    for (size_t size = 1; size <= longest; ++size) places[size] += places[size - 1];
    for (size_t i = 0; i < some; ++i) sorted[places[unsorted[i].size]++] = unsorted + i;
    // The group that is not full gets the shortest words.
    for (size_t start = 0, end = (some - 1) % kLanes + 1; start < some; start = end, end += kLanes)
      groups.add(sorted + start, end - start);
    groups.finish();
  }
}

template <class Lanes>
auto merger_for(const PairTable& pairs) {
  return pairs.has_ties ? merge_words<true, Lanes> : merge_words<false, Lanes>;
}

void merge(const PairTable& pairs, u32* symbols, MergeWord* words, size_t count, void* memory) {
  const auto merger = count <= kFewWords ? merger_for<OneLane>(pairs) : merger_for<Lanes>(pairs);
  merger(pairs, symbols, words, count, memory);
}

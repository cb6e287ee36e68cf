#pragma once

#include "models/model.hpp"

namespace isotok {

// Gathers words for the merge kernel, and calls `done(index, word)` with each when it is merged.
template <class Done>
class MergeBatch {
 public:
  MergeBatch(const PairTable& pairs, const Kernels& kernels, Done done)
      : pairs_(pairs), kernels_(kernels), done_(done) {}

  // At most kMediumWord symbols, in an array that may be read that far.
  void add(u32 index, const u32* symbols, size_t size) {
    if (size <= kShortWord)
      add(short_, kernels_.merge_short, index, symbols, size);
    else
      add(medium_, kernels_.merge_medium, index, symbols, size);
  }

  void flush() {
    run(short_, kernels_.merge_short);
    run(medium_, kernels_.merge_medium);
  }

 private:
  template <u32 Capacity>
  struct Words {
    MergeWord<Capacity> words[kMergeBatch];
    u32 indexes[kMergeBatch];
    size_t count = 0;
  };

  template <u32 Capacity>
  void add(Words<Capacity>& batch, auto kernel, u32 index, const u32* symbols, size_t size) {
    std::memcpy(batch.words[batch.count].symbols + 1, symbols, Capacity * sizeof(u32));
    batch.words[batch.count].size = static_cast<u32>(size);
    batch.indexes[batch.count] = index;
    if (++batch.count == kMergeBatch) run(batch, kernel);
  }

  void run(auto& batch, auto kernel) {
    if (batch.count == 0) return;
    kernel(pairs_, batch.words, batch.count);
    for (size_t i = 0; i < batch.count; ++i) done_(batch.indexes[i], batch.words[i]);
    batch.count = 0;
  }

  const PairTable& pairs_;
  const Kernels& kernels_;
  Done done_;
  Words<kShortWord> short_;
  Words<kMediumWord> medium_;
};

// Merges one word of at most kMediumWord symbols in place, and returns how many are left. The
// kernel fills its vectors with other words' lookups; with none to hand, plain steps are over
// sooner.
inline size_t merge_alone(const PairTable pairs, u32* symbols, u32 size) {
  // Of the pair that starts at each position: its rank above the position, and what it makes.
  u32 order[kMediumWord], made[kMediumWord];
  u8 next[kMediumWord], previous[kMediumWord + 1];
  const auto ask = [&](u32 left, u32 right) {
    const MergeResult merge = pairs.find(symbols[left], right < size ? symbols[right] : kNoSymbol);
    order[left] = merge.rank << 6 | left;
    made[left] = merge.id;
  };
  for (u32 i = 0; i < size; ++i) {
    next[i] = static_cast<u8>(i + 1);
    previous[i + 1] = static_cast<u8>(i);
    ask(i, i + 1);
  }
  for (;;) {
    u32 best = kNone;
    // Volatile, or the compiler loads vectors of what was just stored singly, which stalls.
    for (u32 i = 0; i < size; ++i) best = std::min(best, +static_cast<volatile u32&>(order[i]));
    if (best >> 6 >= kNoPair) break;
    const u32 left = best & 63, absorbed = next[left], right = next[absorbed];
    symbols[left] = made[left];
    order[absorbed] = kNone;
    next[left] = static_cast<u8>(right);
    previous[right] = static_cast<u8>(left);
    ask(left, right);
    // For the first symbol this asks again what was just asked, which is cheaper than a branch.
    ask(left ? previous[left] : 0, left ? left : right);
  }
  size_t count = 0;
  for (u32 i = 0; i < size; i = next[i]) symbols[count++] = symbols[i];
  return count;
}

// A bit for each position of a merged word that holds a token.
u64 token_positions(const auto& word) { return word.alive & ((u64{2} << word.size) - 2); }

}  // namespace isotok

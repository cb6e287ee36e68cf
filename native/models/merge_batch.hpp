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

// A bit for each position of a merged word that holds a token.
u64 token_positions(const auto& word) { return word.alive & ((u64{2} << word.size) - 2); }

}  // namespace isotok

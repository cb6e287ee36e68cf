// One thread's counts of the pieces that it has met lately. Most pieces are short and come again
// soon, so they are counted in a small table that holds their characters, and reach the shared
// counts only when that is half full. The sums are the same whichever way a piece takes.
// Of "the cat the the", the shared counts hear twice: "the" 3 times, and "cat" once.
#pragma once

#include "scan/scratch.hpp"
#include "train/word_counts.hpp"

namespace isotok {

class Tally {
 public:
  Tally(WordCounts& shared, const Kernels& kernels) : shared_(shared), kernels_(kernels) {}

  // Events are left out.
  void add(Chars text, Scratch::Pieces pieces);
  // Hands all counts to the shared ones.
  void flush();

 private:
  static constexpr size_t kEntryChars = 14;

  // Empty while `count` is 0. The characters are followed by zeros, and none is 0 or kWide.
  struct alignas(32) Entry {
    u16 chars[kEntryChars];
    u32 count;
  };
  struct Key;

  void add_batch(Chars text, const u32* starts, const u32* ends, size_t count);
  void pass_on(auto chars, u64 count);
  void send();

  WordCounts& shared_;
  const Kernels& kernels_;
  Buffer<Entry> entries_ = Buffer<Entry>::zeros(1024);
  size_t used_ = 0, pieces_ = 0;  // Since the last flush.
  Buffer<u16> narrow_;
  CountedWords outgoing_;
};

}  // namespace isotok

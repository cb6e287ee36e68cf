// The distinct words of a text and how often each occurs. All threads count into one table.
#pragma once

#include <mutex>
#include <span>
#include <string_view>

#include "base/buffer.hpp"

namespace isotok {

// Word `i` is the UTF-8 from `text[starts[i]]` up to `text[starts[i + 1]]`.
struct CountedWords {
  CountedWords() { starts.push_back(0); }

  size_t size() const { return counts.size(); }
  std::string_view operator[](size_t i) const {
    return {text.data() + starts[i], text.data() + starts[i + 1]};
  }
  // Makes a word of what was appended to `text` since the last one.
  void end_word(u64 count) {
    starts.push_back(text.size());
    counts.push_back(count);
  }
  void clear() {
    text.clear();
    starts.resize(1);
    counts.clear();
  }

  Buffer<char> text;
  Buffer<u64> starts, counts;
};

class WordCounts {
 public:
  // Any thread may call it. A word may stand in `words` more than once.
  void add(const CountedWords& words);
  // In the order in which the threads happened to bring them.
  CountedWords take() && { return std::move(words_); }

 private:
  // `number` is one more than the word's index, and 0 in an empty slot.
  struct Slot {
    u32 hash, number;
  };

  const Slot& home(u32 hash) const { return slots_[hash & (slots_.size() - 1)]; }
  void prefetch_words(std::span<const u32> hashes) const;
  void add(std::string_view word, u64 count, u32 hash);
  void grow();

  std::mutex mutex_;
  Buffer<Slot> slots_ = Buffer<Slot>::zeros(1024);
  CountedWords words_;
};

}  // namespace isotok

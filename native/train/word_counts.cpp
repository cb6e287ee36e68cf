#include "train/word_counts.hpp"

#include <vector>

#include "base/error.hpp"

namespace isotok {
namespace {

constexpr size_t kPrefetchedTogether = 64;
constexpr size_t kMostWords = size_t{1} << 31;

}  // namespace

void WordCounts::add(const CountedWords& words) {
  std::vector<u32> hashes(words.size());
  for (size_t i = 0; i < words.size(); ++i)
    hashes[i] = static_cast<u32>(std::hash<std::string_view>()(words[i]));
  const std::lock_guard lock(mutex_);
  for (size_t first = 0; first < words.size(); first += kPrefetchedTogether) {
    const size_t end = std::min(first + kPrefetchedTogether, words.size());
    prefetch_words({hashes.data() + first, hashes.data() + end});
    for (size_t i = first; i < end; ++i) add(words[i], words.counts[i], hashes[i]);
  }
}

// A slot leads to a start, and that to the text. Taken a step at a time, their cache misses
// overlap.
void WordCounts::prefetch_words(std::span<const u32> hashes) const {
  const auto index = [&](u32 hash) {
    const Slot slot = home(hash);
    return slot.hash == hash && slot.number ? slot.number - 1 : 0;
  };
  for (u32 hash : hashes) prefetch(&home(hash));
  if (!words_.size()) return;
  for (u32 hash : hashes) {
    prefetch(&words_.starts[index(hash)]);
    prefetch(&words_.counts[index(hash)]);
  }
  for (u32 hash : hashes) prefetch(words_.text.data() + words_.starts[index(hash)]);
}

void WordCounts::add(std::string_view word, u64 count, u32 hash) {
  const size_t mask = slots_.size() - 1;
  size_t at = hash & mask;
  for (; const u32 number = slots_[at].number; at = (at + 1) & mask) {
    if (slots_[at].hash == hash && words_[number - 1] == word) {
      words_.counts[number - 1] += count;
      return;
    }
  }
  words_.text.append(word.data(), word.size());
  words_.end_word(count);
  slots_[at] = {hash, static_cast<u32>(words_.size())};
  if (2 * words_.size() >= slots_.size()) grow();
}

void WordCounts::grow() {
  if (words_.size() >= kMostWords)
    throw unsupported("the text has " + std::to_string(kMostWords) +
                      " distinct words, which is isotok's limit; train on a sample");
  const Buffer<Slot> old = std::exchange(slots_, Buffer<Slot>::zeros(2 * slots_.size()));
  const size_t mask = slots_.size() - 1;
  for (const Slot slot : old) {
    if (!slot.number) continue;
    size_t at = slot.hash & mask;
    while (slots_[at].number) at = (at + 1) & mask;
    slots_[at] = slot;
  }
}

}  // namespace isotok

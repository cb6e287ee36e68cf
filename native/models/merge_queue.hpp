// Merges one word of any length. This is the definition that the merge kernel must equal. In
// "a a a" both pairs have one rank: the left one merges, and the right one is stale when it comes
// up.
#pragma once

#include <functional>
#include <map>
#include <queue>

#include "models/model.hpp"

namespace isotok {

// Candidate merges, lowest rank first and then leftmost. A heap of millions of entries misses the
// cache at every step, so in long words the ranks yet to come wait in one plain list each.
class Agenda {
 public:
  explicit Agenda(size_t word_size) : current_(word_size < 4096 ? kNoPair + 1 : 0) {}

  void push(u32 rank, u32 position) {
    if (rank < current_) return heap_.push(entry(rank, position));
    auto& [known_rank, list] = recent_[rank % std::size(recent_)];
    if (!list || known_rank != rank) list = &later_[known_rank = rank];
    list->push_back(position);
  }

  bool pop(u32& rank, u32& position) {
    if (taken_ == positions_.size() && heap_.empty()) {
      if (later_.empty()) return false;
      start_next_rank();
    }
    u64 next = taken_ < positions_.size() ? entry(current_ - 1, positions_[taken_]) : ~u64{0};
    if (!heap_.empty() && heap_.top() < next) {
      next = heap_.top();
      heap_.pop();
    } else {
      ++taken_;
    }
    rank = static_cast<u32>(next >> 32);
    position = static_cast<u32>(next);
    return true;
  }

 private:
  static u64 entry(u32 rank, u32 position) { return u64{rank} << 32 | position; }

  void start_next_rank() {
    auto lowest = later_.extract(later_.begin());
    current_ = lowest.key() + 1;
    positions_ = std::move(lowest.mapped());
    taken_ = 0;
    if (!std::is_sorted(positions_.begin(), positions_.end()))
      std::sort(positions_.begin(), positions_.end());
  }

  u32 current_;  // Ranks below this go to the heap.
  std::priority_queue<u64, std::vector<u64>, std::greater<>> heap_;
  Buffer<u32> positions_;
  size_t taken_ = 0;
  std::map<u32, Buffer<u32>> later_;
  std::pair<u32, Buffer<u32>*> recent_[16] = {};
};

// Merges `work.symbols` in place, leaving kNoSymbol where one was absorbed; `work.next` links the
// rest. Makes only ids that `allowed` accepts. Returns the table's value for the last merge.
u32 merge_by_queue(const PairTable& pairs, ModelWork& work, auto allowed) {
  constexpr u32 kCheckEvery = 4096;
  const u32 size = static_cast<u32>(work.symbols.size());
  u32* symbols = work.symbols.data();
  u32* next = work.next.resize(size);
  u32* previous = work.previous.resize(size);
  Agenda agenda(size);
  const auto offer = [&](u32 left) {
    if (left == kNone || next[left] == size) return;
    const u32 rank = pairs.find(symbols[left], symbols[next[left]]).rank;
    if (rank != kNoPair) agenda.push(rank, left);
  };
  for (u32 i = 0; i < size; ++i) {
    next[i] = i + 1;
    previous[i] = i - 1;
    if (i % kCheckEvery == kCheckEvery - 1) work.scratch->checkpoint();
    offer(i);
  }
  u32 last_value = kNone;
  for (u32 rank, left, steps = 1; agenda.pop(rank, left); ++steps) {
    if (steps % kCheckEvery == 0) work.scratch->checkpoint();
    if (symbols[left] == kNoSymbol || next[left] == size) continue;
    const u32 right = next[left];
    const u32 value = pairs.value(symbols[left], symbols[right]);
    const MergeResult merge = pairs.result(value);
    if (merge.rank != rank || !allowed(merge.id)) continue;
    last_value = value;
    symbols[left] = merge.id;
    symbols[right] = kNoSymbol;
    next[left] = next[right];
    if (next[left] < size) previous[next[left]] = left;
    offer(previous[left]);
    offer(left);
  }
  return last_value;
}

inline u32 merge_by_queue(const PairTable& pairs, ModelWork& work) {
  return merge_by_queue(pairs, work, [](Id) { return true; });
}

}  // namespace isotok

// Words as symbols, and what merging each pair of neighbours would be worth. The caller decides
// what to merge; a merge costs only as much as the pair has occurrences. With "a b c" twice and
// "a b" once, (a b) is worth 3. Merging it to X withdraws (b c) and enters (X c), worth 2.
#pragma once

#include <functional>
#include <optional>
#include <queue>
#include <span>

#include "base/buffer.hpp"

namespace isotok {

class Merger {
 public:
  using Score = std::int64_t;
  using Poll = std::function<void()>;

  // What one occurrence of a pair is worth, by where it stands.
  struct Worth {
    Score inside;    // No morpheme starts between its two symbols.
    Score joining;   // It joins whole morphemes.
    Score crossing;  // It joins part of a morpheme to another one.
  };

  // Word `i` is `symbols[starts[i]]` up to `symbols[starts[i + 1]]`. `opens` is empty, or tells for
  // each symbol whether a morpheme starts with it.
  struct Words {
    std::span<const Id> symbols;
    std::span<const std::int64_t> starts;
    std::span<const u64> counts;
    std::span<const bool> opens;
  };

  // Every symbol of the words is below `first_new`, which is the symbol of the first merge.
  // Long steps call `poll`. If that throws, the merger is of no further use.
  Merger(Id first_new, Worth worth, Poll poll);

  void add(const Words& words);
  // Ends the adding.
  void index();

  // Takes the pair that is worth most, if any is worth something. The lower symbols win a tie. A
  // pair that is taken and not merged is never offered again.
  std::optional<std::pair<Id, Id>> take_best();
  // Replaces the pair, from left to right, by the next new symbol.
  void merge(Id left, Id right);

  u64 tokens() const { return tokens_; }

 private:
  // A symbol covers as many cells as the first symbols that it was made of. Its first cell holds
  // it, and its last holds it with kTail, so both neighbours are found without links.
  struct Cell {
    Id symbol;
    u32 count : 31, opens : 1;
  };
  // A pair gains all its places in one step, the one that makes its newer symbol, so they stand
  // together in `places_`. They go stale rather than being removed.
  struct Pair {
    u64 key;
    Score score;
    u32 first, size : 31, taken : 1;
  };
  struct Listing {
    u32 pair, place;
  };
  struct Offer {
    Score score;
    u64 key;
    bool operator<(const Offer& other) const {
      return score != other.score ? score < other.score : key > other.key;
    }
  };

  static constexpr Id kWall = 0x7FFFFFFF, kTail = 0x80000000;

  u32 after(u32 place) const { return place + widths_[cells_[place].symbol]; }
  Id symbol_before(u32 place) const { return cells_[place - 1].symbol & ~kTail; }
  u64 key_at(u32 place) const;
  Score worth_at(u32 place) const;
  u32& slot_of(u64 key);
  u32 intern(u64 key);
  u32 enter(u32 place);
  void withdraw(u32 place);
  void open_lists(size_t first_pair);
  void list(u32 pair, u32 place) { places_[pairs_[pair].first + pairs_[pair].size++] = place; }

  Worth worth_;
  Poll poll_;
  u16 lookups_ = 0;
  Buffer<Cell> cells_;
  Buffer<u32> widths_, places_;
  Buffer<Pair> pairs_;
  Buffer<u32> slots_;  // Indexes of `pairs_`, where 0 is a pair that is nowhere.
  std::priority_queue<Offer> offers_;
  Buffer<u32> merged_;
  Buffer<Listing> entered_;
  u64 tokens_ = 0;
  bool is_indexed_ = false;
};

}  // namespace isotok

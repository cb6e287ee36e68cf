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
  // Ends the adding. `floor` is a guess that no pair worth less will be wanted, and most pairs
  // are worth less. They are passed over: unless a worth is negative, a pair is worth most when it
  // first forms. If the guess turns out wrong, all pairs are found again, so no result depends on
  // it.
  void index(Score floor);

  // Takes the pair that is worth most, if any is worth something. The lower symbols win a tie. A
  // pair that is taken and not merged is never offered again.
  std::optional<std::pair<Id, Id>> take_best();
  // Replaces the pair, from left to right, by the next new symbol.
  void merge(Id left, Id right);

  u64 tokens() const { return tokens_; }

 private:
  static constexpr Id kWall = (1 << 23) - 1;
  static constexpr u32 kFrequent = 255;

  // A symbol covers as many cells as the first symbols that it was made of. Its first and its last
  // cell hold it, so both neighbours are found without links. Walls stand between the words.
  struct Cell {
    u32 symbol : 23, opens : 1, count : 8;
  };
  // The count of a word whose cells can only say kFrequent.
  struct FrequentWord {
    u32 end;
    u64 count;
  };
  // A pair gains all its places in one step, the one that makes its newer symbol, so they stand
  // together and in order in `places_`. They go stale rather than being removed.
  struct Pair {
    u64 key;
    Score score;
    u32 first, size : 31, taken : 1;
  };
  // What one merge does to the pairs with one neighbour on one side.
  struct Change {
    u32 neighbour;  // Twice its symbol, plus 1 if it follows.
    u32 size;       // The new pair's places; in the end, where the next of them goes.
    Score lost, gained;
  };
  struct Listing {
    u32 change, place;
  };
  struct Offer {
    Score score;
    u64 key;
    bool operator<(const Offer& other) const {
      return score != other.score ? score < other.score : key > other.key;
    }
  };

  u32 after(u32 place) const { return place + widths_[cells_[place].symbol]; }
  Score count_at(u32 place, const FrequentWord*& from) const;
  Score worth_of(u32 first, u32 second) const;
  void step();
  u32& slot_of(u64 key);
  Pair& pair_of(u64 key) { return pairs_[slot_of(key)]; }
  Pair& intern(u64 key);
  bool is_followed(Score score) const { return !floor_ || score >= floor_; }
  void open_list(Pair& pair, u32 size);
  void find_pairs();
  void drop_floor();
  u32 change_of(u32 neighbour);
  void replace(const Pair& pair, Id made);
  void apply_changes(Id left, Id right, Id made);

  Worth worth_;
  bool is_uniform_;  // All places have one worth.
  Poll poll_;
  u16 steps_ = 0;
  Buffer<Cell> cells_;
  Buffer<FrequentWord> frequent_;
  Buffer<u32> widths_, places_;
  Buffer<Pair> pairs_;
  Buffer<u32> slots_;  // Indexes of `pairs_`, where 0 is a pair that is nowhere or passed over.
  std::priority_queue<Offer> offers_;
  Score floor_ = 0;
  Buffer<Change> changes_;
  Buffer<u32> change_numbers_;  // By neighbour, one more than its index in `changes_`.
  Buffer<Listing> entered_;
  u64 tokens_ = 0;
  bool is_indexed_ = false;
};

}  // namespace isotok

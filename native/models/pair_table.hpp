#pragma once

#include <vector>

#include "base/buffer.hpp"
#include "kernels/layouts.hpp"

namespace isotok {

struct Merge {
  Id left, right, id;
  u32 rank;
};

// Owns a `PairLookup`.
class PairTable {
 public:
  PairTable() = default;
  // Of two merges of one pair the later wins. With `numbered`, a value is an index into `merges`;
  // otherwise it is the merged id where ids order the merges as their ranks do.
  PairTable(const std::vector<Merge>& merges, bool numbered);

  static void check_count(size_t merges);

  const PairLookup& lookup() const { return lookup_; }
  MergeResult result(u32 value) const {
    return lookup_.results ? lookup_.results[value] : MergeResult{value, value};
  }
  MergeResult find(u32 left, u32 right) const { return result(lookup_.value(left, right)); }

 private:
  struct Entry {
    u32 left, right, value;
  };

  bool place_all(const std::vector<Entry>& entries);

  Buffer<PairLookup::Slot> slots_;
  Buffer<u32> buckets_;
  Buffer<MergeResult> results_;
  PairLookup lookup_{};
};

}  // namespace isotok

// Short ASCII pieces that encode to one token. Nearly half of the new words in English are such,
// and one lookup spares their merges: " the" gives its id at once. The table may leave any out.
#pragma once

#include <cstring>
#include <span>

#include "base/types.hpp"

namespace isotok {

struct WholeTokens {
  static constexpr size_t kLongest = 13;

  // A byte for each character, interleaved since that takes the fewest steps.
  struct Key {
    u64 low = 0, high = 0;
  };

  // From a key of the piece cache. A piece that no entry can hold gets one that matches none.
  static Key key_of(const u16 (&chars)[16]) {
    u64 fours[4];
    std::memcpy(fours, chars, sizeof fours);
    const u64 excess = ((fours[0] | fours[1] | fours[2]) & 0xFF80FF80FF80FF80) | fours[3] >> 7;
    const u64 unfit = -u64{excess != 0};
    const u64 high = static_cast<u32>(fours[2] | fours[2] >> 24) | fours[3] << 32;
    return {fours[0] | fours[1] << 8 | unfit, high & ~unfit};
  }

  void prefetch(Key key) const { __builtin_prefetch(&buckets[index(key)]); }

  Id find(Key key) const {
    u64 found = 0;
    for (const Key entry : buckets[index(key)].entries)
      found |= entry.high & -u64{!((entry.low ^ key.low) | (entry.high ^ key.high) << kIdWidth)};
    return static_cast<Id>(found >> kIdShift) - 1;
  }

  static constexpr u32 kWays = 4, kIdShift = 8 * (kLongest - 8), kIdWidth = 64 - kIdShift;

  // The id plus 1 lies above an entry's characters.
  struct Bucket {
    Key entries[kWays];
  };

  size_t index(Key key) const {
    const u64 hash = (key.low ^ key.low >> 29 ^ key.high * 0x2D358DCCAA6C78A5) * 0x9E3779B97F4A7C15;
    return (hash >> 32) * buckets.size() >> 32;
  }

  std::span<const Bucket> buckets;
};

}  // namespace isotok

// Short pieces of compact text that encode to one token. A third of the new words in English are
// such, and one lookup spares their merges: " the" gives its id at once. The table may leave any
// out.
#pragma once

#include <cstring>
#include <span>

#include "base/types.hpp"

namespace isotok {

struct WholeTokens {
  static constexpr size_t kKeyBytes = 16, kLongest = 13;
  static constexpr u32 kWays = 4, kIdShift = 8 * (kLongest - 8), kIdWidth = 64 - kIdShift;

  struct Key {
    u64 low = 0, high = 0;
  };

  // From a key of the piece cache. A piece that is too long gets one that matches no entry.
  static Key key_of(const u8 (&bytes)[kKeyBytes]) {
    u64 words[2];
    std::memcpy(words, bytes, sizeof words);
    return {words[0] | -u64{words[1] >> kIdShift != 0}, words[1]};
  }

  void prefetch_bucket(Key key) const { prefetch(&buckets[index(key)]); }

  Id find(Key key) const {
    u64 found = 0;
    for (const Key entry : buckets[index(key)].entries)
      found |= entry.high & -u64{!((entry.low ^ key.low) | (entry.high ^ key.high) << kIdWidth)};
    return static_cast<Id>(found >> kIdShift) - 1;
  }

  // The id plus 1 lies above an entry's characters.
  struct Bucket {
    Key entries[kWays];
  };

  size_t index(Key key) const {
    const u64 hash = (key.low ^ key.low >> 29 ^ key.high * 0x2D358DCCAA6C78A5) * kGolden;
    return (hash >> 32) * buckets.size() >> 32;
  }

  std::span<const Bucket> buckets;
};

}  // namespace isotok

#pragma once

#include "base/types.hpp"

namespace isotok {

constexpr u32 kIdBits = 21, kValueBits = 22;
constexpr u32 kNoSymbol = (1u << kIdBits) - 1;
constexpr u32 kNoPair = (1u << kValueBits) - 1;

struct MergeResult {
  u32 rank;
  Id id;
};

// A perfect hash from two symbols to a value, so that a lookup has no branch to mispredict. All its
// arithmetic has 32 bits, so that vectors can do eight lookups at once.
struct PairTable {
  static constexpr u32 kSmall = 256;

  // Both symbols, and below them the value.
  struct Slot {
    u32 low, high;
  };

  const Slot* slots;
  // The high half steers a bucket's keys to free slots. The low half has a bit for each key, so
  // that most pairs that do not merge read slot 0 and leave the cache alone.
  const u32* buckets;
  // The values of all pairs of symbols below kSmall, as bytes mostly are; null if none of them
  // merges.
  const u32* small_pairs;
  u32 seeds[4];
  u32 bucket_shift, slot_shift;
  // What each value stands for. Null where the value is both the rank and the merged id.
  const MergeResult* results;
  u32 absent;     // The value of a pair that does not merge; its rank is kNoPair.
  bool has_ties;  // Otherwise a lower value is a lower rank.

  ISOTOK_INLINE static Slot slot_of(u32 left, u32 right, u32 value) {
    return {right << kValueBits | value, left << (32 - kIdBits) | right >> (32 - kValueBits)};
  }
  // `T` is u32 or a vector of them.
  template <class T>
  ISOTOK_INLINE T hash(T left, T right) const {
    return left * seeds[0] + right * seeds[1];
  }
  ISOTOK_INLINE auto bucket(auto hash) const { return hash >> bucket_shift; }
  ISOTOK_INLINE auto filter_bit(auto hash) const { return hash >> (bucket_shift - 4) & 15; }
  template <class T>
  ISOTOK_INLINE T place(T left, T right, T pilot) const {
    return ((left * seeds[2] + right * seeds[3]) ^ pilot) * 0x2C1B3C6D >> slot_shift;
  }
  template <class T>
  ISOTOK_INLINE T slot(T left, T right, T hash, T bucket_entry) const {
    return place(left, right, bucket_entry >> 16) & -(bucket_entry >> filter_bit(hash) & 1);
  }
  template <class T>
  ISOTOK_INLINE T value_in(T low, T high, T left, T right) const {
    const T stray = high ^ (left << (32 - kIdBits) | right >> (32 - kValueBits));
    // The top bit of x | -x is set unless x is 0.
    const T difference = (low ^ right << kValueBits) | stray | -stray;
    return difference < absent ? difference : absent;
  }
  ISOTOK_INLINE u32 value(u32 left, u32 right) const {
    const u32 mixed = hash(left, right);
    const Slot found = slots[slot(left, right, mixed, buckets[bucket(mixed)])];
    return value_in(found.low, found.high, left, right);
  }
  ISOTOK_INLINE MergeResult result(u32 value) const {
    return results ? results[value] : MergeResult{value, value};
  }
  ISOTOK_INLINE MergeResult find(u32 left, u32 right) const { return result(value(left, right)); }
};

}  // namespace isotok

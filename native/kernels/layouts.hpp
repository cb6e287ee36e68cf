// The data that kernels share with the classes that own it.
#pragma once

#include "base/types.hpp"

namespace isotok {

// The piece cache

constexpr u16 kWide = 0xFFFF;
constexpr u32 kKeyChars = 16, kSlotIds = 7;
constexpr size_t kProbeBatch = 2048;

struct alignas(64) Slot {
  u16 key[kKeyChars];  // Zero past `size`.
  Id ids[kSlotIds];
  u16 size;
  u16 count;
};

struct ProbeInput {
  const u16* chars;
  // Piece i is starts[i] to ends[i]. At most kProbeBatch of them.
  const u32 *starts, *ends;
  size_t pieces;
  const Slot* slots;
  u32 shift;  // Turns a 32-bit hash into a slot's index.
};

struct Miss {
  u32 piece;
  u32 slot;
  u32 position;  // How many ids the pieces before it gave.
};

struct Probed {
  size_t ids, misses;
};

// Merging

constexpr u32 kIdBits = 21, kValueBits = 22;
constexpr u32 kNoSymbol = (1u << kIdBits) - 1;
constexpr u32 kNoPair = (1u << kValueBits) - 1;

struct MergeResult {
  u32 rank;
  Id id;
};

// A perfect hash from two symbols to a value, so that a lookup has no branch to mispredict.
struct PairLookup {
  const u64* slots;
  // The high half steers a bucket's keys to free slots. The low half has a bit for each key, so
  // that most pairs that do not merge read slot 0 and leave the cache alone.
  const u32* buckets;
  u64 seed;
  u32 bucket_shift, slot_shift;
  // What each value stands for. Null where the value is both the rank and the merged id.
  const MergeResult* results;
  u32 absent;  // The value of a pair that does not merge; its rank is kNoPair.

  ISOTOK_INLINE static u64 key(u32 left, u32 right) { return u64{left} << kIdBits | right; }
  ISOTOK_INLINE static u32 filter_bit(u64 hash) { return hash >> 36 & 15; }
  ISOTOK_INLINE u32 place(u64 hash, u32 pilot) const {
    return static_cast<u32>((hash ^ pilot) * 0xD6E8FEB86659FD93 >> slot_shift);
  }
  ISOTOK_INLINE const u32* bucket(u64 key) const { return buckets + (key * seed >> bucket_shift); }
  ISOTOK_INLINE u32 slot(u64 key) const {
    const u32 entry = *bucket(key);
    return place(key * seed, entry >> 16) & -(entry >> filter_bit(key * seed) & 1);
  }
  ISOTOK_INLINE u32 value_in(u32 slot, u64 key) const {
    const u64 difference = slots[slot] ^ (key << kValueBits);
    return static_cast<u32>(difference < absent ? difference : absent);
  }
  ISOTOK_INLINE u32 value(u32 left, u32 right) const {
    return value_in(slot(key(left, right)), key(left, right));
  }
};

constexpr u32 kShortWord = 16, kMediumWord = 56;
constexpr size_t kMergeBatch = 64;

// A word while it merges. Its symbols stand at 1 to `size`, between two that never merge.
template <u32 Capacity>
struct MergeWord {
  // Rank and position of the pair that starts at each position; then each pair's table value.
  u32 order[2 * (Capacity + 2)];
  u32 symbols[Capacity + 2];
  u32 size;
  u32 last_value;  // Of the last merge made, where the table has `results`.
  u64 alive;       // A bit for each position that still holds a symbol.
};

// Vocabulary cuts

// The low 10 bits of a mask are kinds of last byte, the high 6 kinds of first byte.
constexpr u16 kLastByteBits = 0x03FF, kFirstByteBits = 0xFC00, kAnyByte = 0xFFFF;

struct CharEdges {
  u16 own;      // The kinds of this character's first and last byte.
  u16 thieves;  // The kinds of neighbouring byte that may merge with a part of it.

  ISOTOK_INLINE bool may_break(u32 own_before, u32 own_after) const {
    return (thieves & ((own_before & kLastByteBits) | (own_after & kFirstByteBits))) != 0;
  }
};

struct Junctions {
  static constexpr u32 kBits = 20, kMultiplier = 0x9E3779B1;

  const CharEdges* edges;  // For the first plane; kWide's say that anything may happen.
  const u32* spanned;      // A bit set over hashed pairs. A false hit only costs a cut.

  ISOTOK_INLINE static u32 bit(u32 left, u32 right) {
    return (left | right << 16) * kMultiplier >> (32 - kBits);
  }
  ISOTOK_INLINE bool may_span(u32 left, u32 right) const {
    return spanned[bit(left, right) / 32] >> (bit(left, right) % 32) & 1;
  }
};

}  // namespace isotok

// The data that kernels share with the classes that own it.
#pragma once

#include "base/types.hpp"

namespace isotok {

// Splitting

// How a pattern of GPT-2's family splits. `pattern/word_rules.py` explains the fields.
struct WordRules {
  static constexpr u32 kClasses = 32;
  // A class with no role is a sign. One that is both a letter and a digit is foreign to the rules.
  static constexpr u8 kLetter = 1, kUpper = 2, kDigit = 4, kSpace = 8, kBlank = 16, kBreak = 32,
                      kTail = 64, kApostrophe = 128;

  u8 roles[kClasses];
  u8 letters[kClasses];  // What a class stands for in a contraction.
  bool knows_lines, groups_digits, joins_contractions, keeps_last_spaces;
};

// The piece cache

constexpr u16 kWide = 0xFFFF;
constexpr u32 kKeyChars = 16, kSlotIds = 7;
constexpr size_t kProbeBatch = 8192;

// A key is a piece's characters, none of them 0, and then zeros. A stored key ends with a zero, so
// no piece of kKeyChars characters or more matches one, and no piece matches a key of only zeros.
struct alignas(64) Slot {
  u16 key[kKeyChars];
  Id ids[kSlotIds];
  u32 count;
};

struct ProbeInput {
  const u16* chars;
  // Piece i is starts[i] to ends[i]. At most kProbeBatch of them, and seven more that are only
  // read.
  const u32 *starts, *ends;
  size_t pieces;
  Slot* slots;
  u32 shift;  // Turns a 32-bit hash into a slot's index.
};

struct Miss {
  u16 key[kKeyChars];
  Slot* slot;
  u32 piece;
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

// A perfect hash from two symbols to a value, so that a lookup has no branch to mispredict. All its
// arithmetic has 32 bits, so that vectors can do eight lookups at once.
struct PairLookup {
  // Both symbols, and below them the value.
  struct Slot {
    u32 low, high;
  };

  const Slot* slots;
  // The high half steers a bucket's keys to free slots. The low half has a bit for each key, so
  // that most pairs that do not merge read slot 0 and leave the cache alone.
  const u32* buckets;
  u32 seeds[4];
  u32 bucket_shift, slot_shift;
  // What each value stands for. Null where the value is both the rank and the merged id.
  const MergeResult* results;
  u32 absent;  // The value of a pair that does not merge; its rank is kNoPair.

  ISOTOK_INLINE static Slot slot_of(u32 left, u32 right, u32 value) {
    return {right << kValueBits | value, left << (32 - kIdBits) | right >> (32 - kValueBits)};
  }
  ISOTOK_INLINE u32 hash(u32 left, u32 right) const { return left * seeds[0] + right * seeds[1]; }
  ISOTOK_INLINE u32 bucket(u32 hash) const { return hash >> bucket_shift; }
  ISOTOK_INLINE u32 filter_bit(u32 hash) const { return hash >> (bucket_shift - 4) & 15; }
  ISOTOK_INLINE u32 place(u32 left, u32 right, u32 pilot) const {
    return ((left * seeds[2] + right * seeds[3]) ^ pilot) * 0x2C1B3C6D >> slot_shift;
  }
  ISOTOK_INLINE u32 slot(u32 left, u32 right, u32 hash, u32 bucket_entry) const {
    return place(left, right, bucket_entry >> 16) & -(bucket_entry >> filter_bit(hash) & 1);
  }
  ISOTOK_INLINE u32 value_in(Slot found, u32 left, u32 right) const {
    const Slot wanted = slot_of(left, right, 0);
    const u32 difference = (found.low ^ wanted.low) | -u32{found.high != wanted.high};
    return difference < absent ? difference : absent;
  }
  ISOTOK_INLINE u32 value(u32 left, u32 right) const {
    const u32 mixed = hash(left, right);
    return value_in(slots[slot(left, right, mixed, buckets[bucket(mixed)])], left, right);
  }
};

constexpr u32 kShortWord = 16, kMediumWord = 56;
constexpr size_t kMergeBatch = 128;

// A word while it merges. Its symbols stand at 1 to `size`, between two that never merge.
template <u32 Capacity>
struct MergeWord {
  static constexpr u32 kValues = Capacity + 2;

  // Rank and position of the pair that starts at each position; then each pair's table value.
  u32 order[2 * kValues];
  u32 symbols[Capacity + 2];
  u32 size;
  u32 last_value;  // Of the last merge made, where the table has `results`.
  u64 alive;       // A bit for each position that still holds a symbol.
};

// Vocabulary cuts

// Characters fall into 20 kinds by their last byte, and 12 by what comes before it. A mask has a
// bit for each kind.
struct CharEdges {
  static constexpr u32 kLastKinds = 20, kLastMask = (1u << kLastKinds) - 1;
  // The thieves of a character that follows no rule; it may also pass for any kind.
  static constexpr u32 kIrregular = kNone;

  ISOTOK_INLINE static u32 last_kind(u32 c) {
    return (1 + (((c & 63) * 0x9E37 & 0xFFFF) * (kLastKinds - 1) >> 16)) & -u32{c >= 0x80};
  }
  ISOTOK_INLINE static u32 first_kind(u32 c) {
    return kLastKinds + (((c >> 6) * 0x9E37 & 0xFFFF) * (32 - kLastKinds) >> 16);
  }
  ISOTOK_INLINE static u32 own_kinds(u32 c, u32 thieves) {
    return 1u << last_kind(c) | 1u << first_kind(c) | -u32{thieves == kIrregular};
  }
  // Not 0 if a neighbour may break the character.
  ISOTOK_INLINE static u32 near(u32 thieves, u32 kinds_before, u32 kinds_after) {
    return thieves & ((kinds_before & kLastMask) | (kinds_after & ~kLastMask));
  }

  u32 thieves;  // The kinds of neighbour that may merge with a part of this character.
  u32 last : 5, first : 5;
  u32 whole : 22;  // The token to start from, or kNoSymbol.
};

struct Junctions {
  static constexpr u32 kBits = 20, kMultiplier = 0x9E3779B1, kScriptSize = 128;

  const CharEdges* chars;  // For the first plane; kWide is irregular.
  const u32* spanned;      // A bit set over hashed pairs. A false hit only costs a cut.
  const bool* is_dense;    // For each kScriptSize code points: many merges join two of them.

  ISOTOK_INLINE static u32 bit(u32 left, u32 right) {
    return (left | right << 16) * kMultiplier >> (32 - kBits);
  }
  ISOTOK_INLINE bool may_span(u32 left, u32 right) const {
    return spanned[bit(left, right) / 32] >> (bit(left, right) % 32) & 1;
  }
};

}  // namespace isotok

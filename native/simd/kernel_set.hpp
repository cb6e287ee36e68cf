// The innermost loops. They are compiled once for each processor, and one set is chosen at run
// time. Kernels may read and write up to a `Buffer`'s slack past an array's end.
#pragma once

#include "image/char_table.hpp"
#include "image/cut_table.hpp"
#include "image/pair_table.hpp"

namespace isotok {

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

struct Kernels {
  // Copies 1, 2 or 4 bytes a character, without reading past the source. False on a surrogate.
  bool (*widen)(const void* source, u32 width, size_t size, Char* out);
  // NUL, characters past the first plane and events become kWide.
  void (*narrow)(const Char* chars, size_t size, u16* out);
  // False only if every value is 0.
  bool (*classify)(const CharTable<u8>& table, const Char* chars, size_t size, u8* out);
  // Copies `flags` to `out` with the rules' cuts added. `symbols` are twice each character's class.
  // False if one is foreign to the rules.
  bool (*cut_words)(const WordRules& rules, const u8* symbols, const u8* flags, size_t size,
                    u8* out);
  // Writes where the pieces that are not dropped start and end, and returns how many there are.
  // If none is dropped, `ends` is pointed into `starts`.
  size_t (*find_pieces)(const u8* flags, size_t size, u32* starts, u32*& ends);
  void (*cut_by_vocabulary)(const CutTable& cut_table, const u16* chars, size_t size, u8* flags);
  // Writes the ids of the pieces that the cache holds, and lists the others.
  Probed (*probe)(const ProbeInput& input, Id* ids, Miss* misses);
  void (*merge_short)(const PairTable& pairs, MergeWord<kShortWord>* words, size_t count);
  void (*merge_medium)(const PairTable& pairs, MergeWord<kMediumWord>* words, size_t count);
};

extern const Kernels kPortableKernels, kAvx2Kernels;

inline const Kernels& select_kernels([[maybe_unused]] bool vectors) {
#ifdef ISOTOK_HAS_AVX2
  if (vectors && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
    return kAvx2Kernels;
#endif
  return kPortableKernels;
}

}  // namespace isotok

// The innermost loops. They are compiled once for each processor, and one set is chosen at run
// time. Kernels may read and write up to a `Buffer`'s slack past an array's end.
#pragma once

#include "base/compact.hpp"
#include "image/char_table.hpp"
#include "image/cut_table.hpp"
#include "image/pair_table.hpp"

namespace isotok {

constexpr u32 kKeyChars = 16;
constexpr size_t kProbeBatch = 8192, kCacheLine = 64, kMergeMemory = 144 << 10;

// `CodeUnit` is u8 for compact text and u16 for narrow text.
//
// A key is a piece's characters, none of them 0, and then zeros. A stored key ends with a zero, so
// no piece of kKeyChars characters or more matches one, and no piece matches a key of only zeros.
template <class CodeUnit>
struct alignas(32 * sizeof(CodeUnit)) Slot {
  static constexpr u32 kIds = 4 * sizeof(CodeUnit), kWays = 2 / sizeof(CodeUnit), kCountShift = 24;

  // The number of ids lies above the last of them. 0 in a free slot.
  ISOTOK_INLINE u32& tail() { return ids[kIds - 1]; }

  CodeUnit key[kKeyChars];
  Id ids[kIds];
};

template <class CodeUnit>
ISOTOK_INLINE Slot<CodeUnit>* first_way(Slot<CodeUnit>* slot) {
  return reinterpret_cast<Slot<CodeUnit>*>(reinterpret_cast<size_t>(slot) & ~(kCacheLine - 1));
}

template <class CodeUnit>
struct ProbeInput {
  const CodeUnit* chars;
  // Piece i is starts[i] to ends[i]. At most kProbeBatch of them, and seven more that are only
  // read.
  const u32 *starts, *ends;
  size_t pieces;
  Slot<CodeUnit>* slots;
  u32 shift;  // Turns a 32-bit hash into the index of a cache line.
};

template <class CodeUnit>
struct Miss {
  CodeUnit key[kKeyChars];
  Slot<CodeUnit>* slot;  // Where it is to be stored.
  u32 piece;
  u32 position;  // How many ids the pieces before it gave.
};

struct Probed {
  size_t ids, misses;
};

// A word of 1 to kLongestWord symbols in an array, where it has room for kWordRoom at least.
struct MergeWord {
  static constexpr u32 kLongestWord = 127, kWordRoom = 4;

  u32 first, size;
  u32 last_value;  // Of the last merge made.
};

// Set for the characters that `read_ascii` leaves to its caller. Symbols are even, so the bit is
// free.
constexpr u8 kUnusual = 1;

struct Kernels {
  const char* name;
  // Copies 1, 2 or 4 bytes a character, without reading past the source. False on a surrogate.
  bool (*widen)(const void* source, u32 width, size_t size, Char* out);
  // Copies a source's ASCII to `bytes`, with 0x7F for all else, and looks those up in `table`.
  // Lists the places that get kUnusual and returns their number, or stops once that is above
  // `most`.
  size_t (*read_ascii)(const void* source, u32 width, size_t size, const u8* table, u8* bytes,
                       u8* symbols, u32* unusual, size_t most);
  // NUL, characters past the first plane and events become kWide.
  void (*narrow)(const Char* chars, size_t size, u16* out);
  // Returns how many characters have no byte, events aside, or stops once they are too many.
  size_t (*compact)(const Char* chars, size_t size, u8* out);
  // The way back. `others` holds the characters that have no byte, each at its place; it may be
  // `out`.
  void (*expand)(const u8* bytes, const Char* others, size_t size, Char* out);
  // False only if every value is 0.
  bool (*classify)(const CharTable<u8>& table, const Char* chars, size_t size, u8* out);
  // Copies `flags` to `out` with the rules' cuts added. `symbols` are twice each character's class.
  // False if one is foreign to the rules.
  bool (*cut_words)(const WordRules& rules, const u8* symbols, const u8* flags, size_t size,
                    u8* out);
  // Writes where the pieces that are not dropped start and end, and returns how many there are.
  // If none is dropped, `ends` is pointed into `starts`.
  size_t (*find_pieces)(const u8* flags, size_t size, u32* starts, u32*& ends);
  // These return `flags` with the vocabulary's cuts added, which are written to `out` if need be.
  const u8* (*cut_narrow)(const CutTable& cut_table, const u16* chars, size_t size, const u8* flags,
                          u8* out);
  const u8* (*cut_compact)(const CutTable& cut_table, const u8* bytes, size_t size, const u8* flags,
                           u8* out);
  // These write the ids of the pieces that the cache holds, and list the others.
  Probed (*probe_narrow)(const ProbeInput<u16>& input, Id* ids, Miss<u16>* misses);
  Probed (*probe_compact)(const ProbeInput<u8>& input, Id* ids, Miss<u8>* misses);
  // Leaves each word's tokens in the place of its symbols, and their number as its size.
  // `memory` is kMergeMemory bytes that start a cache line.
  void (*merge)(const PairTable& pairs, u32* symbols, MergeWord* words, size_t count, void* memory);
};

extern const Kernels kPortableKernels, kAvx2Kernels, kAvx512Kernels, kNeonKernels;

}  // namespace isotok

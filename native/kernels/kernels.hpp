// The innermost loops. kernels.cpp is compiled twice, for AVX2 and for any processor, and one set
// is chosen at run time. Kernels may read and write up to a `Buffer`'s slack past an array's end.
#pragma once

#include "base/types.hpp"
#include "kernels/layouts.hpp"

namespace isotok {

struct Kernels {
  // Copies 1, 2 or 4 bytes a character, without reading past the source. False on a surrogate.
  bool (*widen)(const void* source, u32 width, size_t size, Char* out);
  // NUL, characters past the first plane and events become kWide.
  void (*narrow)(const Char* chars, size_t size, u16* out);
  // False only if every value is 0.
  bool (*classify)(const CharLookup<u8>& table, const Char* chars, size_t size, u8* out);
  // Copies `marks` to `out` with the rules' cuts added. `symbols` are twice each character's class.
  // False if one is foreign to the rules.
  bool (*cut_words)(const WordRules& rules, const u8* symbols, const u8* marks, size_t size,
                    u8* out);
  // Writes where the pieces that are not dropped start and end, and returns how many there are.
  // If none is dropped, `ends` is pointed into `starts`.
  size_t (*find_pieces)(const u8* marks, size_t size, u32* starts, u32*& ends);
  void (*cut_junctions)(const Junctions& junctions, const u16* chars, size_t size, u8* marks);
  // Writes the ids of the pieces that the cache holds, and lists the others.
  Probed (*probe)(const ProbeInput& input, Id* ids, Miss* misses);
  void (*merge_short)(const PairLookup& pairs, MergeWord<kShortWord>* words, size_t count);
  void (*merge_medium)(const PairLookup& pairs, MergeWord<kMediumWord>* words, size_t count);
};

extern const Kernels kPortableKernels, kAvx2Kernels;

const Kernels& select_kernels(bool vectors);

}  // namespace isotok

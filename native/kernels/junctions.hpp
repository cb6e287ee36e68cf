// Adds the cuts that the vocabulary allows. `models/bpe_chars.hpp` says why they are exact.
#pragma once

#include "kernels/vectors.hpp"

namespace isotok {
namespace {

// Words that the pattern has already made short gain less from cuts than finding them costs.
ISOTOK_INLINE bool is_split_finely(const u16* chars, const u8* marks) {
  u64 all = 0;
  for (int i = 0; i < 32; i += 4) all |= load64(chars + i);
  return (all & 0xFF80FF80FF80FF80) == 0 && __builtin_popcount(cut_bits(marks)) > 1;
}

// `chars` has two readable characters on either side.
void cut_junctions(const Junctions& shared, const u16* __restrict chars, size_t size,
                   u8* __restrict marks) {
  const Junctions junctions = shared;
  const CharEdges* edges = junctions.edges;
  for (size_t block = 0; block < size; block += 32) {
    const u16* at = chars + block;
    if (is_split_finely(at, marks + block)) continue;
    CharEdges before = edges[at[-1]], current = edges[at[0]];
    bool before_breaks = before.may_break(edges[at[-2]].own, current.own);
#pragma GCC unroll 8
    for (int i = 0; i < 32; ++i) {
      const CharEdges after = edges[at[i + 1]];
      const bool breaks = current.may_break(before.own, after.own);
      marks[block + i] |= !(before_breaks | breaks | junctions.may_span(at[i - 1], at[i]));
      before_breaks = breaks;
      before = current;
      current = after;
    }
  }
}

}  // namespace
}  // namespace isotok

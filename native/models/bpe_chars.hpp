// What a BPE vocabulary does at the edges of characters. Two shortcuts rest on it.
//
// Whole characters. In a byte-level vocabulary a character's bytes merge among themselves unless a
// neighbour merges with a part of it first. That takes a merge whose rank is no higher than those
// that use the part up, and `CharEdges::thieves` lists the neighbouring bytes that have one. If
// no thief is near, and every merge that uses the finished character ranks after those that make
// it, merging may start from the character's token.
//
// Vocabulary cuts. The first merge across the place between two unbroken characters joins a token
// that ends with the one to a token that starts with the other. If no merge does, none ever crosses
// there, and the two sides encode independently.
#pragma once

#include "models/model.hpp"
#include "models/pair_table.hpp"

namespace isotok {

class BpeChars {
 public:
  // Allows neither shortcut.
  BpeChars();

  // `merges` are the effective ones, in order. `byte_ids` are the symbols of a byte-level model.
  void study_bytes(const Vocabulary& vocabulary, const std::vector<Merge>& merges,
                   const PairTable& pairs, const std::array<Id, 256>& byte_ids);
  // `has_inert_fallback`: a character without a token becomes byte tokens that never merge.
  void study_chars(const Vocabulary& vocabulary, const std::vector<Merge>& merges,
                   std::vector<Id> single_ids, bool has_inert_fallback);
  void forbid_cuts_in(Chars text);

  static u16 narrow(Char c) { return static_cast<u16>(std::min<Char>(c, kWide)); }
  const CharEdges& edges(Char c) const { return edges_[narrow(c)]; }
  // The token to start from, or kNone.
  Id whole(Char c) const { return whole_[narrow(c)]; }
  Junctions junctions() const { return {edges_.data(), spanned_.data()}; }

 private:
  void span(Char left, Char right);

  std::vector<CharEdges> edges_;
  std::vector<Id> whole_;
  std::vector<u32> spanned_;
};

}  // namespace isotok

// What a BPE vocabulary does at the edges of characters. Two shortcuts rest on it.
//
// Whole characters. In a byte-level vocabulary a character's bytes merge among themselves unless a
// neighbour merges with a part of it first. That takes a merge whose rank is no higher than those
// that use the part up, and `CharEdges::thieves` lists the neighbours that have one. If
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
                   const std::vector<Id>& single_ids, bool has_inert_fallback);
  void forbid_cuts_in(Chars text);

  const CharEdges& operator[](Char c) const { return chars_[std::min<Char>(c, kWide)]; }
  bool separates(Char left, Char right) const;
  Junctions junctions() const { return {chars_.data(), spanned_.data(), is_dense_}; }

 private:
  void span(Char left, Char right);

  Buffer<CharEdges> chars_;
  std::vector<u32> spanned_;
  static constexpr size_t kScripts = kPlaneSize / Junctions::kScriptSize;
  u32 merges_within_[kScripts] = {};
  bool is_dense_[kScripts] = {};
};

}  // namespace isotok

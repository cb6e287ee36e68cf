// Every pointer in each view, so that a view can be written to a file and pointed at its mapping.
// A pointer that is missing here would dangle in the next process.
#pragma once

#include "image/models.hpp"
#include "image/steps.hpp"
#include "image/token_table.hpp"

namespace isotok {

// `move` takes an address, and gives the one to put in its place.
template <class Move>
struct PointerMover {
  template <class... T>
  void all(T&... members) const {
    (in(members), ...);
  }

  template <class T>
  void in(const T*& pointer) const {
    pointer = static_cast<const T*>(move(static_cast<const void*>(pointer)));
  }
  template <class T>
  void in(std::span<const T>& view) const {
    view = {static_cast<const T*>(move(static_cast<const void*>(view.data()))), view.size()};
  }
  void in(Chars& view) const {
    view = {static_cast<const Char*>(move(static_cast<const void*>(view.data()))), view.size()};
  }

  template <class T>
  void in(CharTable<T>& t) const {
    all(t.plane, t.starts, t.values);
  }
  void in(Trie& t) const { all(t.codes, t.nodes); }
  void in(BackwardKeys& t) const { all(t.trie, t.states); }
  void in(KeySet& t) const { all(t.trie, t.firsts, t.inner_pairs, t.long_keys); }
  void in(Strings& t) const { all(t.chars, t.starts); }
  void in(PairTable& t) const { all(t.slots, t.buckets, t.small_pairs, t.results); }
  void in(Charsmap& t) const { all(t.units, t.replacements, t.replacement_at, t.kinds); }

  void in(AddedTokenTables& t) const { all(t.tokens, t.keys, t.lasts, t.word, t.space); }
  void in(CharMapTables& t) const { all(t.changes, t.indexes, t.replacements); }
  void in(UnicodeFormTables& t) const {
    all(t.classes, t.decomposition_numbers, t.decompositions, t.compositions, t.checks);
  }
  void in(SplitterTables& t) const { all(t.symbols, t.automata, t.entries); }
  void in(ReplaceTables& t) const { all(t.matcher, t.content); }
  void in(RewriteTables& t) const { all(t.keys, t.values); }
  void in(PrecompiledTables& t) const { all(t.charsmap, t.graphemes); }
  void in(SentencePieceTables& t) const { all(t.charsmap, t.protected_tokens); }
  void in(Substitution&) const {}
  void in(MetaspaceRule&) const {}

  void in(Vocabulary& t) const { all(t.chars, t.places, t.slots, t.added); }
  void in(ModelTables& t) const { all(t.vocabulary, t.control.members, t.extents.tokens); }
  void in(BpeTables& t) const {
    all(static_cast<ModelTables&>(t), t.prefix, t.suffix, t.reserved.members, t.pairs, t.cuts.chars,
        t.cuts.crossed, t.cuts.is_dense, t.cuts.compact, t.unreachable, t.whole_tokens.buckets,
        t.listed_merges);
  }
  void in(UnigramTables& t) const { all(static_cast<ModelTables&>(t), t.trie, t.scores); }
  void in(WordPieceTables& t) const { all(static_cast<ModelTables&>(t), t.trie); }
  void in(TokenTable& t) const { all(t.entries, t.long_bytes); }

  Move move;
};

void move_pointers(auto& tables, auto move) { PointerMover<decltype(move)>{move}.in(tables); }

}  // namespace isotok

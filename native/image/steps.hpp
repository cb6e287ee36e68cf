// The tables of the steps before the model.
#pragma once

#include "image/charsmap.hpp"
#include "image/pair_table.hpp"
#include "image/trie.hpp"

namespace isotok {

struct Strings {
  Chars operator[](size_t i) const { return {chars + starts[i], starts[i + 1] - starts[i]}; }

  const Char* chars;
  const u32* starts;
};

struct AddedToken {
  Id id;
  bool is_control, single_word, lstrip, rstrip;
  u32 turn;  // With `longest_first`, its place in the order in which tokens are looked for.
};

struct AddedTokenTables {
  std::span<const AddedToken> tokens;
  KeySet keys;
  CharTable<u8> lasts, word, space;
  bool has_ordinary, strips, longest_first;
};

struct CharMapTables {
  CharTable<u8> changes;
  CharTable<u32> indexes;
  Strings replacements;  // kCodePoints stands for the character that is replaced.
};

struct UnicodeFormTables {
  static constexpr u8 kMayChange = 255;

  CharTable<u8> classes;
  CharTable<u16> decomposition_numbers;  // From 1.
  Strings decompositions;
  bool composes;
  PairTable compositions;
  // kMayChange, or the combining class of a character that only reordering can move. At a 0,
  // nothing before interacts with anything after.
  CharTable<u8> checks;
};

// Where an automaton's tables lie in `SplitterTables::entries`.
struct AutomatonLayout {
  u32 classes, stride;
  Span left, backward, forward;  // `left` is empty for a pattern that never looks behind.
  // The same automaton in steps of two characters, if that fits the entries. A backward entry has
  // the next row from bit 12 up, and below it a column of the forward table. A forward entry has
  // the next row in its high half and two characters' flags in its low.
  Span backward_pairs, forward_pairs;
  // Rules that give the same flags sooner, on the characters that they know.
  bool has_words;
  WordRules words;
};

struct SplitterTables {
  CharTable<u8> symbols;  // Twice each character's class.
  std::span<const AutomatonLayout> automata;
  std::span<const u32> entries;
};

struct ReplaceTables {
  SplitterTables matcher;
  Chars content;
};

struct RewriteTables {
  KeySet keys;
  Strings values;
};

struct PrecompiledTables {
  Charsmap charsmap;
  CharTable<u8> graphemes;  // The values follow `normalizers.py`'s _GRAPHEME_CLASSES.
};

struct SentencePieceTables {
  struct Options {
    bool add_dummy_prefix, remove_extra_whitespaces, escape_whitespaces, whitespace_as_suffix;
  };

  Charsmap charsmap;
  KeySet protected_tokens;
  Options options;
};

struct Substitution {
  Char from, to;
};

struct MetaspaceRule {
  // Only kEvery puts a metaspace before a piece that starts with one.
  enum class Scheme { kAlways, kFirst, kNever, kEvery };

  Char metaspace;
  Scheme scheme;
};

}  // namespace isotok

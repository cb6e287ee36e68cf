// The tables of each model.
#pragma once

#include <array>

#include "image/cut_table.hpp"
#include "image/extents.hpp"
#include "image/pair_table.hpp"
#include "image/trie.hpp"
#include "image/vocabulary.hpp"
#include "image/whole_tokens.hpp"

namespace isotok {

using ByteIds = std::array<Id, 256>;  // kNone for a byte without a token.

struct ModelTables {
  Vocabulary vocabulary;
  IdSet control;
  Id unknown;
  Extents extents{};
};

struct BpeOptions : ModelTables {
  // Tokens are spelled in the byte alphabet, and pieces are not yet.
  bool byte_level;
  // Without an unknown token: leave out what has no token, as tokenizers does, or raise an error.
  bool drop_unknown;
  bool keep_gaps;  // No merge crosses what was left out.
  bool fuse_unknown, byte_fallback, ignore_merges;
  Chars prefix, suffix;
  IdSet reserved;
};

struct BpeTables : BpeOptions {
  ByteIds fallback_ids{};
  // What `spell_quickly` makes of a byte: its own symbol or its fallback token.
  ByteIds byte_ids{};
  // No prefix or suffix, and no merge uses a token that stands in for other text.
  bool is_plain = false;
  bool may_yield_control = false, has_unreachable = false;
  PairTable pairs{};
  CutTable cuts{};
  // With `ignore_merges`, the tokens that a piece may equal but that merging would not give.
  Trie unreachable{};
  WholeTokens whole_tokens{};
  // Both ids of each merge that the file lists, from which the description can be made again.
  std::span<const Id> listed_merges{};
};

struct UnigramTables : ModelTables {
  // Set on a control token's id in the trie. kNone has it too, so one test finds both rare cases.
  static constexpr Id kControl = 1u << 31;

  Trie trie;
  std::span<const double> scores;
  ByteIds byte_ids;
  size_t longest;
  double unknown_score;
  bool byte_fallback;
  // Sum as sentencepiece does, in 32-bit floats, rather than as tokenizers does.
  bool scores_whole_text;
};

struct WordPieceTables : ModelTables {
  Trie trie;
  u32 continuation;  // The node after the prefix; 0, which has no children, if there is none.
  size_t max_chars;
};

}  // namespace isotok

// The two ways in which the references apply a charsmap.
#pragma once

#include "image/charsmap.hpp"
#include "normalize/normalizer.hpp"

namespace isotok {

// tokenizers: a grapheme of under six bytes is replaced whole by its shortest matching prefix;
// all other characters are mapped alone. With a rule for "e" and one for "e" + U+0301, the first
// replaces both characters.
class Precompiled final : public Normalizer {
 public:
  // The values of `graphemes` follow `normalizers.py`'s GRAPHEME_CLASSES.
  Precompiled(const Charsmap& charsmap, const CharTable<u8>& graphemes)
      : charsmap_(charsmap), graphemes_(graphemes) {}
  bool apply(const Text& text, TextBuffer& out, Scratch& scratch) const override;
  bool separates(Char left, Char right) const override;

 private:
  bool starts_grapheme(Chars text, size_t i) const;
  size_t short_grapheme_size(Chars text, size_t start) const;

  Charsmap charsmap_;
  CharTable<u8> graphemes_;
};

// sentencepiece: the longest match at each position, and its rules for spaces, by which
// " a  b " becomes "_a_b", with _ for the metaspace.
class SentencePieceNormalizer final : public Normalizer {
 public:
  struct Options {
    bool add_dummy_prefix, remove_extra_whitespaces, escape_whitespaces, whitespace_as_suffix;
  };
  SentencePieceNormalizer(const Charsmap& charsmap, const KeySet& protected_tokens, Options options)
      : charsmap_(charsmap), protected_(protected_tokens), options_(options) {}
  bool apply(const Text& text, TextBuffer& out, Scratch& scratch) const override;
  bool separates(Char left, Char right) const override;

 private:
  Charsmap::Match next_unit(Chars text) const;
  Char space() const { return options_.escape_whitespaces ? U'\u2581' : U' '; }

  Charsmap charsmap_;
  KeySet protected_;
  Options options_;
};

}  // namespace isotok

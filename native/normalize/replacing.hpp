// Normalisers that put fixed text in place of characters, matches or keys.
#pragma once

#include "image/steps.hpp"
#include "normalize/normalizer.hpp"
#include "scan/keys.hpp"
#include "split/pre_tokenizers.hpp"

namespace isotok {

// Maps each character on its own.
class CharMap final : public Normalizer {
 public:
  explicit CharMap(const CharMapTables& tables) : tables_(tables) {}
  bool apply(const Text& text, TextBuffer& out, Scratch& scratch) const override {
    if (!scratch.classify(tables_.changes, text, scratch.classes)) return false;
    size_t copied = 0;
    for (size_t i; (i = next_nonzero(scratch.classes.data(), copied, text.size)) < text.size;) {
      out.copy(text, copied, i);
      const Char c = text.chars[i];
      for (Char part : tables_.replacements[tables_.indexes[c]])
        out.push(part == kCodePoints ? c : part, text.span(i));
      copied = i + 1;
    }
    if (copied) out.copy(text, copied, text.size);
    return copied != 0;
  }
  bool separates(Char, Char) const override { return true; }
  Char map_alone(Char c) const override {
    if (!tables_.changes[c]) return c;
    const Chars parts = tables_.replacements[tables_.indexes[c]];
    return parts.size() != 1 ? kNone : parts[0] == kCodePoints ? c : parts[0];
  }

 private:
  const CharMapTables tables_;
};

// One character for another, which is all that most SentencePiece vocabularies need.
class Substitute final : public Normalizer {
 public:
  explicit Substitute(Substitution rule) : from_(rule.from), to_(rule.to) {}
  bool apply(const Text& text, TextBuffer& out, Scratch&) const override {
    std::replace_copy(text.chars, text.chars + text.size, out.chars.resize(text.size), Char{from_},
                      Char{to_});
    if (text.spans) out.spans.append(text.spans, text.size);
    return true;
  }
  bool separates(Char, Char) const override { return true; }
  Char map_alone(Char c) const override { return c == from_ ? to_ : c; }

 private:
  Char from_, to_;
};

// Spells each byte in the byte alphabet.
class ByteLevelNormalizer final : public Normalizer {
 public:
  bool apply(const Text& text, TextBuffer& out, Scratch&) const override {
    for (size_t i = 0; i < text.size; ++i)
      for (u8 byte : Utf8(text.chars[i])) out.push(kByteAlphabet.chars[byte], text.span(i));
    return true;
  }
  bool separates(Char, Char) const override { return true; }
};

class Prepend final : public Normalizer {
 public:
  explicit Prepend(Chars prefix) : prefix_(prefix) {}
  bool apply(const Text& text, TextBuffer& out, Scratch&) const override {
    if (!text.starts_segment) return false;
    out.push(prefix_, text.span(0));
    out.copy(text, 0, text.size);
    return true;
  }
  bool separates(Char, Char) const override { return true; }

 private:
  Chars prefix_;
};

class Replace final : public Normalizer {
 public:
  explicit Replace(const ReplaceTables& tables)
      : matcher_(tables.matcher), content_(tables.content) {}
  bool apply(const Text& text, TextBuffer& out, Scratch& scratch) const override {
    const u8* flags = matcher_.flags(text, scratch);
    const u32 origin = text.span(0).start;
    for (size_t i = 0; i < text.size; ++i) {
      // As in the reference, new text takes the span of the last character before its end.
      if (flags[i] & kEmptyBefore) out.push(content_, i ? text.span(i - 1) : Span{origin, origin});
      if (!(flags[i] & kDrop))
        out.push(text.chars[i], text.span(i));
      else if (i + 1 == text.size || flags[i + 1] & kCut)
        out.push(content_, text.span(i));
      if (flags[i] & kEmptyAfter) out.push(content_, text.span(i));
    }
    return true;
  }
  bool separates(Char left, Char right) const override {
    // A matcher cuts everywhere but inside a match.
    return matcher_.boundary(left, right) == Boundary::kCut;
  }

 private:
  const Splitter matcher_;
  Chars content_;
};

// Replaces keys, leftmost and longest: with ab -> X and abc -> Y, "abcab" becomes "YX".
class Rewrite final : public Normalizer {
 public:
  explicit Rewrite(const RewriteTables& tables) : keys_(tables.keys), values_(tables.values) {}
  bool apply(const Text& text, TextBuffer& out, Scratch& scratch) const override {
    size_t copied = 0;
    find_keys(scratch, keys_, text, scratch.classes, [&](size_t start, size_t end, u32 index) {
      out.copy(text, copied, start);
      out.push(values_[index], {text.span(start).start, text.span(end - 1).end});
      copied = end;
    });
    if (copied) out.copy(text, copied, text.size);
    return copied != 0;
  }
  bool separates(Char left, Char right) const override { return !keys_.crosses(left, right); }

 private:
  KeySet keys_;
  Strings values_;
};

}  // namespace isotok

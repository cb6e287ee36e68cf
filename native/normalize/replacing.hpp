// Normalisers that put fixed text in place of characters, matches or keys.
#pragma once

#include <unordered_set>

#include "base/trie.hpp"
#include "normalize/normalizer.hpp"
#include "split/split_steps.hpp"

namespace isotok {

// Maps each character on its own.
class CharMap final : public Normalizer {
 public:
  // In a replacement, stands for the character that is replaced.
  static constexpr Char kSelf = kCodePoints;

  // The value of each range is an index into `replacements`.
  CharMap(const CharRanges& ranges, const std::vector<std::vector<u32>>& replacements);
  bool apply(const Text& text, TextBuffer& out, Scratch& scratch) const override;
  bool separates(Char, Char) const override { return true; }

 private:
  std::vector<String> replacements_;
  CharTable<u8> changes_;
  CharTable<u32> indexes_;
};

// One character for another, which is all that most SentencePiece vocabularies need.
class Substitute final : public Normalizer {
 public:
  Substitute(Char from, Char to) : from_(from), to_(to) {}
  bool apply(const Text& text, TextBuffer& out, Scratch& scratch) const override;
  bool separates(Char, Char) const override { return true; }

 private:
  Char from_, to_;
};

// Spells each byte in the byte alphabet.
class SpellBytes final : public Normalizer {
 public:
  bool apply(const Text& text, TextBuffer& out, Scratch& scratch) const override;
  bool separates(Char, Char) const override { return true; }
};

class Prepend final : public Normalizer {
 public:
  explicit Prepend(String prefix) : prefix_(std::move(prefix)) {}
  bool apply(const Text& text, TextBuffer& out, Scratch& scratch) const override;
  bool separates(Char, Char) const override { return true; }

 private:
  String prefix_;
};

class Replace final : public Normalizer {
 public:
  Replace(std::shared_ptr<Splitter> matcher, String content)
      : matcher_(std::move(matcher)), content_(std::move(content)) {}
  bool apply(const Text& text, TextBuffer& out, Scratch& scratch) const override;
  bool separates(Char left, Char right) const override;

 private:
  std::shared_ptr<Splitter> matcher_;
  String content_;
};

// Keys to find in text, leftmost and longest.
class KeySet {
 public:
  explicit KeySet(const std::vector<String>& keys);

  // Calls `found(start, end, index)` for each match. `firsts` is working memory.
  void scan(const Text& text, const Scratch& scratch, Buffer<u8>& firsts, auto found) const {
    if (!scratch.classify(firsts_, text, firsts)) return;
    const u8* starts = firsts.data();
    for (size_t i = 0; (i = next_nonzero(starts, i, text.size)) < text.size;) {
      const Trie::Match match = trie_.longest(text.view().substr(i));
      if (match.size) found(i, i + match.size, match.value);
      i += std::max<size_t>(match.size, 1);
    }
  }
  size_t longest_at(Chars text) const { return firsts_[text[0]] ? trie_.longest(text).size : 0; }
  bool starts_with(Char c) const { return firsts_[c]; }
  bool spans(Char left, Char right) const { return inner_pairs_.contains(u64{left} << 32 | right); }

 private:
  Trie trie_;
  CharTable<u8> firsts_;
  std::unordered_set<u64> inner_pairs_;
};

class Rewrite final : public Normalizer {
 public:
  Rewrite(const std::vector<String>& keys, std::vector<String> values);
  bool apply(const Text& text, TextBuffer& out, Scratch& scratch) const override;
  bool separates(Char left, Char right) const override { return !keys_.spans(left, right); }

 private:
  KeySet keys_;
  std::vector<String> values_;
};

}  // namespace isotok

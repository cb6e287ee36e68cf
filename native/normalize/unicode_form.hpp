// NFC, NFD, NFKC and NFKD: decompose, sort the marks by class, and for NFC and NFKC compose again.
// U+1E0B U+0323 (d with a dot above, a dot below) is d U+0307 U+0323, then d U+0323 U+0307, then
// U+1E0D U+0307. Only the spans around characters that may change or move go this way.
#pragma once

#include "image/steps.hpp"
#include "normalize/normalizer.hpp"

namespace isotok {

// Hangul syllables are composed by arithmetic.
constexpr Char kSyllables = 0xAC00, kLeads = 0x1100, kVowels = 0x1161, kTails = 0x11A7;
constexpr u32 kLeadCount = 19, kVowelCount = 21, kTailCount = 28;
constexpr u32 kSyllableCount = kLeadCount * kVowelCount * kTailCount;

class UnicodeForm final : public Normalizer {
 public:
  // A character, and how many more characters the text has for it. The reference hands spans out
  // by these counts.
  struct Placed {
    Char c;
    int growth;
  };
  using Parts = Buffer<Placed>;

  explicit UnicodeForm(const UnicodeFormTables& tables) : tables_(tables) {}
  bool apply(const Text& text, TextBuffer& out, Scratch& scratch) const override;
  bool separates(Char, Char right) const override { return tables_.checks[right] == 0; }
  void normalize_span(Chars chars, Parts& parts) const;

 private:
  void decompose(Char c, Parts& parts) const;
  void compose(Parts& parts) const;
  Char composite(Char first, Char second) const;

  const UnicodeFormTables tables_;
};

}  // namespace isotok

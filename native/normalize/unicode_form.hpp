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

  bool apply(const Text& text, TextBuffer& out, Scratch& scratch) const override {
    if (!scratch.classify(tables_.checks, text, scratch.classes)) return false;
    const u8* checks = scratch.classes.data();
    u8* trouble = scratch.symbols.resize(text.size);
    find_trouble(checks, text.size, trouble);
    Parts parts;
    size_t copied = 0;
    for (size_t end = 0; (end = next_nonzero(trouble, end, text.size)) < text.size;) {
      size_t start = end;
      while (start > 0 && checks[start] != 0) --start;
      while (end < text.size && checks[end] != 0) ++end;
      const Chars chars = text.view().substr(start, end - start);
      normalize_span(chars, parts);
      if (!text.spans && std::ranges::equal(parts, chars, {}, &Placed::c)) continue;
      out.copy(text, copied, start);
      size_t source = start;
      for (const auto [c, growth] : parts) {
        out.push(c, text.span(std::min(growth > 0 && source > 0 ? source - 1 : source, end - 1)));
        if (growth <= 0) source += static_cast<size_t>(1 - growth);
      }
      copied = end;
    }
    if (copied) out.copy(text, copied, text.size);
    return copied != 0;
  }

  bool separates(Char, Char right) const override { return tables_.checks[right] == 0; }
  Char map_alone(Char c) const override { return tables_.checks[c] == 0 ? c : kNone; }

  void normalize_span(Chars chars, Parts& parts) const {
    parts.clear();
    parts.room(chars.size());
    for (Char c : chars) decompose(c, parts);
    const auto is_starter = [&](Placed placed) { return tables_.classes[placed.c] == 0; };
    const auto by_class = [&](Placed a, Placed b) {
      return tables_.classes[a.c] < tables_.classes[b.c];
    };
    for (auto marks = parts.begin(); marks != parts.end();) {
      marks = std::find_if_not(marks, parts.end(), is_starter);
      const auto end = std::find_if(marks, parts.end(), is_starter);
      if (end - marks == 2 && by_class(marks[1], marks[0]))
        std::swap(marks[0], marks[1]);
      else if (!std::is_sorted(marks, end, by_class))
        std::stable_sort(marks, end, by_class);
      marks = end;
    }
    if (tables_.composes) compose(parts);
  }

 private:
  // Leaves a 1 wherever a character may change or stands out of order.
  static void find_trouble(const u8* __restrict checks, size_t size, u8* __restrict trouble) {
    trouble[0] = checks[0] == UnicodeFormTables::kMayChange;
    for (size_t i = 1; i < size; ++i)
      trouble[i] = (checks[i] == UnicodeFormTables::kMayChange) |
                   ((checks[i] != 0) & (checks[i] < checks[i - 1]));
  }

  void decompose(Char c, Parts& parts) const {
    if (const u32 index = c - kSyllables; index < kSyllableCount) {
      parts.push_back({kLeads + index / (kVowelCount * kTailCount), 0});
      parts.push_back({kVowels + index / kTailCount % kVowelCount, 1});
      if (index % kTailCount) parts.push_back({kTails + index % kTailCount, 1});
    } else if (const u16 number = tables_.decomposition_numbers[c]) {
      int growth = 0;
      for (Char part : tables_.decompositions[number - 1])
        parts.push_back({part, std::exchange(growth, 1)});
    } else {
      parts.push_back({c, 0});
    }
  }

  void compose(Parts& parts) const {
    size_t size = 0;
    Placed* starter = nullptr;
    for (const Placed placed : parts) {
      const u8 combining = tables_.classes[placed.c];
      if (starter &&
          (starter == &parts[size - 1] || tables_.classes[parts[size - 1].c] < combining)) {
        if (const Char c = composite(starter->c, placed.c)) {
          *starter = {c, starter->growth + placed.growth - 1};
          continue;
        }
      }
      if (combining == 0) starter = &parts[size];
      parts[size++] = placed;
    }
    parts.resize(size);
  }

  Char composite(Char first, Char second) const {
    if (first - kLeads < kLeadCount && second - kVowels < kVowelCount)
      return kSyllables + ((first - kLeads) * kVowelCount + second - kVowels) * kTailCount;
    if (first - kSyllables < kSyllableCount && (first - kSyllables) % kTailCount == 0 &&
        second - kTails - 1 < kTailCount - 1)
      return first + second - kTails;
    const MergeResult found = tables_.compositions.find(first, second);
    return found.rank == kNoPair ? 0 : found.id;
  }

  const UnicodeFormTables tables_;
};

}  // namespace isotok

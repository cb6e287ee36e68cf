// NFC, NFD, NFKC and NFKD, from frozen tables.
#pragma once

#include <map>
#include <unordered_map>

#include "normalize/normalizer.hpp"

namespace isotok {

class UnicodeForm final : public Normalizer {
 public:
  // Hangul is left out of the tables. `compositions` is empty for NFD and NFKD.
  UnicodeForm(const std::map<u32, u32>& combining_classes,
              const std::map<u32, String>& decompositions,
              const std::map<String, u32>& compositions);
  bool apply(const Text& text, TextBuffer& out, Scratch& scratch) const override;
  bool separates(Char, Char right) const override { return checks_[right] == 0; }

 private:
  // A character, and how many more characters the text has for it. The reference hands spans out
  // by these counts.
  struct Placed {
    Char c;
    int growth;
  };
  using Run = Buffer<Placed>;

  CharRanges quick_checks(const std::map<u32, u32>& combining_classes) const;
  void normalize_run(Chars chars, Run& run) const;
  void decompose(Char c, Run& run) const;
  void compose(Run& run) const;
  Char composite(Char first, Char second) const;

  CharTable<u8> classes_;
  std::vector<std::pair<Char, String>> decompositions_;
  CharTable<u16> decomposition_numbers_;  // From 1.
  std::unordered_map<u64, Char> compositions_;
  // kMayChange, or the combining class of a character that only reordering can move. At a 0,
  // nothing before interacts with anything after.
  CharTable<u8> checks_;
};

}  // namespace isotok

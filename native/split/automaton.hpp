// Runs the tables that `pattern/automaton.py` builds. That file explains them.
#pragma once

#include <optional>
#include <vector>

#include "base/scratch.hpp"

namespace isotok {

// What is certain about the place between two characters, whatever stands around them.
enum class Junction : u8 {
  kUnknown,
  kUnsafe,  // Dividing the text here may change a result.
  kOpen,    // Dividing it changes nothing else, but a piece may run across.
  kCut,     // A piece always ends here, and dividing the text changes nothing.
};

class Automaton {
 public:
  using Table = std::vector<u32>;

  // `left` is empty for a pattern that never looks behind.
  Automaton(u32 classes, u32 stride, Table left, Table backward, Table forward,
            std::optional<WordRules> words);

  // A symbol is twice a character's class, plus 1 where a piece starts, as it must at 0.
  // Returns each character's marks, in `scratch.output`.
  const u8* run(u8* symbols, size_t size, Scratch& scratch) const;

  Junction junction(u8 left_symbol, u8 right_symbol) const;

  u32 classes() const { return classes_; }
  // Rules that give the same marks sooner, on the characters that they know.
  const std::optional<WordRules>& words() const { return words_; }

 private:
  void validate() const;
  void pair_up();
  const u8* run_in_pairs(u8* symbols, size_t size, Scratch& scratch) const;

  u32 classes_, stride_;
  Table left_, backward_, forward_;
  std::optional<WordRules> words_;
  // The same automaton in steps of two characters, if that fits the entries. A backward entry has
  // the next row from bit 12 up, and below it a column of the forward table. A forward entry has
  // the next row in its high half and two marks in its low.
  Table backward_pairs_, forward_pairs_;
};

}  // namespace isotok

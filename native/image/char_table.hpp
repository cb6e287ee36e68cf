// What a character is to a step.
#pragma once

#include "base/types.hpp"

namespace isotok {

// A value for each code point: flat for the first plane, sorted ranges above it.
template <class T>
struct CharTable {
  const T* plane;
  const Char* starts;
  const T* values;
  size_t ranges;
  Char lowest, highest;  // Only characters from one to the other have a value that is not 0.

  ISOTOK_INLINE T operator[](Char c) const {
    if (c < kPlaneSize) [[likely]]
      return plane[c];
    size_t low = 0;
    for (size_t count = ranges; count > 1; count -= count / 2)
      if (starts[low + count / 2] <= c) low += count / 2;
    return values[low];
  }
};

// How a pattern of GPT-2's family splits. `pattern/word_rules.py` explains the fields.
struct WordRules {
  static constexpr u32 kClasses = 32;
  // A class with no kind is a sign. One that is both a letter and a digit is foreign to the rules.
  static constexpr u8 kLetter = 1, kUpper = 2, kDigit = 4, kSpace = 8, kBlank = 16, kBreak = 32,
                      kTail = 64, kApostrophe = 128;

  u8 kinds[kClasses];
  u8 letters[kClasses];  // What a class stands for in a contraction.
  bool knows_lines, groups_digits, joins_contractions, keeps_last_spaces;
};

}  // namespace isotok

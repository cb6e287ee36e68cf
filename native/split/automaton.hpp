// Runs a pattern's tables without backtracking. For "a+b|a" on "aac", the backward pass finds that
// "a+b" can succeed nowhere; the forward pass so takes the second option at once, and cuts a|a|c.
#pragma once

#include "image/steps.hpp"
#include "scan/scratch.hpp"

namespace isotok {

// What is certain about the place between two characters, whatever stands around them.
enum class Boundary : u8 {
  kUnknown,
  kUnsafe,  // Dividing the text here may change a result.
  kOpen,    // Dividing it changes nothing else, but a piece may run across.
  kCut,     // A piece always ends here, and dividing the text changes nothing.
};

class Automaton {
 public:
  Automaton(const AutomatonLayout& layout, std::span<const u32> entries)
      : layout_(layout), entries_(entries.data()) {}

  // A symbol is twice a character's class, plus 1 where a piece starts, as it must at 0.
  // Returns each character's flags, in `scratch.output`.
  const u8* run(u8* symbols, size_t size, Scratch& scratch) const;

  Boundary boundary(u8 left_symbol, u8 right_symbol) const;

 private:
  const u32* at(Span table) const { return entries_ + table.start; }
  const u8* run_in_pairs(u8* symbols, size_t size, Scratch& scratch) const;

  const AutomatonLayout& layout_;
  const u32* entries_;
};

}  // namespace isotok

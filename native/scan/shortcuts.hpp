#pragma once

#include "simd/choice.hpp"

namespace isotok {

// Every trick that must not change a result, so that tests can turn each off.
struct Shortcuts {
  const Kernels* kernels = kernel_sets()[0];
  bool compact = true;
  bool interleave = true;  // Also two characters a step.
  bool word_rules = true;
  bool cache = true;  // Also the table of whole tokens.
  bool vocabulary_cuts = true;
  bool fast_merges = true;
  bool extents = true;
  // Long documents are divided at a safe cut about this often.
  size_t block = 8192;
};

}  // namespace isotok

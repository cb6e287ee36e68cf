// How much text each token covers, so that spans follow from the ids alone. The byte-level tokens
// of "né", n + C3 and A9, begin 2 characters and none; the second also goes on with the one before.
#pragma once

#include <span>

#include "base/types.hpp"

namespace isotok {

struct Extent {
  // The token does not say what it covers, as the unknown one does not.
  static constexpr u16 kUnknown = 0x3FFF;

  u16 begun : 14 = kUnknown;  // Characters whose first byte it has.
  u16 goes_on : 1 = false;    // It starts inside a character.
  u16 is_fallback : 1 = false;
};

struct Extents {
  std::span<const Extent> tokens;  // Empty where the ids do not tell.
  u32 prefix = 0;         // Characters that only say that a token is not the first of its piece.
  bool may_drop = false;  // Text can go without any token.
};

}  // namespace isotok

#pragma once

#include <span>

#include "base/error.hpp"
#include "base/types.hpp"

namespace isotok {

// The bytes that each id decodes to.
struct TokenTable {
  static constexpr u8 kInlineBytes = 15, kLong = 254, kMissing = 255;

  // A long token keeps its `Span` of `long_bytes` in `bytes`.
  struct Entry {
    char bytes[kInlineBytes];
    u8 size;
  };

  Error refusal(const std::string& id) const {
    return input_error("id " + id + " is not a token of this vocabulary, whose ids run from 0 to " +
                       std::to_string(entries.size() - 1));
  }

  std::span<const Entry> entries;
  std::span<const char> long_bytes;
};

}  // namespace isotok

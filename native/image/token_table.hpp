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
    // A token like <0x41> under ByteFallback, which a stream holds until its run ends.
    bool is_fallback_byte() const { return size == 1 && bytes[1]; }
    void set_fallback_byte() { bytes[1] = 1; }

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

// Decoding one id at a time, as long as the bytes are valid UTF-8. What invalid ones read as
// differs among decoders, so that is left to the caller.
#pragma once

#include <optional>

#include "decode/join.hpp"

namespace isotok {

// True for the first bytes of a well-formed character, short of its last.
inline bool is_unfinished_char(std::string_view bytes) {
  const u8 lead = static_cast<u8>(bytes[0]);
  if (lead < 0xC2 || lead > 0xF4 || bytes.size() >= 2u + (lead >= 0xE0) + (lead >= 0xF0))
    return false;
  if (bytes.size() == 1) return true;
  // These bounds rule out overlong forms, surrogates and values past Unicode.
  const u8 second = static_cast<u8>(bytes[1]);
  return second >= (lead == 0xE0   ? 0xA0
                    : lead == 0xF0 ? 0x90
                                   : 0x80) &&
         second <= (lead == 0xED   ? 0x9F
                    : lead == 0xF4 ? 0x8F
                                   : 0xBF) &&
         is_continuation(static_cast<u8>(bytes.back()));
}

// The well-formed characters at the start of some bytes.
struct WholeChars {
  ISOTOK_INLINE explicit WholeChars(std::string_view all) {
    size_t at = 0;
    for (size_t size; at < all.size(); at += size, ++count) {
      Char c = 0;
      if (!(size = read_utf8({all.data() + at, all.size() - at}, c))) break;
      highest = std::max(highest, c);
    }
    bytes = {all.data(), at};
    rest = {all.data() + at, all.size() - at};
  }

  bool is_valid_so_far() const { return rest.empty() || is_unfinished_char(rest); }

  template <class CodeUnit>
  void copy_to(CodeUnit* out) const {
    for (const char *next = bytes.data(), *end = next + bytes.size(); next != end;) {
      Char c = static_cast<u8>(*next++);
      if (c >= 0x80) {
        const int more = 1 + (c >= 0xE0) + (c >= 0xF0);
        c &= 0x3Fu >> more;
        for (int i = 0; i < more; ++i) c = c << 6 | (*next++ & 0x3F);
      }
      *out++ = static_cast<CodeUnit>(c);
    }
  }

  std::string_view bytes, rest;
  size_t count = 0;
  Char highest = 0;
};

inline bool has_token(const TokenTable& table, Id id) {
  return id < table.entries.size() && table.entries[id].size != TokenTable::kMissing;
}

// True if a decoder that has read this token holds no bytes and is past the start of its text,
// whatever came before. SentencePiece stays at the start for as long as it reads lone spaces.
inline bool is_anchor(const TokenTable& table, Id id) {
  const std::string_view bytes = bytes_of(table, id);
  return !bytes.empty() && bytes != " " && !table.entries[id].is_fallback_byte() &&
         WholeChars(bytes).rest.empty();
}

// For E2 82 and then AC 21, it holds the first two bytes, and then gives "€!".
struct TableStream {
  // What `push` would give, if the token is short and ASCII and nothing is held; else empty.
  ISOTOK_INLINE std::string_view ascii(Id id) const {
    if (id >= table.entries.size() || !held.empty()) return {};
    const TokenTable::Entry& entry = table.entries[id];
    // Zeros follow a short token's bytes, and every other size has the high bit too.
    u64 words[2];
    std::memcpy(words, &entry, sizeof words);
    if ((words[0] | words[1]) & 0x8080808080808080 || entry.is_fallback_byte()) return {};
    return {entry.bytes, entry.size};
  }

  // The characters that are certain after `id`, valid until the next call. None, and no change, if
  // the table cannot tell.
  ISOTOK_INLINE std::optional<WholeChars> push(Id id) {
    if (!has_token(table, id)) return {};
    std::string_view bytes = bytes_of(table, id);
    if (table.entries[id].is_fallback_byte()) {
      held += bytes[0];
      return WholeChars({});
    }
    if (!held.empty()) {
      // Whether a blank divides the bytes around it depends on the decoder.
      if (bytes.empty()) return {};
      joined.clear();
      joined.append(held.data(), held.size());
      joined.append(bytes.data(), bytes.size());
      bytes = {joined.data(), joined.size()};
    }
    const WholeChars chars(bytes);
    if (!chars.is_valid_so_far()) return {};
    held.clear();
    for (char byte : chars.rest) held += byte;
    return chars;
  }

  TokenTable table;  // Without entries, it tells nothing.
  std::string held;
  Buffer<char> joined;
};

}  // namespace isotok

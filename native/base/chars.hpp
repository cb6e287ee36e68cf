// Small helpers for strings of code points.
#pragma once

#include <cstring>
#include <string>
#include <string_view>

#include "base/types.hpp"

namespace isotok {

using Chars = std::u32string_view;
using String = std::u32string;

inline u64 pair_key(u32 left, u32 right) { return u64{left} << 32 | right; }

inline u64 hash_chars(Chars chars) {
  u64 hash = chars.size();
  size_t i = 0;
  for (; i + 1 < chars.size(); i += 2) {
    hash = (hash ^ chars[i] ^ (u64{chars[i + 1]} << 21)) * kGolden;
    hash ^= hash >> 29;
  }
  return (hash ^ (i < chars.size() ? chars[i] : 0)) * kGolden;
}

// The UTF-8 bytes of one character.
struct Utf8 {
  explicit Utf8(Char c) : size(c < 0x80 ? 1 : c < 0x800 ? 2 : c < kPlaneSize ? 3 : 4) {
    for (u32 i = size - 1; i > 0; --i, c >>= 6) bytes[i] = 0x80 | (c & 0x3F);
    bytes[0] = static_cast<u8>(size == 1 ? c : (0xF00 >> size) | c);
  }
  const u8* begin() const { return bytes; }
  const u8* end() const { return bytes + size; }

  u32 size;
  u8 bytes[4] = {};
};

// Writes four bytes, and returns the end of those that count.
inline char* write_utf8(Char c, char* out) {
  const Utf8 utf8(c);
  std::memcpy(out, utf8.bytes, sizeof utf8.bytes);
  return out + utf8.size;
}

inline bool is_continuation(u8 byte) { return (byte & 0xC0) == 0x80; }
inline bool is_surrogate(Char c) { return c - 0xD800 < 0x800; }

// Reads the character at the start of `bytes` and returns its size, or 0 if it is not whole and
// well-formed.
inline size_t read_utf8(std::string_view bytes, Char& c) {
  if (bytes.empty()) return 0;
  const u8 lead = static_cast<u8>(bytes[0]);
  const size_t size = lead < 0x80 ? 1 : lead < 0xC0 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (size == 0 || size > bytes.size() || lead > 0xF4) return 0;
  c = size == 1 ? lead : lead & (0x7F >> size);
  for (size_t i = 1; i < size; ++i) {
    if (!is_continuation(static_cast<u8>(bytes[i]))) return 0;
    c = c << 6 | (bytes[i] & 0x3F);
  }
  return c < kCodePoints && !is_surrogate(c) && Utf8(c).size == size ? size : 0;
}

inline std::string to_utf8(Chars chars) {
  std::string bytes;
  for (Char c : chars)
    for (u8 byte : Utf8(c)) bytes += static_cast<char>(byte);
  return bytes;
}

// For error messages.
inline std::string quoted(Chars chars) {
  return to_utf8(String(1, '\'').append(chars.substr(0, 80))) + '\'';
}

// The printable character that stands for each byte in a byte-level vocabulary, and the way back.
struct ByteAlphabet {
  static constexpr Char kEnd = 0x144;

  constexpr ByteAlphabet() {
    for (int& byte : bytes) byte = -1;
    Char shifted = 0x100;
    for (int byte = 0; byte < 256; ++byte) {
      const bool printable = byte > 0x20 && (byte < 0x7F || byte > 0xA0) && byte != 0xAD;
      chars[byte] = printable ? static_cast<Char>(byte) : shifted++;
      bytes[chars[byte]] = byte;
    }
  }

  // False if the token has a character outside the alphabet.
  bool unspell(Chars token, std::string& out) const {
    out.resize(token.size());
    for (size_t i = 0; i < token.size(); ++i) {
      if (token[i] >= kEnd || bytes[token[i]] < 0) return false;
      out[i] = static_cast<char>(bytes[token[i]]);
    }
    return true;
  }

  Char chars[256] = {};
  int bytes[kEnd] = {};
};

inline constexpr ByteAlphabet kByteAlphabet;

}  // namespace isotok

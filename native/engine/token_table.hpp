// The bytes that each id decodes to.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/buffer.hpp"

namespace isotok {

class TokenTable {
 public:
  // Gives the next id its bytes, or none if it is no token.
  void add(std::optional<std::string_view> bytes);
  void blank(u64 id);

  // Appends the bytes of `ids`. An id that is no token is an error.
  void join(std::span<const Id> ids, Buffer<char>& out) const;
  // True if a token without bytes comes right before the middle of a character.
  bool has_blank_inside_char(std::span<const Id> ids) const;
  [[noreturn]] void refuse(const std::string& id) const;

 private:
  static constexpr u8 kInlineBytes = 15, kLong = 254, kMissing = 255;

  // A long token keeps its index into `long_tokens_` in `bytes`.
  struct Entry {
    char bytes[kInlineBytes];
    u8 size;
  };

  std::string_view bytes_of(Id id) const;

  std::vector<Entry> entries_;
  std::vector<std::string> long_tokens_;
};

}  // namespace isotok

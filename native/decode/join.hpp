// From ids to bytes.
#pragma once

#include "base/buffer.hpp"
#include "base/chars.hpp"
#include "image/token_table.hpp"

namespace isotok {

// Inlined, it would take registers from the loop of `join`.
[[gnu::noinline]] inline std::string_view bytes_of(const TokenTable& table, Id id) {
  if (id >= table.entries.size()) throw table.refusal(std::to_string(id));
  const TokenTable::Entry& entry = table.entries[id];
  if (entry.size == TokenTable::kMissing)
    throw input_error("id " + std::to_string(id) + " is a gap in this vocabulary: it has no token");
  if (entry.size != TokenTable::kLong) return {entry.bytes, entry.size};
  Span place;
  std::memcpy(&place, entry.bytes, sizeof place);
  return {&table.long_bytes[place.start], place.size()};
}

// Copies whole entries and advances by their sizes: for "a" and "bc" it writes 16 bytes at 0 and 16
// more at 1, and keeps 3. An id that is no token is an error.
inline Buffer<char> join(const TokenTable& table, std::span<const Id> ids) {
  Buffer<char> out;
  const auto* entries = table.entries.data();
  const size_t known = table.entries.size();
  char* next = out.room(ids.size() * TokenTable::kInlineBytes);
  for (size_t i = 0; i < ids.size(); ++i) {
    const Id id = ids[i];
    if (id < known && entries[id].size <= TokenTable::kInlineBytes) [[likely]] {
      const size_t size = entries[id].size;
      std::memcpy(next, &entries[id], sizeof *entries);
      next += size;
    } else {
      const std::string_view bytes = bytes_of(table, id);
      out.end_at(next);
      out.append(bytes.data(), bytes.size());
      next = out.room((ids.size() - i) * TokenTable::kInlineBytes);
    }
  }
  out.end_at(next);
  return out;
}

// True if a token without bytes comes right before the middle of a character.
inline bool has_blank_inside_char(const TokenTable table, std::span<const Id> ids) {
  for (size_t i = 1; i < ids.size(); ++i)
    if (table.entries[ids[i - 1]].size == 0)
      if (const auto next = bytes_of(table, ids[i]);
          !next.empty() && is_continuation(static_cast<u8>(next[0])))
        return true;
  return false;
}

}  // namespace isotok

// From ids to bytes.
#pragma once

#include "base/buffer.hpp"
#include "base/chars.hpp"
#include "image/token_table.hpp"

namespace isotok {

inline std::string_view bytes_of(const TokenTable& table, Id id) {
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
  const auto entries = table.entries;
  const Id *id = ids.data(), *const end = id + ids.size();
  for (;;) {
    char* next = out.room(static_cast<size_t>(end - id) * TokenTable::kInlineBytes);
    // This loop makes no call, so all that it needs stays in registers.
    for (; id != end && *id < entries.size(); ++id) {
      const TokenTable::Entry& entry = entries[*id];
      const size_t size = entry.size;
      if (size > TokenTable::kInlineBytes) break;
      std::memcpy(next, &entry, sizeof entry);
      next += size;
    }
    out.end_at(next);
    if (id == end) return out;
    const std::string_view bytes = bytes_of(table, *id++);
    out.append(bytes.data(), bytes.size());
  }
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

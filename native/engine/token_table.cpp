#include "engine/token_table.hpp"

#include "base/chars.hpp"
#include "base/error.hpp"

namespace isotok {

void TokenTable::add(std::optional<std::string_view> bytes) {
  Entry& entry = entries_.emplace_back();
  if (!bytes) {
    entry.size = kMissing;
  } else if (bytes->size() <= kInlineBytes) {
    entry.size = static_cast<u8>(bytes->copy(entry.bytes, kInlineBytes));
  } else {
    const size_t index = long_tokens_.size();
    std::memcpy(entry.bytes, &index, sizeof index);
    entry.size = kLong;
    long_tokens_.emplace_back(*bytes);
  }
}

void TokenTable::blank(u64 id) {
  if (id >= entries_.size()) refuse(std::to_string(id));
  entries_[id].size = 0;
}

void TokenTable::refuse(const std::string& id) const {
  throw input_error("id " + id + " is not a token of this vocabulary, whose ids run from 0 to " +
                    std::to_string(entries_.size() - 1));
}

std::string_view TokenTable::bytes_of(Id id) const {
  if (id >= entries_.size()) refuse(std::to_string(id));
  const Entry& entry = entries_[id];
  if (entry.size == kMissing)
    throw input_error("id " + std::to_string(id) + " is a gap in this vocabulary: it has no token");
  if (entry.size != kLong) return {entry.bytes, entry.size};
  size_t index;
  std::memcpy(&index, entry.bytes, sizeof index);
  return long_tokens_[index];
}

void TokenTable::join(std::span<const Id> ids, Buffer<char>& out) const {
  const Entry* entries = entries_.data();
  const size_t known = entries_.size();
  char* next = out.room(ids.size() * kInlineBytes);
  for (size_t i = 0; i < ids.size(); ++i) {
    const Id id = ids[i];
    if (id < known && entries[id].size <= kInlineBytes) [[likely]] {
      const size_t size = entries[id].size;
      std::memcpy(next, &entries[id], sizeof(Entry));
      next += size;
    } else {
      const std::string_view bytes = bytes_of(id);
      out.end_at(next);
      out.append(bytes.data(), bytes.size());
      next = out.room((ids.size() - i) * kInlineBytes);
    }
  }
  out.end_at(next);
}

bool TokenTable::has_blank_inside_char(std::span<const Id> ids) const {
  for (size_t i = 1; i < ids.size(); ++i)
    if (entries_[ids[i - 1]].size == 0)
      if (const auto next = bytes_of(ids[i]);
          !next.empty() && is_continuation(static_cast<u8>(next[0])))
        return true;
  return false;
}

}  // namespace isotok

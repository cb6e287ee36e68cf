#pragma once

#include <algorithm>
#include <optional>
#include <span>

#include "base/chars.hpp"

namespace isotok {

// A model's tokens by id and by text, and the added tokens that decoding lays over them.
struct Vocabulary {
  static constexpr size_t kLongestToken = 8192;

  struct Slot {
    u32 check, id_plus_one;
  };
  struct Added {
    Id id;
    Span place;
  };

  // Of two ids with one text, gives the later.
  Id find(Chars token) const { return slots[locate(token, hash_chars(token))].id_plus_one - 1; }
  // As `find`, but cheaper when the answer is likely to be `guess`.
  Id find(Chars token, Id guess) const {
    return has(guess) && !has_twins && (*this)[guess] == token ? guess : find(token);
  }
  size_t size() const { return places.size(); }
  bool has(Id id) const { return id < size() && places[id].start != kNone; }
  Chars text_at(Span place) const { return {chars + place.start, place.size()}; }
  Chars operator[](Id id) const { return text_at(places[id]); }

  size_t decoded_size() const {
    return std::max(size(), added.empty() ? 0 : size_t{added.back().id} + 1);
  }
  std::optional<Chars> decoded(Id id) const {
    const auto found = std::ranges::lower_bound(added, id, {}, &Added::id);
    if (found != added.end() && found->id == id) return text_at(found->place);
    return has(id) ? std::optional((*this)[id]) : std::nullopt;
  }

  size_t locate(Chars token, u64 hash) const {
    size_t index = (hash >> 32) * slots.size() >> 32;
    while (slots[index].id_plus_one && (slots[index].check != static_cast<u32>(hash >> 8) ||
                                        (*this)[slots[index].id_plus_one - 1] != token))
      if (++index == slots.size()) index = 0;
    return index;
  }

  const Char* chars;
  std::span<const Span> places;
  std::span<const Slot> slots;
  std::span<const Added> added;  // By id.
  bool has_twins;
};

struct IdSet {
  // The last entry is 0. No branch, since the highest member often lies among the ids in use.
  bool contains(Id id) const { return members[std::min<size_t>(id, members.size() - 1)]; }

  std::span<const u8> members;
};

}  // namespace isotok

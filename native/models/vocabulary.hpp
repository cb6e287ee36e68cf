#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "base/buffer.hpp"
#include "base/chars.hpp"

namespace isotok {

// A model's tokens by id and by text, and the added tokens that decoding lays over them.
class Vocabulary {
 public:
  static constexpr size_t kLongestToken = 8192;

  explicit Vocabulary(size_t expected_tokens);

  // Of two ids with one text, `find` gives the later.
  void add(Chars token, u64 id);
  void overlay(String token, u64 id);

  Id find(Chars token) const { return slots_[locate(token, hash_chars(token))].id_plus_one - 1; }
  // As `find`, but cheaper when the answer is likely to be `guess`.
  Id find(Chars token, Id guess) const {
    return has(guess) && !has_twins_ && (*this)[guess] == token ? guess : find(token);
  }
  size_t size() const { return places_.size(); }
  bool has(Id id) const { return id < size() && places_[id].start != kNone; }
  Chars operator[](Id id) const {
    return {chars_.data() + places_[id].start, places_[id].end - places_[id].start};
  }

  size_t decoded_size() const { return std::max(size(), overlay_end_); }
  std::optional<Chars> decoded(Id id) const;

 private:
  struct Entry {
    u32 check;
    u32 id_plus_one;
  };

  size_t locate(Chars token, u64 hash) const {
    size_t index = (hash >> 32) * slots_.size() >> 32;
    while (slots_[index].id_plus_one && (slots_[index].check != static_cast<u32>(hash >> 8) ||
                                         (*this)[slots_[index].id_plus_one - 1] != token))
      if (++index == slots_.size()) index = 0;
    return index;
  }

  Buffer<Char> chars_;
  std::vector<Span> places_;
  Buffer<Entry> slots_;
  size_t count_ = 0;
  bool has_twins_ = false;
  std::unordered_map<Id, String> overlay_;
  size_t overlay_end_ = 0;
};

}  // namespace isotok

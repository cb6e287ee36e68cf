// What decoding does not give back of the texts that were encoded.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "decode/join.hpp"
#include "normalize/normalizer.hpp"

namespace isotok {

// Compares texts with what came back of them, spacing and Unicode composition aside. Of "a bb?" and
// "ab!" it notes one changed text, and one "b" and one "?" as missing.
class LossTally {
 public:
  LossTally(Chars spaces, const Normalizers& compose) : compose_(compose) {
    for (Char c : spaces) {
      if (c >= is_space_.size()) is_space_.resize(c + 1);
      is_space_[c] = true;
    }
  }

  // False if `returned` is not UTF-8.
  bool add(std::string_view original, std::string_view returned) {
    if (returned == original || differ_by_blanks(original, returned)) return true;
    if (!read(original, ours_) || !read(returned, theirs_)) return false;
    if (ours_.raw.text().view() == theirs_.raw.text().view()) return true;
    // Without its space, a mark may compose with the letter before it.
    const Chars ours = composed(ours_), theirs = composed(theirs_);
    if (ours == theirs) return true;
    ++changed;
    for (Char c : ours) {
      if (c >= surplus_.size()) surplus_.resize(c + 1);
      ++surplus_[c];
    }
    for (Char c : theirs)
      if (c < surplus_.size() && surplus_[c]) --surplus_[c];
    for (Char c : ours)
      if (surplus_[c]) missing[c] += std::exchange(surplus_[c], 0);
    return true;
  }

  size_t changed = 0;
  std::map<u32, size_t> missing;

 private:
  struct Side {
    TextBuffer raw, steps[2];
  };

  // A quick yes for the usual change: ASCII spaces that are added or dropped between characters.
  static bool differ_by_blanks(std::string_view ours, std::string_view theirs) {
    for (;;) {
      const size_t same = shared_prefix(ours, theirs);
      ours.remove_prefix(same);
      theirs.remove_prefix(same);
      if (ours.starts_with(' '))
        ours.remove_prefix(1);
      else if (theirs.starts_with(' ') &&
               (ours.empty() || !is_continuation(static_cast<u8>(ours[0]))))
        theirs.remove_prefix(1);
      else
        return ours.empty() && theirs.empty();
    }
  }

  static size_t shared_prefix(std::string_view a, std::string_view b) {
    const size_t most = std::min(a.size(), b.size());
    size_t size = 0;
    while (size + 8 <= most && std::memcmp(&a[size], &b[size], 8) == 0) size += 8;
    while (size < most && a[size] == b[size]) ++size;
    return size;
  }

  bool read(std::string_view bytes, Side& side) const {
    side.raw.reset(false);
    Char* next = side.raw.chars.room(bytes.size());
    while (!bytes.empty()) {
      Char c = static_cast<u8>(bytes[0]);
      const size_t size = c < 0x80 ? 1 : read_utf8(bytes, c);
      if (size == 0) return false;
      bytes.remove_prefix(size);
      *next = c;
      next += c >= is_space_.size() || !is_space_[c];
    }
    side.raw.chars.end_at(next);
    return true;
  }

  Chars composed(Side& side) {
    return normalize(compose_, side.raw.text(), side.steps, scratch_).view();
  }

  const Normalizers& compose_;
  std::vector<u8> is_space_;
  // For each character, how many more the original has. All zeros between texts.
  std::vector<size_t> surplus_;
  Side ours_, theirs_;
  Scratch scratch_;
};

// How many of `ids`, which `join` has turned into valid UTF-8, hold part of a character: those that
// start inside one, and those whose successor does. Empty if a token without bytes lies inside one.
inline std::optional<size_t> count_fragments(const TokenTable table, std::span<const Id> ids) {
  size_t count = 0;
  bool ends_inside = false;
  for (size_t i = ids.size(); i-- > 0;) {
    const TokenTable::Entry& entry = table.entries[ids[i]];
    const std::string_view bytes = entry.size <= TokenTable::kInlineBytes
                                       ? std::string_view(entry.bytes, entry.size)
                                       : bytes_of(table, ids[i]);
    if (bytes.empty()) {
      if (ends_inside) return std::nullopt;
      continue;
    }
    const bool starts_inside = is_continuation(static_cast<u8>(bytes[0]));
    count += starts_inside | ends_inside;
    ends_inside = starts_inside;
  }
  return count;
}

}  // namespace isotok

// Where each token came from: its span in the caller's string, and the number of its piece.
#pragma once

#include "engine/pipeline.hpp"
#include "image/extents.hpp"

namespace isotok {

// How many spaces a token begins and ends with.
struct OuterSpaces {
  u32 leading, trailing;
};

inline OuterSpaces outer_spaces(const Pipeline& pipeline, Chars token) {
  const auto is_space = [&](Char c) {
    return c == kByteAlphabet.chars[' '] || pipeline.raw_tokens->space[c];
  };
  return {
      static_cast<u32>(std::find_if_not(token.begin(), token.end(), is_space) - token.begin()),
      static_cast<u32>(std::find_if_not(token.rbegin(), token.rend(), is_space) - token.rbegin())};
}

struct Alignment {
  Buffer<Id> ids;
  Buffer<Span> spans;
  Buffer<u32> words;
  Buffer<OuterSpaces> spaces;  // Only if the post-processor trims spans.
  Buffer<u64> document_ends;   // In ids.

  void resize(size_t size) {
    ids.resize(size);
    spans.resize(size);
    words.resize(size);
    if (spaces.size() > size) spaces.resize(size);
  }
  void append(const Alignment& other) {
    for (u64 end : other.document_ends) document_ends.push_back(ids.size() + end);
    ids.append(other.ids.data(), other.ids.size());
    spans.append(other.spans.data(), other.spans.size());
    spaces.append(other.spaces.data(), other.spaces.size());
    words.append(other.words.data(), other.words.size());
  }
};

// Lays the tokens from `ids` on over a piece, writes their spans, and returns how many fill it: 0
// if they do not, or if one does not say what it covers.
//
// No extent is more than its token covers. So where no text is dropped, tokens that fill the piece
// are the piece's own; and where some is, the ids run out before the last piece is filled.
inline size_t lay_over(const Extents& extents, std::span<const Id> ids, const Text& text,
                       Span piece, Span* spans) {
  size_t count = 0;
  u32 at = piece.start;
  for (; count < ids.size(); ++count) {
    // An added token begins the next piece.
    if (ids[count] >= extents.tokens.size()) break;
    const Extent extent = extents.tokens[ids[count]];
    if (at == piece.end && !extent.goes_on) break;
    const u32 start = at - extent.goes_on, end = at + extent.begun - (count ? extents.prefix : 0);
    if (extent.begun == Extent::kUnknown || end > piece.end || (count == 0 && extent.goes_on))
      return 0;
    // The text may spell <0x41> itself.
    if (extent.is_fallback && at < text.size && text.chars[at] == '<') return 0;
    spans[count] = {text.spans[start].start, text.spans[end - 1].end};
    at = end;
  }
  return at == piece.end ? count : 0;
}

}  // namespace isotok

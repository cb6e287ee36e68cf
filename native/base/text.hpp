// Text on its way through the pipeline.
#pragma once

#include "base/buffer.hpp"
#include "base/chars.hpp"
#include "base/error.hpp"

namespace isotok {

struct Text {
  const Char* chars = nullptr;
  size_t size = 0;
  // Where each character came from in the caller's string; null unless someone needs to know.
  const Span* spans = nullptr;
  // False where the text goes on from a safe cut, so that nothing is prepended again.
  bool starts_segment = true;

  Chars view() const { return {chars, size}; }
  Text slice(size_t start, size_t end) const {
    return {chars + start, end - start, spans ? spans + start : nullptr,
            starts_segment || start > 0};
  }
  Span span(size_t i) const { return spans ? spans[i] : Span{}; }
};

// How long normalisers may make a text. Without a limit, forty that double it exhaust any memory.
constexpr size_t longest_normalized(size_t size) { return 256 * size + 1024; }

[[noreturn, gnu::cold, gnu::noinline]] inline void refuse_growth() {
  throw unsupported(
      "the normaliser makes a segment of this text over 256 times as long, which is isotok's "
      "limit; shorten the tokenizer's replacements");
}

struct TextBuffer {
  Buffer<Char> chars;
  Buffer<Span> spans;
  bool tracked = false;
  size_t longest = ~size_t{0};

  void reset(bool track) {
    chars.clear();
    spans.clear();
    tracked = track;
  }
  size_t size() const { return chars.size(); }
  // Due after each replacement whose length a file decides.
  void check_growth() const {
    if (size() > longest) [[unlikely]]
      refuse_growth();
  }
  void truncate(size_t size) {
    chars.resize(size);
    if (tracked) spans.resize(size);
  }
  void push(Char c, Span span) {
    chars.push_back(c);
    if (tracked) spans.push_back(span);
  }
  void push(Chars text, Span span) {
    for (Char c : text) push(c, span);
    check_growth();
  }
  void copy(const Text& text, size_t start, size_t end) {
    chars.append(text.chars + start, end - start);
    if (tracked) spans.append(text.spans + start, end - start);
  }
  Text text(bool starts_segment = true) const {
    return {chars.data(), chars.size(), tracked ? spans.data() : nullptr, starts_segment};
  }
};

// A Python string's own storage: 1, 2 or 4 bytes a character.
struct Source {
  const void* data;
  size_t size;
  u32 width;

  Char operator[](size_t i) const {
    return width == 1   ? static_cast<const u8*>(data)[i]
           : width == 2 ? static_cast<const u16*>(data)[i]
                        : static_cast<const Char*>(data)[i];
  }
};

}  // namespace isotok

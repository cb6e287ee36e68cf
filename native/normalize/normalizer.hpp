#pragma once

#include <memory>
#include <vector>

#include "scan/scratch.hpp"

namespace isotok {

class Normalizer {
 public:
  virtual ~Normalizer() = default;
  // Writes the new text to the empty `out`, or returns false if nothing changes. `text` is never
  // empty.
  virtual bool apply(const Text& text, TextBuffer& out, Scratch& scratch) const = 0;
  // True if text divided between these characters always gives the same result as when whole.
  virtual bool separates(Char left, Char right) const = 0;
  // What a character becomes in any text all of whose characters have an answer; or else kNone.
  virtual Char map_alone(Char) const { return kNone; }
};

using Normalizers = std::vector<std::shared_ptr<Normalizer>>;

// The result is `text` itself or lives in one of `buffers`.
inline Text normalize(const Normalizers& steps, Text text, TextBuffer (&buffers)[2],
                      Scratch& scratch) {
  size_t free = 0;
  buffers[0].longest = buffers[1].longest = longest_normalized(text.size);
  for (const auto& step : steps) {
    if (text.size == 0) break;
    if (text.size > 1 << 20) scratch.checkpoint();
    buffers[free].reset(text.spans != nullptr);
    if (!step->apply(text, buffers[free], scratch)) continue;
    buffers[free].check_growth();
    text = buffers[free].text(text.starts_segment);
    free ^= 1;
  }
  return text;
}

}  // namespace isotok

// Places where a document can be divided without changing its ids. With GPT-2, "one two" may be
// divided before the space: no added token or normaliser reaches across, and a piece ends there.
#pragma once

#include "engine/pipeline.hpp"

namespace isotok {

class SafeCuts {
 public:
  SafeCuts(const Pipeline& pipeline, Scratch& scratch) : pipeline_(pipeline), scratch_(scratch) {}

  // A safe cut from `start` on and before `end`, or else `end`. It stays safe however the text
  // goes on past `source`. With `between_pieces` it is never inside a piece.
  size_t next(const Source& source, size_t start, size_t end, bool between_pieces) {
    size_t tries = 0, leap = kFirstLeap;
    for (size_t at = std::max(start, kContext); at < end && at + kContext <= source.size; ++at) {
      Char context[2 * kContext];
      const auto* from = static_cast<const u8*>(source.data) + (at - kContext) * source.width;
      if (scratch_.kernels->widen(from, source.width, 2 * kContext, context) &&
          is_safe({context, kContext}, {context + kContext, kContext}, between_pieces))
        return at;
      if (++tries % kTriesInARow == 0) at += std::exchange(leap, std::min(2 * leap, kLongestLeap));
    }
    return end;
  }

 private:
  static constexpr size_t kContext = 12;
  // Trying a place costs as much as encoding a hundred characters. Text without safe cuts is
  // sampled ever more thinly, so that the search stays a small part of the work.
  static constexpr size_t kTriesInARow = 64, kFirstLeap = 256, kLongestLeap = 65536;

  bool is_safe(Chars left, Chars right, bool between_pieces) {
    const AddedTokens& tokens = *pipeline_.raw_tokens;
    if (!tokens.separates(left.back(), right[0])) return false;
    // A token would end the segment, so the sides reach no further than the nearest possible one.
    for (size_t i = left.size(); i-- > 0;)
      if (tokens.may_end_with(left[i])) left.remove_prefix(std::exchange(i, 0) + 1);
    for (size_t i = 0; i < right.size(); ++i)
      if (tokens.may_start_with(right[i])) right = right.substr(0, i);

    size_t free = 0;
    for (const auto& step : pipeline_.normalizers)
      if (!normalize_sides(*step, left, right, sides_[free ^= 1])) return false;
    Char last = left.back(), first = right[0];
    if (!pipeline_.normalized_tokens->separates(last, first)) return false;
    for (const auto& step : pipeline_.pre_tokenizers)
      if (const Boundary boundary = step->boundary(last, first); boundary != Boundary::kOpen)
        return boundary == Boundary::kCut;
    return !between_pieces && pipeline_.model->separates(last, first);
  }

  // Each side is first shortened to a place that the step separates, so that what is left of it
  // normalises just as it does inside the document.
  bool normalize_sides(const Normalizer& step, Chars& left, Chars& right, TextBuffer* out) {
    if (!step.separates(left.back(), right[0])) return false;
    while (left.size() > 1 && !step.separates(left[0], left[1])) left.remove_prefix(1);
    while (right.size() > 1 && !step.separates(right.end()[-2], right.back()))
      right.remove_suffix(1);
    left.remove_prefix(1);
    right.remove_suffix(1);
    for (Chars* side : {&left, &right}) {
      out->reset(false);
      out->longest = longest_normalized(kContext);
      if (!side->empty()) {
        const Text text{side->data(), side->size(), nullptr, false};
        if (!step.apply(text, *out, scratch_)) out->copy(text, 0, text.size);
      }
      out->check_growth();
      *side = out++->text().view();
    }
    return !left.empty() && !right.empty();
  }

  const Pipeline& pipeline_;
  Scratch& scratch_;
  TextBuffer sides_[2][2];
};

}  // namespace isotok

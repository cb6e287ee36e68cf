#include "postprocess/layout.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace isotok {
namespace {

// Every window of a first text goes with every window of the second.
constexpr size_t kMostRows = size_t{1} << 24;
constexpr size_t kWidestPadding = size_t{1} << 24;

}  // namespace

Layout::Layout(const PostProcessor& post_processor, const Plan& plan, std::vector<Row> samples)
    : post_processor_(post_processor), plan_(plan) {
  if (plan.truncation == Truncation::kNone) {
    rows_ = std::move(samples);
  } else {
    rows_.reserve(samples.size());
    for (const Row& sample : samples) add_windows(sample);
  }
  for (Row& row : rows_) row.width = row.length = length_of(row);
  if (plan.pads) pad();
}

size_t Layout::length_of(const Row& row) const {
  size_t length = 0;
  visit(
      row, [](size_t) {}, [&](const TemplatePart& part) { length += part.ids.size(); },
      [&](const TemplatePart&, const Window& window) { length += window.size; });
  return length;
}

// Lowers `kept`, the texts' lengths, to what fits.
void Layout::share_room(const Row& sample, size_t (&kept)[2]) const {
  const size_t added = length_of({0, sample.is_pair, sample.takes_template, {}});
  if (added > plan_.max_length)
    throw input_error("max_length=" + std::to_string(plan_.max_length) + " is less than the " +
                      std::to_string(added) +
                      " tokens that the template adds; raise it, or pass add_special_tokens=False");
  const size_t room = plan_.max_length - added;
  if (kept[0] + kept[1] <= room) return;
  // Without any room, both texts go whatever the strategy.
  if (plan_.truncation == Truncation::kLongestFirst || room == 0) {
    // Each text may have half the room, and what the other leaves. The odd place goes to the longer
    // text, or to the second of two equal ones.
    const size_t half = (room + (kept[0] > kept[1])) / 2;
    kept[0] = std::min(kept[0], std::max(half, room - std::min(room, kept[1])));
    kept[1] = std::min(kept[1], room - kept[0]);
    return;
  }
  const size_t excess = kept[0] + kept[1] - room;
  const bool cuts_second = plan_.truncation == Truncation::kOnlySecond;
  if (excess >= kept[cuts_second])
    throw input_error("row " + std::to_string(sample.sample) + " is " + std::to_string(excess) +
                      " tokens too long, and truncation='only_" +
                      (cuts_second ? "second" : "first") +
                      "' would leave nothing of that text; raise max_length, or use "
                      "\"longest_first\"");
  kept[cuts_second] -= excess;
}

size_t Layout::window_count(const Window& text, size_t kept) const {
  if (kept == text.size) return 1;
  if (kept && plan_.stride >= kept)
    throw input_error("stride=" + std::to_string(plan_.stride) + " is not less than the " +
                      std::to_string(kept) +
                      " tokens that a window holds of its text; lower it, or raise max_length");
  if (!plan_.overflows) return 1;
  return kept ? 2 + (text.size - kept - 1) / (kept - plan_.stride) : 2;
}

// With kept=3 and stride=1, "abcdef" has the windows abc, cde, ef; from the left, def, bcd, ab.
Window Layout::window(const Window& text, size_t kept, size_t number) const {
  // As in tokenizers, a text that keeps nothing overflows whole.
  if (kept == 0) return {text.first, number ? text.size : 0, number > 0};
  const size_t passed = number * (kept - plan_.stride), size = std::min(kept, text.size - passed);
  return {text.first + (plan_.truncates_left ? text.size - passed - size : passed), size,
          number > 0};
}

void Layout::add_windows(const Row& sample) {
  size_t kept[2] = {sample.windows[0].size, sample.windows[1].size}, counts[2];
  share_room(sample, kept);
  for (size_t text : {0, 1}) counts[text] = window_count(sample.windows[text], kept[text]);
  if (plan_.overflows && rows_.size() + counts[0] * counts[1] > kMostRows)
    throw unsupported("the texts make over " + std::to_string(kMostRows) +
                      " windows, which is isotok's limit; lower stride, or pass fewer texts");
  // tokenizers' order: that of the template's texts, with the earlier one's first window last.
  const auto earlier = std::ranges::find_if(
      post_processor_.pair, [](const TemplatePart& part) { return part.text != part.kOwn; });
  const size_t outer = earlier != post_processor_.pair.end() && earlier->text, inner = 1 - outer;
  const auto add = [&](size_t outer_number, size_t inner_number) {
    Row& row = rows_.emplace_back(sample);
    row.windows[outer] = window(sample.windows[outer], kept[outer], outer_number);
    row.windows[inner] = window(sample.windows[inner], kept[inner], inner_number);
  };
  add(0, 0);
  for (size_t i = 1; i < counts[outer]; ++i)
    for (size_t k = 0; k < counts[inner]; ++k) add(i, k);
  for (size_t k = 1; k < counts[inner]; ++k) add(0, k);
}

void Layout::pad() {
  if (std::max(plan_.padded_length, plan_.multiple) > kWidestPadding)
    throw unsupported(std::string("rows are padded to at most 16,777,216 ids; pass a lower ") +
                      (plan_.multiple > kWidestPadding ? "pad_to_multiple_of" : "max_length"));
  size_t width = plan_.padded_length;
  for (const Row& row : rows_)
    if (!plan_.padded_length && !row.windows[0].is_overflow && !row.windows[1].is_overflow)
      width = std::max(width, row.length);
  if (plan_.multiple > 1) width = (width + plan_.multiple - 1) / plan_.multiple * plan_.multiple;
  for (Row& row : rows_) row.width = std::max(row.length, width);
}

}  // namespace isotok

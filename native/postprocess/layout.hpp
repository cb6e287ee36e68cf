// Truncates encoded texts, cuts them into windows, puts them into the template and pads them.
//
// BERT's template for a pair has 3 ids of its own, so max_length=8 leaves room for 5. Texts of 6
// and 4 ids keep 3 and 2: half each, and the odd place to the longer. A shorter row is padded:
//
//     [CLS]  a  a      a  [SEP]  b      b      [SEP]
//     [CLS]  a  [SEP]  b  [SEP]  [PAD]  [PAD]  [PAD]
//
// A layout holds only lengths and places. Ids, masks and spans are all written through `visit`.
#pragma once

#include <span>
#include <vector>

#include "base/types.hpp"

namespace isotok {

struct TemplatePart {
  static constexpr u32 kOwn = 2;

  u32 text;  // The first, the second, or kOwn for `ids`.
  std::vector<Id> ids;
  std::int64_t type_id;
};

using Template = std::vector<TemplatePart>;

struct PostProcessor {
  Template single, pair;
  // For each step that takes outer spaces out of spans: whether a text was given a first space.
  std::vector<bool> trims;
};

enum class Truncation { kNone, kLongestFirst, kOnlyFirst, kOnlySecond };

// `model_inputs.Plan` explains the fields.
struct Plan {
  bool add_special_tokens, parse_special, is_split_into_words;
  Truncation truncation;
  size_t max_length, stride;
  bool overflows, truncates_left, pads;
  size_t padded_length, multiple;
  bool pads_left;
  std::int64_t pad_id, pad_type_id;
  bool windows_keep_type_ids;
};

// Neighbouring tokens of one text, by their index among the tokens of all texts.
struct Window {
  size_t first = 0, size = 0;
  bool is_overflow = false;
};

struct Row {
  size_t sample;  // Which of the caller's texts or pairs it is of.
  bool is_pair, takes_template;
  Window windows[2];
  size_t length = 0, width = 0;  // Before padding, and after.
};

class Layout {
 public:
  // Each of `samples` has its whole texts as windows.
  Layout(const PostProcessor& post_processor, const Plan& plan, std::vector<Row> samples);

  std::span<const Row> rows() const { return rows_; }
  const Plan& plan() const { return plan_; }

  // Goes through a row in order: `on_padding(count)`, `on_own(part)` and `on_text(part, window)`.
  void visit(const Row& row, auto on_padding, auto on_own, auto on_text) const {
    if (plan_.pads_left) on_padding(row.width - row.length);
    for (const TemplatePart& part : row.is_pair ? post_processor_.pair : post_processor_.single) {
      if (part.text != TemplatePart::kOwn)
        on_text(part, row.windows[part.text]);
      else if (row.takes_template)
        on_own(part);
    }
    if (!plan_.pads_left) on_padding(row.width - row.length);
  }

 private:
  size_t length_of(const Row& row) const;
  void share_room(const Row& sample, size_t (&kept)[2]) const;
  size_t window_count(const Window& text, size_t kept) const;
  Window window(const Window& text, size_t kept, size_t number) const;
  void add_windows(const Row& sample);
  void pad();

  const PostProcessor& post_processor_;
  const Plan plan_;
  std::vector<Row> rows_;
};

}  // namespace isotok

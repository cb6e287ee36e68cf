#pragma once

#include <span>

#include "normalize/replacing.hpp"

namespace isotok {

struct AddedToken {
  String content;
  Id id;
  bool special, single_word, lstrip, rstrip;
};

// Which control tokens a text may spell.
struct ControlPolicy {
  bool parse_special = false;
  // Sorted stretches of the caller's string that are text whatever `parse_special` says.
  std::span<const Span> literal;

  bool admits(const Text& text, size_t start, size_t end) const;
};

// One of the reference's two passes over the text.
class AddedTokens {
 public:
  AddedTokens(std::vector<AddedToken> tokens, const CharRanges& word, const CharRanges& space);

  // Calls `on_text(segment)` and `on_token(id, match)` in order. `firsts` is working memory.
  void split(const Text& text, const ControlPolicy& policy, const Scratch& scratch,
             Buffer<u8>& firsts, auto on_text, auto on_token) const {
    size_t done = 0, spaces_end = 0;
    const auto found = [&](size_t start, size_t end, u32 index) {
      const AddedToken& token = tokens_[index];
      if (token.special && !policy.admits(text, start, end)) return;
      if (token.single_word && ((start > 0 && word_[text.chars[start - 1]]) ||
                                (end < text.size && word_[text.chars[end]])))
        return;
      if (token.lstrip) {
        start = std::max(start, done);
        while (start > done && space_[text.chars[start - 1]]) --start;
      }
      if (token.rstrip) {
        // Matches come in order, so spaces that an earlier token took need no second look.
        for (end = std::max(end, spaces_end); end < text.size && space_[text.chars[end]];) ++end;
        spaces_end = end;
      }
      if (done < start) on_text(text.slice(done, start));
      if (start < end) on_token(token.id, text.slice(start, end));
      done = end;
    };
    if (policy.parse_special ? !tokens_.empty() : has_ordinary_)
      keys_.scan(text, scratch, firsts, found);
    if (done < text.size) on_text(text.slice(done, text.size));
  }

  bool may_start_with(Char c) const { return keys_.starts_with(c); }
  bool may_end_with(Char c) const { return lasts_.contains(c); }
  // True if no token, with the spaces that it takes, can cross or touch the place between these.
  bool separates(Char left, Char right) const {
    return !keys_.spans(left, right) && !may_end_with(left) && !may_start_with(right) &&
           !(strips_ && space_[left]);
  }

 private:
  std::vector<AddedToken> tokens_;
  KeySet keys_;
  CharTable<u8> word_, space_;
  std::unordered_set<Char> lasts_;
  bool has_ordinary_ = false, strips_ = false;
};

}  // namespace isotok

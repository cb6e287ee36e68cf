#pragma once

#include <algorithm>
#include <functional>
#include <queue>
#include <vector>

#include "image/steps.hpp"
#include "scan/keys.hpp"

namespace isotok {

// Says which parts of a prompt a user wrote. Control tokens are recognised in the rest of it.
struct Guard {
  // Sorted spans of the caller's string that are text.
  std::vector<Span> literal;
  // Sorted ids of the ordinary added tokens that count as control tokens in this prompt.
  std::vector<Id> tags;

  bool has_tag(Id id) const { return std::ranges::binary_search(tags, id); }
};

// Which added tokens a text may spell.
class ControlPolicy {
 public:
  ControlPolicy(bool parse_special, const Guard* guard)
      : parses_(parse_special || guard),
        guard_(guard && !parse_special && !guard->literal.empty() ? guard : nullptr) {}

  bool admits_some() const { return parses_; }
  bool admits_all() const { return parses_ && !guard_; }
  bool admits(const AddedToken& token, const Text& text, size_t start, size_t end) const {
    return guard_ ? passes_guard(token, text, start, end) : parses_ || !token.is_control;
  }
  bool has_guard() const { return guard_; }
  std::span<const Id> tags() const { return guard_ ? guard_->tags : std::span<const Id>(); }
  bool guards_tag(Id id) const { return guard_ && guard_->has_tag(id); }

 private:
  // Inlined, it would slow the encoding of a short text.
  [[gnu::noinline]] bool passes_guard(const AddedToken& token, const Text& text, size_t start,
                                      size_t end) const {
    if (!token.is_control && !guard_->has_tag(token.id)) return true;
    const std::vector<Span>& literal = guard_->literal;
    const auto next = std::ranges::upper_bound(literal, text.spans[start].start, {}, &Span::end);
    return next == literal.end() || next->start >= text.spans[end - 1].end;
  }

  bool parses_;
  const Guard* guard_;
};

// One of the reference's two passes over the text. If <s> has `rstrip`, "a <s> b" gives the segment
// "a ", the token for "<s> ", and the segment "b".
struct AddedTokens : AddedTokenTables {
  // Calls `on_text(segment)` and `on_token(id, match)` in order. `firsts` is working memory.
  void split(const Text& text, const ControlPolicy& policy, const Scratch& scratch,
             Buffer<u8>& firsts, auto on_text, auto on_token) const {
    size_t done = 0, spaces_end = 0;
    if (longest_first && may_be_found(policy)) [[unlikely]] {
      for (const Match& match : find_longest_first(text, policy, scratch, firsts)) {
        if (done < match.start) on_text(text.slice(done, match.start));
        on_token(tokens[match.index].id, text.slice(match.start, done = match.end));
      }
      if (done < text.size) on_text(text.slice(done, text.size));
      return;
    }
    const auto found = [&](size_t start, size_t end, u32 index) {
      const AddedToken& token = tokens[index];
      if (!policy.admits(token, text, start, end) || !stands_apart(token, text, start, end)) return;
      if (token.lstrip) {
        start = std::max(start, done);
        while (start > done && space[text.chars[start - 1]]) --start;
      }
      if (token.rstrip) {
        // Matches come in order, so spaces that an earlier token took need no second look.
        for (end = std::max(end, spaces_end); end < text.size && space[text.chars[end]];) ++end;
        spaces_end = end;
      }
      if (done < start) on_text(text.slice(done, start));
      if (start < end) on_token(token.id, text.slice(start, end));
      done = end;
    };
    if (may_be_found(policy)) find_keys(scratch, keys, text, firsts, found);
    if (done < text.size) on_text(text.slice(done, text.size));
  }

  bool may_be_found(const ControlPolicy& policy) const {
    return policy.admits_some() ? !tokens.empty() : has_ordinary;
  }
  bool may_start_with(Char c) const { return keys.firsts[c]; }
  bool may_end_with(Char c) const { return lasts[c]; }
  // True if no token, with the spaces that it takes, can cross or touch the place between these.
  bool separates(Char left, Char right) const {
    return !keys.crosses(left, right) && !may_end_with(left) && !may_start_with(right) &&
           !(strips && space[left]);
  }

 private:
  struct Match {
    u32 turn, start, end, index;

    auto operator<=>(const Match&) const = default;
  };

  // Each token in its turn takes all the places that are still free, from the left. With "ab" and
  // "bcd", "abcd" is the segment "a" and the token "bcd". Only the longest token at each start
  // waits for its turn; if it cannot stand there, the next shorter one takes its place.
  std::vector<Match> find_longest_first(const Text& text, const ControlPolicy& policy,
                                        const Scratch& scratch, Buffer<u8>& firsts) const {
    std::vector<Match> found;
    if (!scratch.classify(keys.firsts, text, firsts)) return found;
    std::priority_queue<Match, std::vector<Match>, std::greater<>> waiting;
    size_t offers = 0;
    const auto offer = [&](size_t start, size_t room) {
      if (++offers % 4096 == 0) scratch.checkpoint();
      if (const Trie::Match match = keys.trie.longest(text.view().substr(start, room)); match.size)
        waiting.push({tokens[match.value].turn, static_cast<u32>(start),
                      static_cast<u32>(start + match.size), match.value});
    };
    for (size_t i = 0; (i = next_nonzero(firsts.data(), i, text.size)) < text.size; ++i)
      offer(i, text.size - i);
    if (waiting.empty()) return found;
    u8* const taken = firsts.data();
    std::fill_n(taken, text.size, u8{0});
    const auto is_free_space = [&](size_t i) { return !taken[i] && space[text.chars[i]]; };
    while (!waiting.empty()) {
      Match match = waiting.top();
      waiting.pop();
      auto& [turn, start, end, index] = match;
      const AddedToken& token = tokens[index];
      const size_t room =
          static_cast<size_t>(std::find(taken + start, taken + end, 1) - taken) - start;
      if (room < end - start || !policy.admits(token, text, start, end) ||
          !stands_apart(token, text, start, end)) {
        offer(start, std::min<size_t>(room, end - start - 1));
        continue;
      }
      while (token.lstrip && start > 0 && is_free_space(start - 1)) --start;
      while (token.rstrip && end < text.size && is_free_space(end)) ++end;
      std::fill(taken + start, taken + end, u8{1});
      found.push_back(match);
    }
    std::ranges::sort(found, {}, &Match::start);
    return found;
  }

  bool stands_apart(const AddedToken& token, const Text& text, size_t start, size_t end) const {
    return !token.single_word || !((start > 0 && word[text.chars[start - 1]]) ||
                                   (end < text.size && word[text.chars[end]]));
  }
};

}  // namespace isotok

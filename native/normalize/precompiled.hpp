// The two ways in which the references apply a charsmap.
#pragma once

#include "base/compact.hpp"
#include "image/steps.hpp"
#include "normalize/normalizer.hpp"

namespace isotok {

// tokenizers: a grapheme of under six bytes is replaced whole by its shortest matching prefix;
// all other characters are mapped alone. With a rule for "e" and one for "e" + U+0301, the first
// replaces both characters.
class Precompiled final : public Normalizer {
 public:
  explicit Precompiled(const PrecompiledTables& tables)
      : charsmap_(tables.charsmap), graphemes_(tables.graphemes) {}

  bool apply(const Text& text, TextBuffer& out, Scratch& scratch) const override {
    const Chars chars = text.view();
    scratch.classify(charsmap_.kinds, text, scratch.classes);
    u8* __restrict kinds = scratch.classes.data();
    u8* __restrict candidates = scratch.symbols.resize(text.size);
    kinds[chars.size()] = 0;
    for (size_t i = 0; i < chars.size(); ++i)
      candidates[i] = Charsmap::may_match(kinds[i], kinds[i + 1]);
    // The reference forgets characters that are deleted at the very start, so those that follow
    // take their places. That shows in ids where a place is 0, which Metaspace's `first` looks for.
    size_t copied = 0, forgotten = 0;
    bool has_expanded = false;
    const auto span_of = [&](size_t i) {
      return Span{text.span(i - forgotten).start ? text.span(i).start : 0, text.span(i).end};
    };
    const auto copy_up_to = [&](size_t end) {
      if (!forgotten || !text.spans) return out.copy(text, copied, end);
      for (size_t i = copied; i < end; ++i) out.push(chars[i], span_of(i));
    };
    for (size_t i = 0; (i = next_nonzero(candidates, i, text.size)) < text.size; ++i) {
      const size_t size = short_grapheme_size(chars, i);
      const Charsmap::Match match = charsmap_.shortest(chars.substr(i, size));
      if (match.size == 0) continue;
      copy_up_to(i);
      // Likewise it moves the end of an expansion to a character that is deleted right after it.
      if (text.spans && has_expanded && copied == i && match.replacement.empty() &&
          out.spans.back().start == 0)
        out.spans.back() = span_of(i);
      has_expanded = match.replacement.size() > size;
      for (size_t k = 0; k < match.replacement.size(); ++k)
        out.push(match.replacement[k], span_of(i + std::min(k, size - 1)));
      out.check_growth();
      copied = i + size;
      if (out.size() == 0) forgotten = copied;
      i = copied - 1;
    }
    if (copied) copy_up_to(text.size);
    return copied != 0;
  }

  bool separates(Char left, Char right) const override {
    return graphemes_[right] == kOther && graphemes_[left] != kPrepend;
  }

 private:
  enum Grapheme : u8 {
    kOther,
    kControl,
    kExtend,
    kLinker,
    kPlainExtend,
    kJoiner,
    kSpacingMark,
    kPrepend,
    kLead,
    kVowel,
    kTail,
    kLeadVowel,
    kLeadVowelTail,
    kPictographic,
    kConsonant,
  };

  static constexpr u32 kShortGraphemeBytes = 6;

  static bool is_extend(u8 kind) { return kind >= kExtend && kind <= kPlainExtend; }

  static bool joins_hangul(u8 left, u8 right) {
    if (left == kLead) return right >= kLead && right <= kLeadVowelTail && right != kTail;
    if (left == kLeadVowel || left == kVowel) return right == kVowel || right == kTail;
    return (left == kLeadVowelTail || left == kTail) && right == kTail;
  }

  // Unicode's rules, less the one for flags: their halves have four bytes, so no pair is short.
  bool starts_grapheme(Chars text, size_t i) const {
    if (i == 0 || i == text.size()) return true;
    if (text[i - 1] == '\r' && text[i] == '\n') return false;
    const u8 left = graphemes_[text[i - 1]], right = graphemes_[text[i]];
    if (left == kControl || right == kControl) return true;
    if ((right >= kExtend && right <= kSpacingMark) || left == kPrepend) return false;
    if (right == kPictographic && left == kJoiner) {
      for (--i; i > 0 && is_extend(graphemes_[text[i - 1]]);) --i;
      return i == 0 || graphemes_[text[i - 1]] != kPictographic;
    }
    if (right == kConsonant) {
      for (bool linked = false; i-- > 0;) {
        const u8 kind = graphemes_[text[i]];
        if (kind != kExtend && kind != kLinker && kind != kJoiner)
          return !(linked && kind == kConsonant);
        linked = linked || kind == kLinker;
      }
    }
    return !joins_hangul(left, right);
  }

  // The size of the short grapheme that begins at `start`, or 1 if there is none.
  size_t short_grapheme_size(Chars text, size_t start) const {
    size_t end = start + 1;
    for (u32 bytes = Utf8(text[start]).size; !starts_grapheme(text, end); ++end)
      if ((bytes += Utf8(text[end]).size) >= kShortGraphemeBytes) return 1;
    return end > start + 1 && starts_grapheme(text, start) ? end - start : 1;
  }

  Charsmap charsmap_;
  CharTable<u8> graphemes_;
};

// sentencepiece: the longest match at each position, and its rules for spaces, by which
// " a  b " becomes "_a_b", with _ for the metaspace.
class SentencePieceNormalizer final : public Normalizer {
 public:
  explicit SentencePieceNormalizer(const SentencePieceTables& tables)
      : charsmap_(tables.charsmap), protected_(tables.protected_tokens), options_(tables.options) {}

  bool apply(const Text& text, TextBuffer& out, Scratch&) const override {
    const Chars chars = text.view();
    const bool squeeze = options_.remove_extra_whitespaces;
    size_t i = 0;
    while (squeeze && text.starts_segment && i < text.size) {
      const Charsmap::Match match = next_match(chars.substr(i));
      if (match.replacement != U" ") break;
      i += match.size;
    }
    if (i == text.size) return true;
    if (options_.add_dummy_prefix && !options_.whitespace_as_suffix && text.starts_segment)
      out.push(space(), text.span(i));
    for (bool after_space = squeeze && text.starts_segment; i < text.size;) {
      auto [size, replacement] = next_match(chars.substr(i));
      while (after_space && replacement.starts_with(' ')) replacement.remove_prefix(1);
      for (Char c : replacement) out.push(c == ' ' ? space() : c, text.span(i));
      if (replacement.size() > 1) out.check_growth();
      if (!replacement.empty()) after_space = squeeze && replacement.back() == ' ';
      i += size;
    }
    u32 end = text.span(text.size - 1).end;
    while (squeeze && out.size() && out.chars.back() == space()) {
      if (out.tracked) end = out.spans.back().start;
      out.truncate(out.size() - 1);
    }
    if (options_.add_dummy_prefix && options_.whitespace_as_suffix) out.push(space(), {end, end});
    // sentencepiece's spans tile the text: each runs to the start of the next.
    for (size_t k = out.spans.size(); k-- > 0;)
      out.spans[k].end = std::exchange(end, out.spans[k].start);
    return true;
  }

  bool separates(Char left, Char right) const override {
    // The left character must stay what it is, and be no space that could be squeezed or stripped.
    const bool left_stays = left != ' ' && left != space() && !charsmap_.may_continue(left) &&
                            !charsmap_.longest({&left, 1}).size;
    return left_stays && !options_.whitespace_as_suffix && !charsmap_.may_continue(right) &&
           !protected_.crosses(left, right);
  }

 private:
  Charsmap::Match next_match(Chars text) const {
    if (const size_t size = protected_.longest_at(text)) return {size, text.substr(0, size)};
    const CharTable<u8>& kinds = charsmap_.kinds;
    if (Charsmap::may_match(kinds[text[0]], text.size() > 1 ? kinds[text[1]] : 0))
      if (const Charsmap::Match match = charsmap_.longest(text); match.size) return match;
    return {1, text.substr(0, 1)};
  }

  Char space() const { return options_.escape_whitespaces ? kMetaspace : U' '; }

  Charsmap charsmap_;
  KeySet protected_;
  SentencePieceTables::Options options_;
};

}  // namespace isotok

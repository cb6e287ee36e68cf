#include "normalize/replacing.hpp"

#include <set>

namespace isotok {
namespace {

CharRanges as_flags(CharRanges ranges) {
  for (auto& range : ranges) std::get<2>(range) = 1;
  return ranges;
}

Trie::Entries numbered(const std::vector<String>& keys) {
  Trie::Entries entries;
  for (const String& key : keys) entries.emplace_back(key, entries.size());
  return entries;
}

CharRanges first_chars(const std::vector<String>& keys) {
  std::set<Char> firsts;
  for (const String& key : keys)
    if (!key.empty()) firsts.insert(key[0]);
  CharRanges ranges;
  for (Char c : firsts) ranges.emplace_back(c, c + 1, 1);
  return ranges;
}

}  // namespace

CharMap::CharMap(const CharRanges& ranges, const std::vector<std::vector<u32>>& replacements)
    : changes_(as_flags(ranges)), indexes_(ranges) {
  for (const auto& replacement : replacements)
    replacements_.emplace_back(replacement.begin(), replacement.end());
  for (const auto& range : ranges)
    if (std::get<2>(range) >= replacements.size()) throw format_error("a replacement is missing");
}

bool CharMap::apply(const Text& text, TextBuffer& out, Scratch& scratch) const {
  if (!scratch.classify(changes_, text, scratch.classes)) return false;
  size_t copied = 0;
  for (size_t i; (i = next_nonzero(scratch.classes.data(), copied, text.size)) < text.size;) {
    out.copy(text, copied, i);
    const Char c = text.chars[i];
    for (Char part : replacements_[indexes_[c]]) out.push(part == kSelf ? c : part, text.span(i));
    copied = i + 1;
  }
  if (copied) out.copy(text, copied, text.size);
  return copied != 0;
}

bool Substitute::apply(const Text& text, TextBuffer& out, Scratch&) const {
  std::replace_copy(text.chars, text.chars + text.size, out.chars.resize(text.size), Char{from_},
                    Char{to_});
  if (text.spans) out.spans.append(text.spans, text.size);
  return true;
}

bool SpellBytes::apply(const Text& text, TextBuffer& out, Scratch&) const {
  for (size_t i = 0; i < text.size; ++i)
    for (u8 byte : Utf8(text.chars[i])) out.push(kByteAlphabet.chars[byte], text.span(i));
  return true;
}

bool Prepend::apply(const Text& text, TextBuffer& out, Scratch&) const {
  if (!text.starts_segment) return false;
  out.push(prefix_, text.span(0));
  out.copy(text, 0, text.size);
  return true;
}

bool Replace::apply(const Text& text, TextBuffer& out, Scratch& scratch) const {
  const u8* marks = matcher_->marks(text, scratch);
  const u32 origin = text.span(0).start;
  for (size_t i = 0; i < text.size; ++i) {
    // As in the reference, new text takes the span of the last character before its end.
    if (marks[i] & kEmptyBefore) out.push(content_, i ? text.span(i - 1) : Span{origin, origin});
    if (!(marks[i] & kDrop))
      out.push(text.chars[i], text.span(i));
    else if (i + 1 == text.size || marks[i + 1] & kCut)
      out.push(content_, text.span(i));
    if (marks[i] & kEmptyAfter) out.push(content_, text.span(i));
  }
  return true;
}

bool Replace::separates(Char left, Char right) const {
  // A matcher cuts everywhere but inside a match.
  return matcher_->junction(left, right) == Junction::kCut;
}

KeySet::KeySet(const std::vector<String>& keys)
    : trie_(numbered(keys)), firsts_(first_chars(keys)) {
  for (const String& key : keys)
    for (size_t i = 1; i < key.size(); ++i) inner_pairs_.insert(u64{key[i - 1]} << 32 | key[i]);
}

Rewrite::Rewrite(const std::vector<String>& keys, std::vector<String> values)
    : keys_(keys), values_(std::move(values)) {
  if (keys.size() != values_.size()) throw format_error("a rewrite needs one value for each key");
}

bool Rewrite::apply(const Text& text, TextBuffer& out, Scratch& scratch) const {
  size_t copied = 0;
  keys_.scan(text, scratch, scratch.classes, [&](size_t start, size_t end, u32 index) {
    out.copy(text, copied, start);
    out.push(values_[index], {text.span(start).start, text.span(end - 1).end});
    copied = end;
  });
  if (copied) out.copy(text, copied, text.size);
  return copied != 0;
}

}  // namespace isotok

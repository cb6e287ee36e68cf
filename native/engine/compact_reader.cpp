#include "engine/compact_reader.hpp"

namespace isotok {

CompactReader::CompactReader(const Pipeline& pipeline, Scratch& scratch)
    : pipeline_(pipeline), scratch_(scratch), space_(normalized(' ')) {
  const auto& steps = pipeline.pre_tokenizers;
  if (steps.size() == 1) splitter_ = dynamic_cast<const Splitter*>(steps[0].get());
  is_usable_ = pipeline.shortcuts.compact && (splitter_ || steps.empty()) &&
               compact_byte(space_) != kNoByte && normalized('e') == 'e';
  for (Char c = 0; c < 128 && is_usable_; ++c) {
    const Char made = c == ' ' ? space_ : c;
    const bool is_usual = compact_byte(c) == c && normalized(c) == made &&
                          !pipeline.raw_tokens->may_start_with(c) &&
                          !pipeline.normalized_tokens->may_start_with(made);
    symbols_[c] = is_usual ? symbol_of(made) : kUnusual;
  }
}

inline Char CompactReader::normalized(Char c) const {
  for (const auto& step : pipeline_.normalizers)
    if ((c = step->map_alone(c)) == kNone) break;
  return c;
}

// False only if no token that the policy may admit starts the `size` characters that are left.
bool CompactReader::may_spell(const AddedTokens& tokens, const ControlPolicy& policy, size_t size,
                              auto char_at) const {
  if (!tokens.may_be_found(policy)) return false;
  const Trie& trie = tokens.keys.trie;
  u32 node = Trie::kRoot;
  for (size_t i = 0; i < size && trie.step(node, char_at(i)); ++i)
    if (trie.nodes[node].value != kNone || i == KeySet::kLongestWalk) return true;
  return false;
}

bool CompactReader::read(const Source& source, size_t start, size_t end,
                         const ControlPolicy& policy, SplitText& out) {
  const size_t size = end - start, most = size / 8 + 4;
  u8 *bytes = out.bytes.room(size), *symbols = out.symbols.room(size);
  Char* chars = out.text.chars.room(size);
  const size_t count = scratch_.kernels->read_ascii(
      static_cast<const u8*>(source.data) + start * source.width, source.width, size, symbols_,
      bytes, symbols, unusual_.resize(most), most);
  if (count > most) return false;
  if (space_ != ' ') {
    const u8 space = compact_byte(space_);
    for (size_t i = 0; i < size; ++i) bytes[i] = bytes[i] == ' ' ? space : bytes[i];
  }
  size_t without_byte = 0;
  for (const u32 at : std::span(unusual_.data(), count)) {
    const auto raw = [&](size_t i) { return source[start + at + i]; };
    const auto made = [&](size_t i) { return normalized(raw(i)); };
    const Char c = chars[at] = made(0);
    if (c == kNone || is_surrogate(raw(0)) ||
        (pipeline_.raw_tokens->may_start_with(raw(0)) &&
         may_spell(*pipeline_.raw_tokens, policy, size - at, raw)) ||
        (pipeline_.normalized_tokens->may_start_with(c) &&
         may_spell(*pipeline_.normalized_tokens, policy, size - at, made)))
      return false;
    without_byte += (bytes[at] = compact_byte(c)) == kNoByte;
    symbols[at] = symbol_of(c);
  }
  if (without_byte > most_without_byte(size)) return false;
  out.bytes.end_at(bytes + size);
  out.symbols.end_at(symbols + size);
  out.text.chars.end_at(chars + size);
  out.start_segment(size);
  return true;
}

}  // namespace isotok

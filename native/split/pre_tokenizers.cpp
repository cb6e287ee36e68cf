#include "split/pre_tokenizers.hpp"

namespace isotok {

void Splitter::apply(SplitText& pieces, SplitText&, Scratch& scratch) const {
  const size_t size = pieces.flags.size();
  if (!pieces.is_compact) scratch.classify(tables_.symbols, pieces.text.text(), pieces.symbols);
  const u8* __restrict classes = pieces.symbols.data();
  for (const AutomatonLayout& layout : tables_.automata) {
    u8* __restrict flags = pieces.flags.data();
    if (layout.has_words && scratch.shortcuts.word_rules &&
        scratch.kernels->cut_words(layout.words, classes, flags, size,
                                   scratch.output.resize(size))) {
      pieces.flags.swap(scratch.output);
      continue;
    }
    u8* symbols = scratch.symbols.resize(size);
    for (size_t i = 0; i < size; ++i) symbols[i] = classes[i] | (flags[i] & kCut);
    const u8* output = Automaton(layout, tables_.entries).run(symbols, size, scratch);
    for (size_t i = 0; i < size; ++i) flags[i] |= output[i];
  }
}

const u8* Splitter::flags(const Text& text, Scratch& scratch) const {
  scratch.classify(tables_.symbols, text, scratch.symbols);
  u8* symbols = scratch.symbols.data();
  symbols[0] |= kCut;
  return Automaton(tables_.automata[0], tables_.entries).run(symbols, text.size, scratch);
}

Boundary Splitter::boundary(Char& left, Char& right) const {
  std::atomic<Boundary>& known = boundaries_[tables_.symbols[left] / 2][tables_.symbols[right] / 2];
  if (known == Boundary::kUnknown) {
    Boundary boundary = Boundary::kOpen;
    for (size_t i = 0; i < tables_.automata.size() && boundary == Boundary::kOpen; ++i)
      boundary = Automaton(tables_.automata[i], tables_.entries)
                     .boundary(tables_.symbols[left], tables_.symbols[right]);
    known = boundary;
  }
  return known;
}

void Metaspace::apply(SplitText& pieces, SplitText& spare, Scratch& scratch) const {
  const Char metaspace = metaspace_;
  for (Char& c : pieces.text.chars) c = c == ' ' ? metaspace : c;
  const Text text = pieces.text.text();
  const u8* flags = pieces.flags.data();
  const auto [starts, ends, count] = scratch.find_pieces(flags, text.size);

  spare.reset(pieces.text.tracked);
  Char* chars_out = spare.text.chars.room(text.size + count);
  u8* flags_out = spare.flags.room(text.size + count);
  std::memset(flags_out, 0, text.size + count);
  const Scheme scheme = scheme_;
  size_t size = 0;
  for (size_t piece = 0; piece < count; ++piece) {
    const size_t start = starts[piece], length = ends[piece] - start;
    const Char first = text.chars[start];
    size_t prefixed = (first < kEvent) & (first != metaspace);
    if (scheme == Scheme::kEvery)
      prefixed = first < kEvent;
    else if (scheme != Scheme::kAlways)
      prefixed &= scheme == Scheme::kFirst && text.spans[start].start == 0;
    flags_out[size] = flags[start] & (kCut | kKeep);
    chars_out[size] = metaspace;
    size += prefixed;
    size_t copied = 0;
    do std::memcpy(chars_out + size + copied, text.chars + start + copied, 16 * sizeof(Char));
    while ((copied += 16) < length);
    size += length;
    if (text.spans) {
      spare.text.spans.append(prefixed, text.spans[start]);
      spare.text.spans.append(text.spans + start, length);
    }
  }
  spare.text.chars.resize(size);
  spare.flags.resize(size);
  std::swap(pieces, spare);
}

Boundary Metaspace::boundary(Char& left, Char& right) const {
  for (Char* c : {&left, &right})
    if (*c == ' ') *c = metaspace_;
  const bool adds =
      scheme_ == Scheme::kEvery || (scheme_ == Scheme::kAlways && right != metaspace_);
  return adds ? Boundary::kUnsafe : Boundary::kOpen;
}

void ByteLevelPreTokenizer::apply(SplitText& pieces, SplitText& spare, Scratch&) const {
  const Text text = pieces.text.text();
  spare.reset(pieces.text.tracked);
  for (size_t i = 0; i < text.size; ++i) {
    u8 flag = pieces.flags[i];
    if (text.chars[i] >= kEvent) {
      spare.push(text.chars[i], text.span(i), kCut | kKeep);
    } else if (!(flag & kDrop)) {
      for (u8 byte : Utf8(text.chars[i]))
        spare.push(kByteAlphabet.chars[byte], text.span(i), std::exchange(flag, 0));
    }
  }
  std::swap(pieces, spare);
}

Boundary ByteLevelPreTokenizer::boundary(Char& left, Char& right) const {
  left = kByteAlphabet.chars[Utf8(left).end()[-1]];
  right = kByteAlphabet.chars[Utf8(right).bytes[0]];
  return Boundary::kOpen;
}

}  // namespace isotok

#include "split/split_steps.hpp"

namespace isotok {

Splitter::Splitter(const CharRanges& classes, std::vector<Automaton> automata)
    : symbols_(classes), automata_(std::move(automata)) {
  for (const Automaton& automaton : automata_)
    for (const auto& range : classes)
      if (std::get<2>(range) + 1 >= 2 * automaton.classes())
        throw format_error("a character class has no column in its automaton");
}

void Splitter::apply(MarkedText& pieces, MarkedText&, Scratch& scratch) const {
  const size_t size = pieces.marks.size();
  scratch.classify(symbols_, pieces.text.text(), scratch.classes);
  const u8* __restrict classes = scratch.classes.data();
  for (const Automaton& automaton : automata_) {
    u8* __restrict marks = pieces.marks.data();
    if (automaton.words() && scratch.shortcuts.word_rules &&
        scratch.kernels->cut_words(*automaton.words(), classes, marks, size,
                                   scratch.output.resize(size))) {
      pieces.marks.swap(scratch.output);
      continue;
    }
    u8* symbols = scratch.symbols.resize(size);
    for (size_t i = 0; i < size; ++i) symbols[i] = classes[i] | (marks[i] & kCut);
    const u8* output = automaton.run(symbols, size, scratch);
    for (size_t i = 0; i < size; ++i) marks[i] |= output[i];
  }
}

const u8* Splitter::marks(const Text& text, Scratch& scratch) const {
  scratch.classify(symbols_, text, scratch.symbols);
  u8* symbols = scratch.symbols.data();
  symbols[0] |= kCut;
  return automata_.at(0).run(symbols, text.size, scratch);
}

Junction Splitter::junction(Char& left, Char& right) const {
  std::atomic<Junction>& known = junctions_[symbols_[left] / 2][symbols_[right] / 2];
  if (known == Junction::kUnknown) {
    Junction junction = Junction::kOpen;
    for (size_t i = 0; i < automata_.size() && junction == Junction::kOpen; ++i)
      junction = automata_[i].junction(symbols_[left], symbols_[right]);
    known = junction;
  }
  return known;
}

void WordMark::apply(MarkedText& pieces, MarkedText& spare, Scratch& scratch) const {
  const Char word_mark = mark_;
  for (Char& c : pieces.text.chars) c = c == ' ' ? word_mark : c;
  const Text text = pieces.text.text();
  const u8* marks = pieces.marks.data();
  const auto [starts, ends, count] = scratch.find_pieces(marks, text.size);

  spare.reset(pieces.text.tracked);
  Char* chars_out = spare.text.chars.room(text.size + count);
  u8* marks_out = spare.marks.room(text.size + count);
  std::memset(marks_out, 0, text.size + count);
  const Scheme scheme = scheme_;
  size_t size = 0;
  for (size_t piece = 0; piece < count; ++piece) {
    const size_t start = starts[piece], length = ends[piece] - start;
    const Char first = text.chars[start];
    size_t prefixed = (first < kEvent) & (first != word_mark);
    if (scheme != Scheme::kAlways)
      prefixed &= scheme == Scheme::kFirst && text.spans[start].start == 0;
    marks_out[size] = marks[start] & (kCut | kKeep);
    chars_out[size] = word_mark;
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
  spare.marks.resize(size);
  std::swap(pieces, spare);
}

Junction WordMark::junction(Char& left, Char& right) const {
  for (Char* c : {&left, &right})
    if (*c == ' ') *c = mark_;
  return scheme_ == Scheme::kAlways && right != mark_ ? Junction::kUnsafe : Junction::kOpen;
}

void ByteSpelling::apply(MarkedText& pieces, MarkedText& spare, Scratch&) const {
  const Text text = pieces.text.text();
  spare.reset(pieces.text.tracked);
  for (size_t i = 0; i < text.size; ++i) {
    u8 mark = pieces.marks[i];
    if (text.chars[i] >= kEvent) {
      spare.push(text.chars[i], text.span(i), kCut | kKeep);
    } else if (!(mark & kDrop)) {
      for (u8 byte : Utf8(text.chars[i]))
        spare.push(kByteAlphabet.chars[byte], text.span(i), std::exchange(mark, 0));
    }
  }
  std::swap(pieces, spare);
}

Junction ByteSpelling::junction(Char& left, Char& right) const {
  left = kByteAlphabet.chars[Utf8(left).end()[-1]];
  right = kByteAlphabet.chars[Utf8(right).bytes[0]];
  return Junction::kOpen;
}

}  // namespace isotok

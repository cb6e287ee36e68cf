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
  const u8* __restrict classes = scratch.classify(symbols_, pieces.text.text(), scratch.classes);
  u8* __restrict marks = pieces.marks.data();
  u8* symbols = scratch.symbols.resize(size);
  for (const Automaton& automaton : automata_) {
    for (size_t i = 0; i < size; ++i) symbols[i] = classes[i] | (marks[i] & kCut);
    const u8* output = automaton.run(symbols, size, scratch);
    for (size_t i = 0; i < size; ++i) marks[i] |= output[i];
  }
}

const u8* Splitter::marks(const Text& text, Scratch& scratch) const {
  u8* symbols = scratch.classify(symbols_, text, scratch.symbols);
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

void WordMark::apply(MarkedText& pieces, MarkedText& spare, Scratch&) const {
  const Text text = pieces.text.text();
  const u8* marks = pieces.marks.data();
  spare.reset(pieces.text.tracked);
  Char* chars_out = spare.text.chars.room(2 * text.size);
  u8* marks_out = spare.marks.room(2 * text.size);
  Span* spans_out = text.spans ? spare.text.spans.room(2 * text.size) : nullptr;
  const Char word_mark = mark_;
  const Scheme scheme = scheme_;
  size_t size = 0;
  for (size_t i = 0; i < text.size; ++i) {
    const Char c = text.chars[i] == ' ' ? word_mark : text.chars[i];
    const bool is_event = c >= kEvent;
    const bool kept = !(marks[i] & kDrop) | is_event;
    bool prefixed = (marks[i] & kCut) & kept & !is_event & (c != word_mark);
    if (scheme != Scheme::kAlways) prefixed &= scheme == Scheme::kFirst && text.spans[i].start == 0;
    if (spans_out) spans_out[size] = spans_out[size + 1] = text.spans[i];
    chars_out[size] = word_mark;
    marks_out[size] = kCut;
    size += prefixed;
    chars_out[size] = c;
    marks_out[size] = marks[i] & kCut & !prefixed;
    size += kept;
  }
  spare.text.truncate(size);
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
      spare.push(text.chars[i], text.span(i), kCut);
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

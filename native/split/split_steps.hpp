// The steps between normalising and the model.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "split/automaton.hpp"

namespace isotok {

// Normalised segments, with events between them. Each of either starts with kCut.
struct MarkedText {
  TextBuffer text;
  Buffer<u8> marks;

  void reset(bool track) {
    text.reset(track);
    marks.clear();
  }
  void push(Char c, Span span, u8 mark) {
    text.push(c, span);
    marks.push_back(mark);
  }
};

class SplitStep {
 public:
  virtual ~SplitStep() = default;
  // A step that rewrites the text builds it in `spare` and swaps the two.
  virtual void apply(MarkedText& pieces, MarkedText& spare, Scratch& scratch) const = 0;
  // Also turns the two characters into those that the next step sees.
  virtual Junction junction(Char& left, Char& right) const = 0;
  virtual bool needs_spans() const { return false; }
};

// Patterns in sequence over one set of classes: each splits the pieces of the one before.
class Splitter final : public SplitStep {
 public:
  // The value of each range is twice its class.
  Splitter(const CharRanges& classes, std::vector<Automaton> automata);
  void apply(MarkedText& pieces, MarkedText& spare, Scratch& scratch) const override;
  Junction junction(Char& left, Char& right) const override;

  const u8* marks(const Text& text, Scratch& scratch) const;

 private:
  CharTable<u8> symbols_;
  std::vector<Automaton> automata_;
  mutable std::atomic<Junction> junctions_[128][128] = {};
};

// Turns spaces into `mark`, and puts one before pieces that lack it.
class WordMark final : public SplitStep {
 public:
  enum class Scheme { kAlways, kFirst, kNever };
  WordMark(Char mark, Scheme scheme) : mark_(mark), scheme_(scheme) {}
  void apply(MarkedText& pieces, MarkedText& spare, Scratch& scratch) const override;
  Junction junction(Char& left, Char& right) const override;
  bool needs_spans() const override { return scheme_ == Scheme::kFirst; }

 private:
  Char mark_;
  Scheme scheme_;
};

// Spells each byte in the byte alphabet. Only needed where the model cannot do that itself.
class ByteSpelling final : public SplitStep {
 public:
  void apply(MarkedText& pieces, MarkedText& spare, Scratch& scratch) const override;
  Junction junction(Char& left, Char& right) const override;
};

}  // namespace isotok

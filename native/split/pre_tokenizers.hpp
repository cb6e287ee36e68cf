// The steps between normalising and the model.
#pragma once

#include <atomic>

#include "split/automaton.hpp"

namespace isotok {

// Normalised segments, with events between them. Each of either starts with kCut.
struct SplitText {
  TextBuffer text;
  Buffer<u8> flags;
  // Compact text is in `bytes`, with its splitter's `symbols`. Of `text` only the characters that
  // have no byte are then set, until it is expanded.
  bool is_compact = false;
  Buffer<u8> bytes, symbols;

  void reset(bool track) {
    text.reset(track);
    flags.clear();
    bytes.clear();
    symbols.clear();
    is_compact = false;
  }
  // Gives the last `size` characters their flags.
  void start_segment(size_t size) {
    *static_cast<u8*>(std::memset(flags.extend(size), 0, size)) = kCut;
  }
  void expand(const Kernels& kernels) {
    if (std::exchange(is_compact, false))
      kernels.expand(bytes.data(), text.chars.data(), bytes.size(), text.chars.data());
  }
  bool is_document_end(size_t i) const {
    return (!is_compact || bytes[i] == kNoByte) && text.chars[i] == kDocumentEnd;
  }
  void push(Char c, Span span, u8 flag) {
    text.push(c, span);
    flags.push_back(flag);
  }
};

class PreTokenizer {
 public:
  virtual ~PreTokenizer() = default;
  // A step that rewrites the text builds it in `spare` and swaps the two.
  virtual void apply(SplitText& pieces, SplitText& spare, Scratch& scratch) const = 0;
  // Also turns the two characters into those that the next step sees.
  virtual Boundary boundary(Char& left, Char& right) const = 0;
  virtual bool needs_spans() const { return false; }
};

// Patterns in sequence over one set of classes: each splits the pieces of the one before.
class Splitter final : public PreTokenizer {
 public:
  explicit Splitter(const SplitterTables& tables) : tables_(tables) {}
  void apply(SplitText& pieces, SplitText& spare, Scratch& scratch) const override;
  Boundary boundary(Char& left, Char& right) const override;

  const u8* flags(const Text& text, Scratch& scratch) const;
  const SplitterTables& tables() const { return tables_; }

 private:
  const SplitterTables tables_;
  // What `boundary` has found out, by the classes of its two characters.
  mutable std::atomic<Boundary> boundaries_[128][128] = {};
};

// Turns spaces into `metaspace`, and puts one before pieces that lack it: "a b" becomes "_a_b".
class Metaspace final : public PreTokenizer {
 public:
  using Scheme = MetaspaceRule::Scheme;
  explicit Metaspace(MetaspaceRule rule) : metaspace_(rule.metaspace), scheme_(rule.scheme) {}
  void apply(SplitText& pieces, SplitText& spare, Scratch& scratch) const override;
  Boundary boundary(Char& left, Char& right) const override;
  bool needs_spans() const override { return scheme_ == Scheme::kFirst; }

 private:
  Char metaspace_;
  Scheme scheme_;
};

// Spells each byte in the byte alphabet. Only needed where the model cannot do that itself.
class ByteLevelPreTokenizer final : public PreTokenizer {
 public:
  void apply(SplitText& pieces, SplitText& spare, Scratch& scratch) const override;
  Boundary boundary(Char& left, Char& right) const override;
};

}  // namespace isotok

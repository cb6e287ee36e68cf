// Takes a block of mostly ASCII text straight to its compact form and its pattern's symbols, in one
// pass. That is exact where each normaliser maps every character of the block on its own and no
// added token stands in it: the block is then one segment. Any other block is left to the usual
// way.
//
// In "a<é" the pass settles "a", and lists "<", which may start an added token, and "é". No token
// goes on with "<é", and NFC leaves "é" alone, so the block is the bytes 61 3C E9.
#pragma once

#include "engine/pipeline.hpp"

namespace isotok {

class CompactReader {
 public:
  CompactReader(const Pipeline& pipeline, Scratch& scratch);

  // False, and nothing is appended, if the block is not of that kind.
  bool read(const Source& source, size_t start, size_t end, const ControlPolicy& policy,
            SplitText& out);
  void add_event(Char event, SplitText& out) const {
    out.push(event, {}, kCut | kKeep);
    out.bytes.push_back(kNoByte);
    out.symbols.push_back(symbol_of(event));
  }
  bool may_read(const Source& source, size_t start, size_t end) const {
    return is_usable_ && start < end && may_be_compact(source, start, end);
  }
  void shrink() { unusual_ = {}; }

 private:
  u8 symbol_of(Char c) const { return splitter_ ? splitter_->tables().symbols[c] : 0; }
  Char normalized(Char c) const;
  bool may_spell(const AddedTokens& tokens, const ControlPolicy& policy, size_t size,
                 auto char_at) const;

  const Pipeline& pipeline_;
  Scratch& scratch_;
  const Splitter* splitter_ = nullptr;
  bool is_usable_;
  // What the normalisers make of a space. It is too common to be mapped one at a time.
  Char space_;
  u8 symbols_[128];
  Buffer<u32> unusual_;
};

}  // namespace isotok

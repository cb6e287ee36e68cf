// Places where a document can be divided without changing its ids.
#pragma once

#include "engine/pipeline.hpp"

namespace isotok {

class SafeCuts {
 public:
  SafeCuts(const Pipeline& pipeline, Scratch& scratch) : pipeline_(pipeline), scratch_(scratch) {}

  // A safe place from `start` on and before `end`, or else `end`. It stays safe however the text
  // goes on past `source`. With `between_pieces` it is never inside a piece.
  size_t next(const Source& source, size_t start, size_t end, bool between_pieces);

 private:
  bool is_safe(Chars left, Chars right, bool between_pieces);
  bool normalize_sides(const Normalizer& step, Chars& left, Chars& right, TextBuffer* out);

  const Pipeline& pipeline_;
  Scratch& scratch_;
  TextBuffer sides_[2][2];
};

}  // namespace isotok

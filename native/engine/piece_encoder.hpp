// From marked text to ids: cut, look up, and give the model what the cache lacks.
#pragma once

#include "engine/piece_cache.hpp"
#include "models/model.hpp"
#include "split/split_steps.hpp"

namespace isotok {

struct Output {
  Buffer<Id> ids;
  Buffer<u64> document_ends;  // In ids.
};

class PieceEncoder {
 public:
  PieceEncoder(const Model& model, const Scratch& scratch)
      : model_(model), scratch_(scratch), work_(scratch) {}

  // Sizes the cache for a job of this many characters.
  void expect(size_t chars) { short_.expect(seen_ += chars); }
  void encode(const MarkedText& pieces, bool allow_control, Output& out);
  // Calls `found(start, end)` for each piece and event.
  void for_each_piece(const MarkedText& pieces, auto found) {
    list_pieces(pieces, pieces.marks.data());
    for (size_t i = 0; i < count_; ++i) found(starts_[i], ends_[i]);
  }
  // Lets go of the memory that one huge piece needed.
  void shrink();

 private:
  // Where a miss finds its ids.
  struct Answer {
    u32 request;
    u32 first, count;
  };

  const u8* add_vocabulary_cuts(const MarkedText& pieces);
  void list_pieces(const MarkedText& pieces, const u8* marks);
  Answer ask(const MarkedText& pieces, size_t piece, Slot& slot);
  void remember(const Request& request, Slot* slot);
  void resolve(const MarkedText& pieces, size_t first_piece, Probed probed, Output& out);

  const Model& model_;
  const Scratch& scratch_;
  ModelWork work_;
  ShortCache short_;
  LongCache long_;
  size_t seen_ = 0;

  Buffer<u16> narrow_;
  Buffer<u8> fine_marks_;
  Buffer<u32> starts_, kept_ends_;
  const u32* ends_ = nullptr;
  size_t count_ = 0;

  Miss misses_[kProbeBatch + 1];
  Answer answers_[kProbeBatch];
  Request requests_[kProbeBatch];
  Slot* claims_[kProbeBatch];
  u32 request_count_ = 0;
};

}  // namespace isotok

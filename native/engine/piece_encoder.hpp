// From split text to ids: cut, look up, and give the model what the cache lacks.
#pragma once

#include "engine/piece_cache.hpp"
#include "models/model.hpp"
#include "split/pre_tokenizers.hpp"

namespace isotok {

struct Output {
  Buffer<Id> ids;
  Buffer<u64> document_ends;  // In ids.
};

class PieceEncoder {
 public:
  PieceEncoder(const Model& model, Scratch& scratch)
      : model_(model), scratch_(scratch), work_(scratch) {}

  // Sizes the cache for a job of this many characters.
  void expect(size_t chars) {
    // A short text cannot hide the wait for a slot behind its others, so for it the cache stays
    // small enough for the processor's own for longer.
    seen_ += chars < 1024 ? chars / 8 : chars;
    if (const Buffer<Slot> old = short_.expect(seen_); !old.empty()) carry_over(old);
  }
  void encode(const SplitText& pieces, bool allow_control, Output& out);
  // Lets go of the memory that one huge piece needed.
  void shrink();

 private:
  // Where a miss finds its ids: with a request, or else at `first` in the model's output.
  struct Answer {
    u32 request;
    u32 first, count;
  };

  void carry_over(const Buffer<Slot>& old);
  const u8* add_vocabulary_cuts(const SplitText& pieces);
  size_t answer_whole_tokens(size_t misses);
  Answer ask(const SplitText& pieces, u32 start, u32 end, const Miss& miss);
  void remember(u32 request);
  void resolve(const SplitText& pieces, const ProbeInput& input, Probed probed, Output& out);

  const Model& model_;
  Scratch& scratch_;
  ModelWork work_;
  ShortCache short_;
  LongCache long_;
  size_t seen_ = 0;

  Buffer<u16> narrow_;
  Buffer<u8> fine_flags_;
  Buffer<Id> hits_;

  Miss misses_[kProbeBatch + 1];
  u32 open_[kProbeBatch + 1];  // The misses that still need an answer.
  Answer answers_[kProbeBatch];
  Request requests_[kProbeBatch];
  const Miss* claims_[kProbeBatch];  // For each request that a slot can hold.
  u32 request_count_ = 0;
};

}  // namespace isotok

// From split text to ids: cut, look up, and give the model what the cache lacks.
// Of "the cat cat", a cache that knows "the" lacks " cat". The model gets that once, and its ids
// are spliced in at both places.
#pragma once

#include <tuple>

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
      : model_(model), scratch_(scratch), work_(scratch) {
    requests_[0] = {};
  }

  // Says that a job of this many characters is coming.
  void expect(size_t chars) { job_chars_ = chars; }
  void encode(const SplitText& pieces, bool allow_control, Output& out);
  // Lets go of the memory that one huge piece needed.
  void shrink();

 private:
  // Where a miss finds its ids: with a request, or else at `first` in the model's output.
  struct Answer {
    u32 request;
    u32 first, count;
  };
  // Who asked for a request, and where its answer is to be kept.
  struct Claim {
    u64 hash;  // In the long cache, or 0 if it was not looked up there.
    u32 miss;
    bool has_slot;
  };
  // A miss that is to be looked up in the long cache.
  struct LongMiss {
    Chars text;
    const u32* entry;
    Claim claim;
    bool whole;
  };
  template <class CodeUnit>
  struct Probing {
    ShortCache<CodeUnit> cache;
    Miss<CodeUnit> misses[kProbeBatch + 1];
  };

  template <class CodeUnit>
  Probing<CodeUnit>& probing() {
    if constexpr (sizeof(CodeUnit) == 1)
      return compact_;
    else
      return narrow_;
  }
  bool may_take(size_t bytes) const;
  template <class CodeUnit>
  void grow_cache();
  template <class CodeUnit>
  void encode_code_units(const SplitText& pieces, const CodeUnit* code_units, Output& out);
  size_t answer_whole_tokens(size_t misses);
  template <class CodeUnit>
  void ask_for_misses(const SplitText& pieces, const ProbeInput<CodeUnit>& input, size_t misses);
  template <class CodeUnit>
  Answer ask(Chars text, bool whole, Claim claim);
  template <class CodeUnit>
  void remember(u32 request);
  template <class CodeUnit>
  void write(Probed probed, Output& out);

  const Model& model_;
  Scratch& scratch_;
  ModelWork work_;
  LongCache long_{1 << 18};
  size_t job_chars_ = 0;

  Buffer<u16> narrow_text_;
  Buffer<u8> compact_text_, fine_flags_;
  Buffer<Char> expanded_;
  Buffer<Id> hits_;
  u32 request_count_ = 0;

  Probing<u8> compact_;
  Probing<u16> narrow_;
  u32 open_[kProbeBatch + 1];  // The misses that still need an answer.
  Answer answers_[kProbeBatch];
  // In a union, so that making a worker touches none of their pages.
  union {
    LongMiss long_misses_[kProbeBatch];
  };
  union {
    Request requests_[kProbeBatch];
  };
  Claim claims_[kProbeBatch];
};

}  // namespace isotok

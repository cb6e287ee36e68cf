#pragma once

#include "image/models.hpp"
#include "scan/scratch.hpp"

namespace isotok {

// One piece to encode, and what came of it.
struct Request {
  Chars text;
  bool whole = true;  // False for a part of a piece, after a vocabulary cut.
  // Cleared where the result depends on `whole` or on whether control tokens are allowed.
  bool cacheable = true;
  u32 first = 0, count = 0;  // Its ids in `ModelWork::ids`.
};

// A token that may stand at some place in a text.
struct LatticeEdge {
  u32 start, end;
  Id id;
};

// One thread's working memory for a model, and the model's output.
struct ModelWork {
  explicit ModelWork(const Scratch& scratch) : scratch(&scratch) {}

  void emit(Id id, size_t start, size_t end) {
    ids.push_back(id);
    if (wants_spans) spans.push_back({static_cast<u32>(start), static_cast<u32>(end)});
  }

  // Takes the symbols that were written to the room in `ids` as a word for the merge kernel.
  void add_word(size_t size) {
    words.push_back({static_cast<u32>(ids.size()), static_cast<u32>(size), 0});
    ids.extend(std::max<size_t>(size, MergeWord::kWordRoom));
  }
  void merge_words(const PairTable& pairs) {
    scratch->kernels->merge(pairs, ids.data(), words.data(), words.size(),
                            merge_memory.resize(kMergeMemory));
  }

  const Scratch* scratch;
  bool allow_control = false, wants_spans = false;
  Buffer<Id> ids;
  Buffer<Span> spans;  // In characters of the piece.

  Buffer<MergeWord> words;
  Buffer<u32> word_requests;
  Buffer<u8> merge_memory;
  Buffer<u32> symbols, next, previous, codes;
  Buffer<Span> symbol_spans;
  Buffer<double> scores;
  Buffer<u64> last_tokens;  // An id in the high half, and where it starts in the low.
  Buffer<Char> chars;
  Buffer<LatticeEdge> edges, sorted_edges;
};

inline Error missing_unknown(Chars text) {
  return input_error("the vocabulary cannot spell " + quoted(text) +
                     " and has no unknown token to put in its place; leave that text out, or use a "
                     "tokenizer that has one");
}

class Model {
 public:
  explicit Model(const ModelTables& tables)
      : control_(tables.control), vocabulary_(tables.vocabulary), extents_(tables.extents) {}
  virtual ~Model() = default;

  const Vocabulary& vocabulary() const { return vocabulary_; }
  const Extents& extents() const { return extents_; }

  // Appends the piece's ids to `work`.
  virtual void encode(Request& request, ModelWork& work) const = 0;
  // Also sets each request's `first` and `count`.
  virtual void encode_many(std::span<Request> requests, ModelWork& work) const {
    for (Request& request : requests) encode_counted(request, work);
  }
  // Null unless pieces may be cut further.
  virtual const CutTable* cut_table() const { return nullptr; }
  virtual const WholeTokens* whole_tokens() const { return nullptr; }
  // True if tokenizers gives this token the text that it stands for as its spelling.
  virtual bool is_spelled_by_text(Id) const { return false; }
  // True if a piece divided between these characters always gives the same ids.
  virtual bool separates(Char, Char) const { return false; }

 protected:
  void encode_counted(Request& request, ModelWork& work) const {
    request.first = static_cast<u32>(work.ids.size());
    encode(request, work);
    request.count = static_cast<u32>(work.ids.size() - request.first);
  }
  // Whether the text may yield this id.
  bool admits(Id id, Request& request, const ModelWork& work) const {
    if (!control_.contains(id)) [[likely]]
      return true;
    request.cacheable = false;
    return work.allow_control;
  }

  IdSet control_;

 private:
  const Vocabulary vocabulary_;
  const Extents extents_;
};

}  // namespace isotok

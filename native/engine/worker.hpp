// One thread's way through a pipeline, with all the memory that it needs.
#pragma once

#include <functional>

#include "engine/alignment.hpp"
#include "engine/compact_reader.hpp"
#include "engine/piece_encoder.hpp"
#include "engine/pipeline.hpp"
#include "engine/safe_cuts.hpp"
#include "engine/segment_cache.hpp"

namespace isotok {

struct Document {
  Source source;
  bool continues = false;  // It is the rest of a text that was divided at a safe cut.
  // With a guard it is a whole prompt: it is never divided, and gets no ids from the
  // post-processor.
  const Guard* guard = nullptr;
};

struct EncodeOptions {
  bool add_special_tokens = false, parse_special = false;
  // Writes one meaningless id for each piece, in place of its tokens.
  bool pieces_only = false;
  // With `pieces_only`, is shown the text and its pieces, events too, and no ids are written.
  const std::function<void(Chars, Scratch::Pieces)>* on_pieces = nullptr;
};

// A place in a list of documents.
struct Position {
  size_t document = 0, offset = 0;
  auto operator<=>(const Position&) const = default;
};

class Worker {
 public:
  explicit Worker(const Pipeline& pipeline);

  void expect(size_t chars) { pieces_.expect(chars); }
  // Appends the ids of the text between two safe cuts.
  void encode(std::span<const Document> documents, Position start, Position end,
              const EncodeOptions& options, Output& out);
  // The ids stay valid until the next call.
  std::span<const Id> encode(const Document& document, const EncodeOptions& options);
  // Appends the document's tokens with their spans and words.
  void align(const Document& document, size_t number, bool parse_special, Alignment& out);
  std::vector<String> split(const Document& document, bool parse_special);
  size_t next_cut(const Source& source, size_t start, size_t end, bool between_pieces) {
    return cuts_.next(source, start, end, between_pieces);
  }
  void set_checkpoint(std::function<void()> check) { scratch_.on_checkpoint = std::move(check); }
  // Forgets the checkpoint, and lets go of the memory that one huge text needed.
  void tidy();

 private:
  Text read(const Document& document, size_t start, size_t end, size_t number = kNone);
  bool take_over(const Text& segment);
  void for_each_segment(const Text& raw, const ControlPolicy& policy, auto on_text, auto on_token);
  void add_segment(const Text& segment);
  void add_text(const Text& raw, const ControlPolicy& policy, std::vector<String>* token_texts);
  void add_block(const Document& document, size_t start, size_t end, size_t number,
                 const EncodeOptions& options, Output& out);
  void add_event(Char event, Span span = {}) {
    if (pending_.is_compact) return compact_.add_event(event, pending_);
    pending_.push(event, span, kCut | kKeep);
  }
  void split_pending();
  // Calls `found(start, end)` for each piece and event.
  void for_each_piece(auto found) {
    const auto pieces = scratch_.find_pieces(pending_.flags.data(), pending_.flags.size());
    for (size_t i = 0; i < pieces.count; ++i) found(pieces.starts[i], pieces.ends[i]);
  }
  void flush(const EncodeOptions& options, Output& out);
  // Inlined, it would slow the encoding of a short text.
  [[gnu::noinline]] void encode_guarded(const Document& document, size_t number,
                                        EncodeOptions options, Output& out);
  bool encode_segments(const Text& raw, const ControlPolicy& policy, const EncodeOptions& options,
                       Output& out);
  bool yields_tag(const ControlPolicy& policy, size_t admitted, std::span<const Id> ids) const;
  size_t count_tags(const ControlPolicy& policy) const;
  size_t align_pending(const ControlPolicy& policy, bool runs_model, u32 first_word,
                       Alignment& out);
  void encode_piece(Chars piece, const ControlPolicy& policy, ModelWork& work) const;

  const Pipeline& pipeline_;
  bool needs_spans_ = false, has_grown_ = false;
  Scratch scratch_;
  SafeCuts cuts_;
  CompactReader compact_;
  PieceEncoder pieces_;
  SegmentCache segments_;
  TextBuffer raw_, normalized_[2];
  Buffer<u8> firsts_[2];
  SplitText pending_, spare_;
  Output single_, unaligned_;
  std::vector<String> added_texts_;
  ModelWork plain_work_{scratch_};
};

// Copies a span of `source` into `out`. A surrogate is an error that names the text.
void read_source(const Source& source, size_t start, size_t end, const Kernels& kernels,
                 TextBuffer& out, size_t number = kNone);

}  // namespace isotok

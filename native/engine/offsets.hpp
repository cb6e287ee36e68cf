// Spans as the caller gets them. Trimmed, "Ġworld" at (5, 11) has (6, 11).
#pragma once

#include "engine/alignment.hpp"
#include "engine/worker.hpp"

namespace isotok {

inline Span trimmed(const PostProcessor& post_processor, Span span, OuterSpaces spaces,
                    bool is_first) {
  for (bool add_prefix_space : post_processor.trims) {
    // The space that the pre-tokenizer put in front is not in the text.
    if (!(spaces.leading == 1 && add_prefix_space && (is_first || span.start == 0)))
      span.start = std::min(span.start + spaces.leading, span.end);
    if (spaces.trailing <= span.end) span.end = std::max(span.end - spaces.trailing, span.start);
  }
  return span;
}

// Where each character of each document starts in its UTF-8.
class BytePlaces {
 public:
  BytePlaces(std::span<const Document> documents, const Alignment& alignment) {
    for (size_t document = 0; document < documents.size(); ++document) {
      firsts_.append(alignment.document_ends[document] - firsts_.size(), places_.size());
      const Source& source = documents[document].source;
      u32* places = places_.extend(source.size + 1);
      places[0] = 0;
      for (size_t i = 0; i < source.size; ++i) places[i + 1] = places[i] + Utf8(source[i]).size;
    }
  }
  Span of(size_t token, Span span) const {
    return {places_[firsts_[token] + span.start], places_[firsts_[token] + span.end]};
  }

 private:
  Buffer<u32> places_;
  Buffer<u64> firsts_;  // For each token, its document's first entry.
};

}  // namespace isotok

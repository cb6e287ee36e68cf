#include "engine/worker.hpp"

#include <cstdio>

namespace isotok {
namespace {

// Short documents wait until this many characters can share a pass.
constexpr size_t kFlushAt = 10000, kFlushCompactAt = 32768;
// Among texts in other scripts, a shorter one is not worth a pass of its own.
constexpr size_t kShortestApart = 1000;
constexpr size_t kHuge = size_t{1} << 18;
// Positions have 32 bits, and a character may become four symbols.
constexpr size_t kLongestUndivided = size_t{1} << 29;

void check_size(size_t chars) {
  if (chars > kLongestUndivided) [[unlikely]]
    check_limit("the text has a span of", chars, " characters that cannot be divided",
                kLongestUndivided, "encode it in parts");
}

}  // namespace

void read_source(const Source& source, size_t start, size_t end, const Kernels& kernels,
                 TextBuffer& out, size_t number) {
  check_size(end - start);
  Char* chars = out.chars.resize(end - start);
  const u8* from = static_cast<const u8*>(source.data) + start * source.width;
  if (kernels.widen(from, source.width, end - start, chars)) return;
  const Char* found = std::find_if(chars, out.chars.end(), is_surrogate);
  char code[8];
  std::snprintf(code, sizeof code, "U+%04X", static_cast<u16>(*found));
  throw input_error((number == kNone ? "the text" : "text " + std::to_string(number)) +
                    " has a lone surrogate, " + code + ", at index " +
                    std::to_string(start + static_cast<size_t>(found - chars)) +
                    "; that is not a character, so check how the text was decoded");
}

Worker::Worker(const Pipeline& pipeline)
    : pipeline_(pipeline),
      scratch_(pipeline.shortcuts),
      cuts_(pipeline, scratch_),
      compact_(pipeline, scratch_),
      pieces_(*pipeline.model, scratch_) {
  for (const auto& step : pipeline.pre_tokenizers) needs_spans_ |= step->needs_spans();
}

Text Worker::read(const Document& document, size_t start, size_t end, size_t number) {
  raw_.reset(pending_.text.tracked);
  read_source(document.source, start, end, *scratch_.kernels, raw_, number);
  const bool starts = start == 0 && !document.continues;
  if (raw_.tracked) {
    // Where ids are all that is wanted, it only matters that no span past a cut starts at 0.
    const u32 first = static_cast<u32>(std::min(start + document.continues, kLongestUndivided));
    Span* spans = raw_.spans.resize(end - start);
    for (u32 i = 0; i < end - start; ++i) spans[i] = {first + i, first + i + 1};
  }
  has_grown_ |= end - start > kHuge;
  return raw_.text(starts);
}

// A segment that fills its buffer is the last use of it, so the buffer can become the pending text.
// A huge segment is then held once.
bool Worker::take_over(const Text& segment) {
  if (pending_.text.size()) return false;
  for (TextBuffer* buffer : {&raw_, &normalized_[0], &normalized_[1]}) {
    if (buffer->chars.data() != segment.chars || buffer->size() != segment.size) continue;
    pending_.text.chars.swap(buffer->chars);
    pending_.text.spans.swap(buffer->spans);
    return true;
  }
  return false;
}

// Calls `on_text(normalised segment)` and `on_token(id, match)` in order.
void Worker::for_each_segment(const Text& raw, const ControlPolicy& policy, auto on_text,
                              auto on_token) {
  const auto on_raw = [&](const Text& segment) {
    const Text text = normalize(pipeline_.normalizers, segment, normalized_, scratch_);
    pipeline_.normalized_tokens->split(text, policy, scratch_, firsts_[1], on_text, on_token);
  };
  pipeline_.raw_tokens->split(raw, policy, scratch_, firsts_[0], on_raw, on_token);
}

inline void Worker::add_segment(const Text& segment) {
  if (!take_over(segment)) pending_.text.copy(segment, 0, segment.size);
  pending_.start_segment(segment.size);
}

void Worker::add_text(const Text& raw, const ControlPolicy& policy,
                      std::vector<String>* token_texts) {
  const auto add_token = [&](Id id, const Text& match) {
    add_event(kEvent | id, {match.span(0).start, match.span(match.size - 1).end});
    if (token_texts) token_texts->emplace_back(match.view());
  };
  for_each_segment(raw, policy, [&](const Text& segment) { add_segment(segment); }, add_token);
}

inline void Worker::add_block(const Document& document, size_t start, size_t end, size_t number,
                              const EncodeOptions& options, Output& out) {
  const ControlPolicy policy(options.parse_special, nullptr);
  const auto add_template = [&] {
    if (options.add_special_tokens && start == 0 && !document.continues)
      for (Id id : pipeline_.before) add_event(kEvent | id);
  };
  const bool may_switch = pending_.flags.empty() || end - start >= kShortestApart;
  if ((pending_.is_compact || may_switch) && compact_.may_read(document.source, start, end)) {
    check_size(end - start);
    has_grown_ |= end - start > kHuge;
    if (!pending_.is_compact) flush(options, out);
    pending_.is_compact = true;
    add_template();
    if (compact_.read(document.source, start, end, policy, pending_)) return;
  } else {
    add_template();
  }
  // An empty text leaves either form as it is.
  if (start == end) return;
  pending_.expand(*scratch_.kernels);
  add_text(read(document, start, end, number), policy, nullptr);
}

void Worker::split_pending() {
  for (const auto& step : pipeline_.pre_tokenizers) {
    // A step may have dropped everything.
    if (pending_.flags.empty()) return;
    scratch_.checkpoint();
    step->apply(pending_, spare_, scratch_);
  }
  check_size(pending_.flags.size());
}

void Worker::flush(const EncodeOptions& options, Output& out) {
  if (pending_.flags.empty()) return;
  split_pending();
  if (options.on_pieces) {
    pending_.expand(*scratch_.kernels);
    (*options.on_pieces)(pending_.text.text().view(),
                         scratch_.find_pieces(pending_.flags.data(), pending_.flags.size()));
  } else if (options.pieces_only) {
    for_each_piece([&](u32 start, u32) {
      if (pending_.is_document_end(start))
        out.document_ends.push_back(out.ids.size());
      else
        out.ids.push_back(0);
    });
  } else {
    pieces_.encode(pending_, options.parse_special, out);
  }
  pending_.reset(needs_spans_);
}

void Worker::encode(std::span<const Document> documents, Position start, Position end,
                    const EncodeOptions& options, Output& out) {
  const size_t block = pipeline_.shortcuts.block;
  pending_.reset(needs_spans_);
  for (Position at = start; at < end;) {
    const Document& document = documents[at.document];
    const size_t number = documents.size() > 1 ? at.document : kNone;
    if (document.guard) [[unlikely]] {
      flush(options, out);
      encode_guarded(document, number, options, out);
      if (documents.size() > 1) add_event(kDocumentEnd);
      at = {at.document + 1, 0};
      continue;
    }
    const size_t last = at.document == end.document ? end.offset : document.source.size;
    const size_t stop = last - at.offset > 2 * block ? next_cut(document.source, at.offset + block,
                                                                last, options.pieces_only)
                                                     : last;
    add_block(document, at.offset, stop, number, options, out);
    at.offset = stop;
    if (stop == document.source.size) {
      at = {at.document + 1, 0};
      const bool goes_on = at.document < documents.size() && documents[at.document].continues;
      if (options.add_special_tokens && !goes_on)
        for (Id id : pipeline_.after) add_event(kEvent | id);
      if (documents.size() > 1) add_event(kDocumentEnd);
    }
    if (pending_.flags.size() >= (pending_.is_compact ? kFlushCompactAt : kFlushAt))
      flush(options, out);
  }
  flush(options, out);
  // A single document spares the event, which is a noticeable part of encoding one line.
  if (documents.size() == 1 && end.document == 1) out.document_ends.push_back(out.ids.size());
}

void Worker::encode_guarded(const Document& document, size_t number, EncodeOptions options,
                            Output& out) {
  const bool parse_special = options.parse_special;
  const ControlPolicy policy(parse_special, document.guard);
  pending_.reset(true);
  const Text raw = read(document, 0, document.source.size, number);
  options.parse_special = policy.admits_all();
  if (options.pieces_only) {
    add_text(raw, policy, nullptr);
    flush(options, out);
  } else if (!encode_segments(raw, policy, options, out)) {
    Alignment alignment;
    align(document, number, parse_special, alignment);
    out.ids.append(alignment.ids.data(), alignment.ids.size());
  }
}

// False, and nothing is written, if the model made a tag out of text.
bool Worker::encode_segments(const Text& raw, const ControlPolicy& policy,
                             const EncodeOptions& options, Output& out) {
  segments_.begin(policy);
  pending_.reset(needs_spans_);
  const auto add_unknown = [&](const Text& segment) {
    // All that a pre-tokenizer asks of spans is whether they begin the text.
    const bool depends_on_place = needs_spans_ && segment.spans[0].start == 0;
    if (segments_.add(segment.view(), pipeline_.shortcuts.cache && !depends_on_place)) return;
    add_segment(segment);
    add_event(kDocumentEnd);
  };
  for_each_segment(raw, policy, add_unknown, [&](Id id, const Text&) { segments_.add(id); });
  unaligned_.ids.clear();
  unaligned_.document_ends.clear();
  flush(options, unaligned_);
  if (yields_tag(policy, 0, unaligned_.ids)) return false;
  segments_.finish(unaligned_, out.ids);
  return true;
}

size_t Worker::count_tags(const ControlPolicy& policy) const {
  if (!policy.has_guard()) return 0;
  return static_cast<size_t>(std::ranges::count_if(
      pending_.text.chars, [&](Char c) { return c >= kEvent && policy.guards_tag(c - kEvent); }));
}

// True if the model made a tag out of text. Its cache is shared with calls in which that is right.
bool Worker::yields_tag(const ControlPolicy& policy, size_t admitted,
                        std::span<const Id> ids) const {
  const auto is_tag = [&](Id id) { return policy.guards_tag(id); };
  return policy.has_guard() && static_cast<size_t>(std::ranges::count_if(ids, is_tag)) != admitted;
}

std::span<const Id> Worker::encode(const Document& document, const EncodeOptions& options) {
  single_.ids.clear();
  single_.document_ends.clear();
  expect(document.source.size);
  encode({&document, 1}, {0, 0}, {1, 0}, options, single_);
  return {single_.ids.data(), single_.ids.size()};
}

// The model knows its control tokens but not a guard's tags. Where it yields one, that tag's first
// character and its rest are encoded apart.
void Worker::encode_piece(Chars piece, const ControlPolicy& policy, ModelWork& work) const {
  const size_t first = work.ids.size();
  Request request{piece};
  pipeline_.model->encode(request, work);
  const auto is_tag = [&](Id id) { return policy.guards_tag(id); };
  if (std::none_of(work.ids.data() + first, work.ids.end(), is_tag)) return;
  const std::vector<Id> ids(work.ids.data() + first, work.ids.end());
  const std::vector<Span> spans(work.spans.data() + first, work.spans.end());
  work.ids.resize(first);
  work.spans.resize(first);
  for (size_t i = 0; i < ids.size(); ++i) {
    const auto [start, end] = spans[i];
    if (!is_tag(ids[i]) || end - start < 2) {
      work.emit(ids[i], start, end);
      continue;
    }
    for (const Span part : {Span{start, start + 1}, Span{start + 1, end}}) {
      size_t next = work.spans.size();
      encode_piece(piece.substr(part.start, part.end - part.start), policy, work);
      for (; next < work.spans.size(); ++next)
        work.spans[next] = {work.spans[next].start + part.start, work.spans[next].end + part.start};
    }
  }
}

// Returns the number of pieces, or kNone if their spans need `runs_model`: the model's own
// algorithm on each of them.
size_t Worker::align_pending(const ControlPolicy& policy, bool runs_model, u32 first_word,
                             Alignment& out) {
  const Extents& extents = pipeline_.model->extents();
  const Text text = pending_.text.text();
  const auto [starts, ends, pieces] = scratch_.find_pieces(pending_.flags.data(), text.size);
  std::span<const Id> rest(unaligned_.ids.data(), runs_model ? 0 : unaligned_.ids.size());
  size_t next = out.ids.size();
  out.ids.append(rest.data(), rest.size());
  out.resize(out.ids.size());
  const bool trims = !pipeline_.post_processor.trims.empty();
  auto added_text = added_texts_.begin();
  ModelWork& work = plain_work_;
  work.allow_control = policy.admits_all();
  work.wants_spans = true;
  for (u32 piece = 0; piece < pieces; ++piece) {
    const u32 start = starts[piece], end = ends[piece];
    const bool is_added = text.chars[start] >= kEvent;
    size_t count =
        runs_model || is_added ? 0 : lay_over(extents, rest, text, {start, end}, &out.spans[next]);
    const bool is_laid_over = count > 0;
    if (!is_laid_over) {
      if (!runs_model && !is_added && extents.may_drop) return kNone;
      if (piece % 1024 == 0) scratch_.checkpoint();
      work.ids.clear();
      work.spans.clear();
      if (is_added)
        work.emit(text.chars[start] - kEvent, 0, 1);
      else
        encode_piece(text.view().substr(start, end - start), policy, work);
      count = work.ids.size();
      if (runs_model)
        out.resize(next + count);
      else if (count > rest.size())
        return kNone;
      for (size_t i = 0; i < count; ++i) {
        out.ids[next + i] = work.ids[i];
        out.spans[next + i] = {text.spans[start + work.spans[i].start].start,
                               text.spans[start + work.spans[i].end - 1].end};
      }
    }
    // An added token may have taken spaces along, and Unigram's unknown one is spelled by its text.
    for (size_t i = 0; i < count && trims; ++i) {
      const Id id = out.ids[next + i];
      const bool is_spelled = !is_laid_over && pipeline_.model->is_spelled_by_text(id);
      out.spaces.push_back(outer_spaces(
          pipeline_, is_added ? Chars(*added_text++)
                     : is_spelled
                         ? text.view().substr(start + work.spans[i].start, work.spans[i].size())
                         : pipeline_.model->vocabulary()[id]));
    }
    std::fill_n(&out.words[next], count, first_word + piece);
    next += count;
    if (!runs_model) rest = rest.subspan(count);
  }
  return rest.empty() ? pieces : kNone;
}

void Worker::align(const Document& document, size_t number, bool parse_special, Alignment& out) {
  const ControlPolicy policy(parse_special, document.guard);
  const size_t size = document.source.size, block = pipeline_.shortcuts.block;
  if (size > kLongestUndivided)
    check_limit("a text with offsets has", size, " characters", kLongestUndivided,
                "encode it in parts");
  const bool has_extents =
      pipeline_.shortcuts.extents && !pipeline_.model->extents().tokens.empty();
  for (size_t start = 0, words = 0, stop; start < size; start = stop) {
    const bool divides = !document.guard && size - start > 2 * block;
    stop = divides ? next_cut(document.source, start + block, size, true) : size;
    pending_.reset(true);
    added_texts_.clear();
    add_text(read(document, start, stop, number), policy,
             pipeline_.post_processor.trims.empty() ? nullptr : &added_texts_);
    split_pending();
    if (pending_.flags.empty()) continue;
    const size_t first = out.ids.size();
    size_t pieces = kNone;
    if (has_extents) {
      unaligned_.ids.clear();
      pieces_.encode(pending_, policy.admits_all(), unaligned_);
      if (!yields_tag(policy, count_tags(policy), unaligned_.ids))
        pieces = align_pending(policy, false, static_cast<u32>(words), out);
    }
    if (pieces == kNone) {
      out.resize(first);
      pieces = align_pending(policy, true, static_cast<u32>(words), out);
    }
    words += pieces;
  }
  pending_.reset(needs_spans_);
  out.document_ends.push_back(out.ids.size());
}

std::vector<String> Worker::split(const Document& document, bool parse_special) {
  std::vector<String> token_texts, pieces;
  pending_.reset(needs_spans_ || document.guard);
  add_text(read(document, 0, document.source.size), {parse_special, document.guard}, &token_texts);
  split_pending();
  auto token_text = token_texts.begin();
  for_each_piece([&](u32 start, u32 end) {
    const Char* chars = &pending_.text.chars[start];
    pieces.push_back(*chars >= kEvent ? *token_text++ : String(chars, end - start));
  });
  return pieces;
}

void Worker::tidy() {
  scratch_.on_checkpoint = nullptr;
  if (!std::exchange(has_grown_, false)) return;
  pieces_.shrink();
  compact_.shrink();
  segments_.shrink();
  plain_work_ = ModelWork(scratch_);
  unaligned_ = {};
  added_texts_ = {};
  scratch_ = Scratch(pipeline_.shortcuts);
  for (TextBuffer* buffer : {&raw_, &normalized_[0], &normalized_[1]}) *buffer = {};
  for (Buffer<u8>& buffer : firsts_) buffer = {};
  for (SplitText* text : {&pending_, &spare_}) *text = {};
}

}  // namespace isotok

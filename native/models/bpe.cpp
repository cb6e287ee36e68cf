#include "models/bpe.hpp"

#include "models/bpe_merges.hpp"
#include "models/merge_batch.hpp"
#include "models/merge_queue.hpp"

namespace isotok {
namespace {

constexpr size_t kWindow = 8192, kWindowMargin = 512;

// The text that a byte-level token stands for, or "" if it is no whole text.
String unspelled_text(Chars token) {
  std::string bytes;
  String text;
  if (!kByteAlphabet.unspell(token, bytes)) return {};
  for (std::string_view rest = bytes; !rest.empty();) {
    Char c = 0;
    const size_t size = read_utf8(rest, c);
    if (size == 0) return {};
    text += c;
    rest.remove_prefix(size);
  }
  return text;
}

// Writes the token that the first symbols from `start` to before `end` have become.
void emit_symbols(Id id, u32 start, u32 end, ModelWork& work) {
  work.ids.push_back(id);
  if (work.wants_spans)
    work.spans.push_back({work.symbol_spans[start].start, work.symbol_spans[end - 1].end});
}

}  // namespace

Bpe::Bpe(std::shared_ptr<Vocabulary> vocabulary, const std::vector<Id>& control,
         std::vector<Merge> merges, Options options)
    : Model(std::move(vocabulary), control),
      options_(std::move(options)),
      reserved_(options_.reserved),
      fallback_ids_(byte_fallback_ids(*vocabulary_)) {
  if (!options_.byte_fallback) fallback_ids_.fill(kNone);
  is_plain_ = merges_depend_on_text_alone(merges);
  if (is_plain_) merges = effective_merges(*vocabulary_, merges, reserved_);
  pairs_ = PairTable(merges, !is_plain_);

  const bool has_all_fallbacks = std::ranges::count(fallback_ids_, kNone) == 0;
  byte_ids_.fill(kNone);
  if (is_plain_ && options_.byte_level) {
    for (size_t byte = 0; byte < 256; ++byte)
      byte_ids_[byte] = vocabulary_->find({&kByteAlphabet.chars[byte], 1});
    chars_.study_bytes(*vocabulary_, merges, pairs_, byte_ids_);
  } else if (is_plain_) {
    if (has_all_fallbacks) byte_ids_ = fallback_ids_;
    chars_.study_chars(*vocabulary_, merges, single_char_ids(*vocabulary_, reserved_),
                       has_all_fallbacks);
  }
  if (options_.ignore_merges) find_unreachable(merges);

  for (const Merge& merge : merges) may_yield_control_ |= control_.contains(merge.id);
  const size_t longest_symbol = 1 + options_.prefix.size() + options_.suffix.size();
  for (Id id : control)
    may_yield_control_ |= vocabulary_->has(id) && (*vocabulary_)[id].size() <= longest_symbol;
  if (is_plain_ && options_.byte_level && !may_yield_control_) list_whole_tokens(merges);
}

bool Bpe::merges_depend_on_text_alone(const std::vector<Merge>& merges) const {
  std::vector<Id> ids(fallback_ids_.begin(), fallback_ids_.end());
  ids.push_back(options_.unknown);
  const IdSet stand_ins(ids);
  const auto is_odd = [&](Id id) { return stand_ins.contains(id) || (*vocabulary_)[id].empty(); };
  return options_.prefix.empty() && options_.suffix.empty() &&
         std::ranges::none_of(merges, [&](Merge m) { return is_odd(m.left) || is_odd(m.right); });
}

void Bpe::find_unreachable(const std::vector<Merge>& merges) {
  std::vector<bool> reachable(vocabulary_->size());
  for (const Merge& merge : merges) reachable[merge.id] = is_plain_;
  std::vector<std::pair<String, Id>> tokens;
  for (Id id = 0; id < reachable.size(); ++id) {
    if (reachable[id] || !vocabulary_->has(id)) continue;
    const Chars token = (*vocabulary_)[id];
    if (is_plain_ && token.size() == 1) continue;
    String text = options_.byte_level ? unspelled_text(token) : String(token);
    chars_.forbid_cuts_in(text);
    if (!text.empty()) tokens.emplace_back(std::move(text), id);
  }
  unreachable_ = Trie({tokens.begin(), tokens.end()});
  has_unreachable_ = !tokens.empty();
}

// An effective merge is the last one that its token's own text makes.
void Bpe::list_whole_tokens(const std::vector<Merge>& merges) {
  std::vector<std::pair<WholeTokens::Key, Id>> tokens;
  tokens.reserve(merges.size());
  std::string bytes;
  for (const Merge& merge : merges) {
    const Chars token = (*vocabulary_)[merge.id];
    bytes.clear();
    if (token.size() > WholeTokens::kLongest || !kByteAlphabet.unspell(token, bytes) ||
        std::ranges::any_of(bytes, [](u8 byte) { return byte == 0 || byte >= 0x80; }) ||
        (has_unreachable_ && unreachable_.find(unspelled_text(token)) != kNone))
      continue;
    u16 chars[kKeyChars] = {};
    std::ranges::copy(bytes, chars);
    tokens.emplace_back(WholeTokens::key_of(chars), merge.id);
  }
  whole_tokens_ = std::make_unique<WholeTokens>(tokens.size());
  for (const auto& [key, id] : tokens) whole_tokens_->add(key, id);
}

bool Bpe::separates(Char left, Char right) const {
  // A part of a piece must not pass for a whole one.
  return is_plain_ && !has_unreachable_ && chars_.separates(left, right);
}

bool Bpe::encode_unreachable(Request& request, ModelWork& work) const {
  const Id id = has_unreachable_ ? unreachable_.find(request.text) : kNone;
  if (id == kNone) return false;
  request.cacheable = false;
  if (!request.whole || !admits(id, request, work)) return false;
  work.emit(id, 0, request.text.size());
  return true;
}

bool Bpe::can_fall_back(std::string_view bytes) const {
  return std::ranges::none_of(bytes, [&](u8 byte) { return fallback_ids_[byte] == kNone; });
}

// Turns a piece into its first symbols by the reference's rules, with no shortcut.
void Bpe::spell(Chars text, ModelWork& work) const {
  work.symbols.clear();
  work.symbol_spans.clear();
  const auto add = [&](Id id, Span span) {
    work.symbols.push_back(id);
    if (work.wants_spans) work.symbol_spans.push_back(span);
  };
  // An unknown token waits for the next known one, even past fallback bytes.
  Span unknown{0, 0};
  const auto add_unknown = [&] {
    if (unknown.end) add(options_.unknown, std::exchange(unknown, {0, 0}));
  };
  String token;
  const auto add_unit = [&](Char unit, u32 i, bool is_first, bool is_last) {
    token.assign(is_first ? Chars() : options_.prefix).push_back(unit);
    if (is_last) token += options_.suffix;
    const Id id = vocabulary_->find(token);
    if (id != kNone && !reserved_.contains(id)) {
      add_unknown();
      return add(id, {i, i + 1});
    }
    if (const std::string bytes = to_utf8(token); can_fall_back(bytes)) {
      for (char byte : bytes) add(fallback_ids_[static_cast<u8>(byte)], {i, i + 1});
    } else if (options_.unknown != kNone) {
      if (!options_.fuse_unknown) add_unknown();
      unknown = {unknown.end ? unknown.start : i, i + 1};
    } else if (!options_.drop_unknown) {
      throw missing_unknown(text.substr(i, 1));
    }
  };
  for (u32 i = 0; i < text.size(); ++i) {
    if (!options_.byte_level) {
      add_unit(text[i], i, i == 0, i + 1 == text.size());
      continue;
    }
    const Utf8 bytes(text[i]);
    for (u32 k = 0; k < bytes.size; ++k)
      add_unit(kByteAlphabet.chars[bytes.bytes[k]], i, i + k == 0,
               i + 1 == text.size() && k + 1 == bytes.size);
  }
  add_unknown();
}

// Writes up to four symbols a character, starting from whole characters where that is safe.
// Returns 0 if the piece needs `spell`.
size_t Bpe::spell_quickly(Chars text, u32* symbols) const {
  const CharEdges* table = junctions_.chars;
  const auto edges = [&](size_t i) { return table[std::min<Char>(text[i], kWide)]; };
  u32 all_thieves = 0, highest = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    all_thieves |= edges(i).thieves;
    highest = std::max(highest, symbols[i] = edges(i).whole);
  }
  if (all_thieves == 0 && highest != kNoSymbol) return text.size();

  // Beside an irregular character, any thief may strike.
  const u32 always = all_thieves == CharEdges::kIrregular ? kNone : 0;
  size_t size = 0;
  u32 before = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const CharEdges current = edges(i);
    const u32 after = u32{i + 1 < text.size()} << edges(std::min(i + 1, text.size() - 1)).first;
    if ((current.whole != kNoSymbol) & !(current.thieves & (before | after | always))) {
      symbols[size++] = current.whole;
    } else {
      if (text[i] >= kWide && !options_.byte_level) return 0;
      for (u8 byte : Utf8(text[i]))
        if ((symbols[size++] = byte_ids_[byte]) == kNone) return 0;
    }
    before = 1u << current.last;
  }
  return size;
}

// Merges a very long piece a window at a time, in memory that stays in the processor's cache.
// Tokens in a row are the encoding of their text if each two neighbours are the encoding of theirs:
// the first merge across any border would also happen between those two alone. Within a window
// that holds, so only the seams need a check. Returns false, with no output, if one fails.
bool Bpe::encode_in_windows(Chars text, ModelWork& work) const {
  const size_t first_id = work.ids.size();
  const auto merge = [&] { merge_by_queue(pairs_, work, [](Id) { return true; }); };
  std::vector<u32> symbols, merged_window, kept, last_token;
  // Where the first kept token ends, and where the last one starts and ends.
  size_t first_end = 0, start = 0, end = 0;
  size_t read = 0;
  bool holds = true;
  while (holds && (read < text.size() || !symbols.empty())) {
    for (; read < text.size() && symbols.size() < kWindow; ++read) {
      if (!options_.byte_level && chars_[text[read]].whole != kNoSymbol)
        symbols.push_back(chars_[text[read]].whole);
      else
        for (u8 byte : Utf8(text[read]))
          symbols.push_back(options_.byte_level ? byte_ids_[byte] : kNone);
    }
    if (!(holds = std::ranges::count(symbols, kNone) == 0)) break;
    const bool is_last = read == text.size();
    // In a run of one character, window after window is the same.
    if (is_last || symbols != merged_window) {
      merged_window = symbols;
      std::ranges::copy(symbols, work.symbols.resize(symbols.size()));
      merge();
      const size_t kept_below = symbols.size() - (is_last ? 0 : kWindowMargin);
      first_end = work.next[0];
      kept.clear();
      for (end = 0; end < kept_below; end = work.next[end])
        kept.push_back(work.symbols[start = end]);
    }
    work.ids.append(kept.data(), kept.size());
    if (const size_t seam = last_token.size()) {
      work.symbols.clear();
      work.symbols.append(last_token.data(), seam);
      work.symbols.append(symbols.data(), first_end);
      merge();
      holds = work.next[0] == seam && work.next[seam] == work.symbols.size();
    }
    last_token.assign(symbols.data() + start, symbols.data() + end);
    symbols.erase(symbols.begin(), symbols.begin() + static_cast<std::ptrdiff_t>(end));
  }
  if (!holds) work.ids.resize(first_id);
  return holds;
}

void Bpe::encode(Request& request, ModelWork& work) const {
  if (encode_unreachable(request, work)) return;
  const bool is_quick = work.scratch.shortcuts.fast_merges && !work.wants_spans &&
                        request.cacheable && !may_yield_control_;
  if (is_quick && is_plain_ && request.text.size() > 4 * kWindow &&
      encode_in_windows(request.text, work))
    return;
  const size_t size =
      is_quick ? spell_quickly(request.text, work.symbols.resize(4 * request.text.size())) : 0;
  if (size)
    work.symbols.resize(size);
  else
    spell(request.text, work);
  if (may_yield_control_) return merge_around_control(request, work);
  merge_by_queue(pairs_, work, [](Id) { return true; });
  for (u32 i = 0; i < work.symbols.size(); i = work.next[i])
    emit_symbols(work.symbols[i], i, work.next[i], work);
}

// Merges as the reference does, and then takes each control token that may not stand apart again.
// That looks at the token alone, so the result does not depend on where the piece was cut.
void Bpe::merge_around_control(Request& request, ModelWork& work) const {
  const std::vector<u32> unmerged(work.symbols.begin(), work.symbols.end());
  merge_by_queue(pairs_, work, [](Id) { return true; });
  const Buffer<u32> tokens = std::move(work.symbols), ends = std::move(work.next);
  const auto may_stand = [&](Id id) { return admits(id, request, work); };
  for (u32 start = 0; start < tokens.size(); start = ends[start]) {
    if (may_stand(tokens[start])) {
      emit_symbols(tokens[start], start, ends[start], work);
      continue;
    }
    work.symbols.clear();
    work.symbols.append(&unmerged[start], ends[start] - start);
    merge_by_queue(pairs_, work, may_stand);
    for (u32 i = 0; i < work.symbols.size(); i = work.next[i]) {
      if (may_stand(work.symbols[i]))
        emit_symbols(work.symbols[i], start + i, start + work.next[i], work);
      else
        emit_stand_in(work.symbols[i], start + i, work);
    }
  }
}

// For a first symbol that is a control token.
void Bpe::emit_stand_in(Id id, u32 place, ModelWork& work) const {
  const auto emit = [&](Id stand_in) { emit_symbols(stand_in, place, place + 1, work); };
  // A byte has no other spelling, so it keeps its token.
  if (options_.byte_level || id == options_.unknown || std::ranges::count(fallback_ids_, id))
    return emit(id);
  if (const std::string bytes = to_utf8((*vocabulary_)[id]); can_fall_back(bytes))
    for (char byte : bytes) emit(fallback_ids_[static_cast<u8>(byte)]);
  else if (options_.unknown != kNone)
    emit(options_.unknown);
  else if (!options_.drop_unknown)
    throw missing_unknown((*vocabulary_)[id]);
}

void Bpe::encode_many(std::span<Request> requests, ModelWork& work) const {
  if (!work.scratch.shortcuts.fast_merges) return Model::encode_many(requests, work);
  MergeBatch batch(pairs_, *work.scratch.kernels, [&](u32 index, const auto& word) {
    Request& request = requests[index];
    Id* const first = work.ids.room(word.size);
    Id* next = first;
    for (u64 tokens = token_positions(word); tokens; tokens &= tokens - 1)
      *next++ = word.symbols[__builtin_ctzll(tokens)];
    if (may_yield_control_ &&
        std::any_of(first, next, [&](Id id) { return control_.contains(id); }))
      return encode_counted(request, work);
    request.first = static_cast<u32>(work.ids.size());
    request.count = static_cast<u32>(next - first);
    work.ids.end_at(next);
  });
  u32 symbols[4 * kMediumWord];
  for (u32 index = 0; index < requests.size(); ++index) {
    Request& request = requests[index];
    const bool may_batch = request.text.size() <= kMediumWord &&
                           !(has_unreachable_ && unreachable_.find(request.text) != kNone);
    size_t size = may_batch ? spell_quickly(request.text, symbols) : 0;
    if (may_batch && size == 0) {
      spell(request.text, work);
      size = work.symbols.size();
      std::copy_n(work.symbols.data(), std::min<size_t>(size, kMediumWord), symbols);
    }
    if (size > 0 && size <= kMediumWord)
      batch.add(index, symbols, size);
    else
      encode_counted(request, work);
  }
  batch.flush();
}

}  // namespace isotok

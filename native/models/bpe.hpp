// Byte-pair encoding: a piece starts as characters or bytes, and the pair of the lowest rank merges
// until none is left. With the merges (l o), (e r), (lo w): l o w e r, lo w e r, lo w er, low er.
#pragma once

#include "models/merge_queue.hpp"

namespace isotok {

class Bpe final : public Model {
 public:
  explicit Bpe(const BpeTables& tables) : Model(tables), tables_(tables) {}

  void encode(Request& request, ModelWork& work) const override {
    if (encode_unreachable(request, work)) return;
    const bool is_quick = work.scratch->shortcuts.fast_merges && !work.wants_spans &&
                          request.cacheable && !tables_.may_yield_control;
    if (is_quick && tables_.is_plain && request.text.size() > 4 * kPart &&
        encode_in_parts(request.text, work))
      return;
    const size_t size =
        is_quick ? spell_quickly(request.text, work.symbols.resize(4 * request.text.size())) : 0;
    if (size)
      work.symbols.resize(size);
    else
      spell(request.text, work);
    if (tables_.may_yield_control) return merge_around_control(request, work);
    merge_by_queue(tables_.pairs, work);
    for (u32 i = 0; i < work.symbols.size(); i = work.next[i])
      emit_symbols(work.symbols[i], i, work.next[i], work);
  }

  void encode_many(std::span<Request> requests, ModelWork& work) const override {
    if (!work.scratch->shortcuts.fast_merges) return Model::encode_many(requests, work);
    work.words.clear();
    work.word_requests.clear();
    for (u32 index = 0; index < requests.size(); ++index) {
      if (add_word(requests[index].text, work))
        work.word_requests.push_back(index);
      else
        encode_counted(requests[index], work);
    }
    work.merge_words(tables_.pairs);
    for (size_t i = 0; i < work.words.size(); ++i) {
      Request& request = requests[work.word_requests[i]];
      request.first = work.words[i].first;
      request.count = work.words[i].size;
      const Id* ids = &work.ids[request.first];
      if (tables_.may_yield_control &&
          std::any_of(ids, ids + request.count, [&](Id id) { return control_.contains(id); }))
        encode_counted(request, work);
    }
  }

  std::span<const Id> listed_merges() const { return tables_.listed_merges; }
  const CutTable* cut_table() const override { return tables_.is_plain ? &tables_.cuts : nullptr; }
  const WholeTokens* whole_tokens() const override {
    return tables_.whole_tokens.buckets.empty() ? nullptr : &tables_.whole_tokens;
  }

  bool separates(Char left, Char right) const override {
    // A part of a piece must not pass for a whole one.
    return tables_.is_plain && !tables_.has_unreachable && tables_.cuts.separates(left, right);
  }

 private:
  static constexpr size_t kPart = 8192, kPartMargin = 512;
  // Stands for what was left out, and is in no merge.
  static constexpr Id kGap = kNoSymbol;

  // False if the piece is not for the merge kernel.
  bool add_word(Chars text, ModelWork& work) const {
    if (text.size() > MergeWord::kLongestWord ||
        (tables_.has_unreachable && tables_.unreachable.find(text) != kNone))
      return false;
    size_t size = spell_quickly(text, work.ids.room(4 * text.size()));
    if (size == 0) {
      spell(text, work);
      size = work.symbols.size();
      if (tables_.keep_gaps && std::ranges::count(work.symbols, kGap)) return false;
      std::copy_n(work.symbols.data(), size, work.ids.room(size + MergeWord::kWordRoom));
    }
    if (size == 0 || size > MergeWord::kLongestWord) return false;
    work.add_word(size);
    return true;
  }

  // Writes the token that the first symbols from `start` to before `end` have become.
  static void emit_symbols(Id id, u32 start, u32 end, ModelWork& work) {
    if (id == kGap) return;
    work.ids.push_back(id);
    if (work.wants_spans)
      work.spans.push_back({work.symbol_spans[start].start, work.symbol_spans[end - 1].end});
  }

  bool encode_unreachable(Request& request, ModelWork& work) const {
    const Id id = tables_.has_unreachable ? tables_.unreachable.find(request.text) : kNone;
    if (id == kNone) return false;
    request.cacheable = false;
    if (!request.whole || !admits(id, request, work)) return false;
    work.emit(id, 0, request.text.size());
    return true;
  }

  bool can_fall_back(std::string_view bytes) const {
    return std::ranges::none_of(bytes,
                                [&](u8 byte) { return tables_.fallback_ids[byte] == kNone; });
  }

  // Turns a piece into its first symbols by the reference's rules, with no shortcut.
  void spell(Chars text, ModelWork& work) const {
    work.symbols.clear();
    work.symbol_spans.clear();
    const auto add = [&](Id id, Span span) {
      work.symbols.push_back(id);
      if (work.wants_spans) work.symbol_spans.push_back(span);
    };
    // An unknown token waits for the next known one, even past fallback bytes.
    Span unknown{0, 0};
    const auto add_unknown = [&] {
      if (unknown.end) add(tables_.unknown, std::exchange(unknown, {0, 0}));
    };
    String token;
    const auto add_symbol = [&](Char c, u32 i, bool is_first, bool is_last) {
      token.assign(is_first ? Chars() : tables_.prefix).push_back(c);
      if (is_last) token += tables_.suffix;
      const Id id = tables_.vocabulary.find(token);
      if (id != kNone && !tables_.reserved.contains(id)) {
        add_unknown();
        return add(id, {i, i + 1});
      }
      if (const std::string bytes = to_utf8(token); can_fall_back(bytes)) {
        for (char byte : bytes) add(tables_.fallback_ids[static_cast<u8>(byte)], {i, i + 1});
      } else if (tables_.unknown != kNone) {
        if (!tables_.fuse_unknown) add_unknown();
        unknown = {unknown.end ? unknown.start : i, i + 1};
      } else if (!tables_.drop_unknown) {
        throw missing_unknown(text.substr(i, 1));
      } else if (tables_.keep_gaps) {
        add(kGap, {i, i + 1});
      }
    };
    for (u32 i = 0; i < text.size(); ++i) {
      if (!tables_.byte_level) {
        add_symbol(text[i], i, i == 0, i + 1 == text.size());
        continue;
      }
      const Utf8 bytes(text[i]);
      for (u32 k = 0; k < bytes.size; ++k)
        add_symbol(kByteAlphabet.chars[bytes.bytes[k]], i, i + k == 0,
                   i + 1 == text.size() && k + 1 == bytes.size);
    }
    add_unknown();
  }

  // Merges as the reference does, and then takes each control token that may not stand apart again.
  // That looks at the token alone, so the result does not depend on where the piece was cut.
  void merge_around_control(Request& request, ModelWork& work) const {
    const std::vector<u32> unmerged(work.symbols.begin(), work.symbols.end());
    merge_by_queue(tables_.pairs, work);
    const Buffer<u32> tokens = std::move(work.symbols), ends = std::move(work.next);
    const auto may_stand = [&](Id id) { return admits(id, request, work); };
    for (u32 start = 0; start < tokens.size(); start = ends[start]) {
      if (may_stand(tokens[start])) {
        emit_symbols(tokens[start], start, ends[start], work);
        continue;
      }
      work.symbols.clear();
      work.symbols.append(&unmerged[start], ends[start] - start);
      merge_by_queue(tables_.pairs, work, may_stand);
      for (u32 i = 0; i < work.symbols.size(); i = work.next[i]) {
        if (may_stand(work.symbols[i]))
          emit_symbols(work.symbols[i], start + i, start + work.next[i], work);
        else
          emit_stand_in(work.symbols[i], start + i, work);
      }
    }
  }

  // For a first symbol that is a control token.
  void emit_stand_in(Id id, u32 place, ModelWork& work) const {
    const auto emit = [&](Id stand_in) { emit_symbols(stand_in, place, place + 1, work); };
    // A byte has no other spelling, so it keeps its token.
    if (tables_.byte_level || id == tables_.unknown || std::ranges::count(tables_.fallback_ids, id))
      return emit(id);
    if (const std::string bytes = to_utf8(tables_.vocabulary[id]); can_fall_back(bytes))
      for (char byte : bytes) emit(tables_.fallback_ids[static_cast<u8>(byte)]);
    else if (tables_.unknown != kNone)
      emit(tables_.unknown);
    else if (!tables_.drop_unknown)
      throw missing_unknown(tables_.vocabulary[id]);
  }

  // Merges a very long piece a part at a time, in memory that stays in the processor's cache.
  // Tokens in a row are the encoding of their text if each two neighbours are the encoding of
  // theirs: the first merge across any border would also happen between those two alone. Within a
  // part that holds, so only the seams need a check. Returns false, with no output, if one fails.
  // If one part ends "... ab" and the next starts "cd ...", "abcd" alone must merge to "ab cd".
  bool encode_in_parts(Chars text, ModelWork& work) const {
    const size_t first_id = work.ids.size();
    const auto merge = [&] { merge_by_queue(tables_.pairs, work); };
    std::vector<u32> symbols, merged_part, kept, last_token;
    // Where the first kept token ends, and where the last one starts and ends.
    size_t first_end = 0, start = 0, end = 0;
    size_t read = 0;
    bool holds = true;
    while (holds && (read < text.size() || !symbols.empty())) {
      size_t size = symbols.size();
      symbols.resize(kPart + 3);  // The last character may have four bytes.
      for (u32* const to = symbols.data(); read < text.size() && size < kPart; ++read) {
        if (!tables_.byte_level && tables_.cuts[text[read]].whole != kNoSymbol)
          to[size++] = tables_.cuts[text[read]].whole;
        else
          for (u8 byte : Utf8(text[read]))
            to[size++] = tables_.byte_level ? tables_.byte_ids[byte] : kNone;
      }
      symbols.resize(size);
      if (!(holds = std::ranges::count(symbols, kNone) == 0)) break;
      const bool is_last = read == text.size();
      // In a run of one character, part after part is the same.
      if (is_last || symbols != merged_part) {
        merged_part = symbols;
        std::ranges::copy(symbols, work.symbols.resize(symbols.size()));
        merge();
        const size_t kept_below = symbols.size() - (is_last ? 0 : kPartMargin);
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

  // Writes up to four symbols a character, starting from whole characters where that is safe.
  // Returns 0 if the piece needs `spell`.
  size_t spell_quickly(Chars text, u32* symbols) const {
    // A copy, which the stores to `symbols` cannot change.
    const auto edges = [&text, cuts = tables_.cuts](size_t i) { return cuts[text[i]]; };
    if (text[0] < 0x80 && text.back() < 0x80) {
      u32 all_thieves = 0, highest = 0;
      for (size_t i = 0; i < text.size(); ++i) {
        all_thieves |= edges(i).thieves;
        highest = std::max(highest, symbols[i] = edges(i).whole);
      }
      if (all_thieves == 0 && highest != kNoSymbol) return text.size();
    }
    u32* next = symbols;
    // False if the character cannot be spelled.
    const auto add = [&](Char c, CharEdges own, u32 neighbours) {
      if ((own.whole != kNoSymbol) & !(own.thieves & neighbours)) [[likely]] {
        *next++ = own.whole;
        return true;
      }
      if (c >= kWide && !tables_.byte_level) return false;
      for (u8 byte : Utf8(c))
        if ((*next++ = tables_.byte_ids[byte]) == kNone) return false;
      return true;
    };
    CharEdges current = edges(0);
    u32 before = 0;
    for (size_t i = 1; i < text.size(); ++i) {
      const CharEdges after = edges(i);
      if (!add(text[i - 1], current, before | after.as_next())) return 0;
      before = std::exchange(current, after).as_previous();
    }
    return add(text.back(), current, before) ? static_cast<size_t>(next - symbols) : 0;
  }

  const BpeTables tables_;
};

}  // namespace isotok

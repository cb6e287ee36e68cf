#include "engine/piece_encoder.hpp"

#include <numeric>

namespace isotok {
namespace {

// What a thread's three caches may take together. Each grows as the text needs it.
constexpr size_t kCacheBytes = size_t{36} << 20;
constexpr size_t kLongestKept = 512;
constexpr size_t kTokenBatch = 16;

// Room for the neighbours that the kernel for vocabulary cuts reads around the text.
constexpr size_t kLead = 16, kTrail = 64;

// Tails of slots without a key: the piece is in the long cache, or waits for a request.
constexpr u32 kInLongCache = kNone, kFirstClaim = 1u << 31;

template <class CodeUnit>
bool can_be_stored(const CodeUnit (&key)[kKeyChars]) {
  constexpr u64 kOnes = ~u64{0} / CodeUnit(~0), kTops = kOnes << (8 * sizeof(CodeUnit) - 1);
  u64 words[kKeyChars * sizeof(CodeUnit) / 8], others = 0;
  std::memcpy(words, key, sizeof words);
  // Only in kNoByte and kWide is the top bit set and also reached by adding 1 to the others.
  for (u64 word : words) others |= word & ((word & ~kTops) + kOnes) & kTops;
  return (others | key[kKeyChars - 1]) == 0;
}

template <class CodeUnit>
Probed probe(const Kernels& kernels, const ProbeInput<CodeUnit>& input, Id* ids,
             Miss<CodeUnit>* misses) {
  if constexpr (sizeof(CodeUnit) == 1)
    return kernels.probe_compact(input, ids, misses);
  else
    return kernels.probe_narrow(input, ids, misses);
}

// Copies a whole block even for fewer ids, since the counts follow no pattern.
template <size_t Block>
Id* copy_ids(const Id* from, size_t count, Id* to) {
  size_t copied = 0;
  do std::memcpy(to + copied, from + copied, Block * sizeof(Id));
  while ((copied += Block) < count);
  return to + count;
}

}  // namespace

bool PieceEncoder::may_take(size_t bytes) const {
  return compact_.cache.bytes() + narrow_.cache.bytes() + long_.bytes() + bytes <= kCacheBytes;
}

// Only the probe kernel knows a key's slot, so the old keys are given to it as pieces.
template <class CodeUnit>
[[gnu::noinline]] void PieceEncoder::grow_cache() {
  auto& [cache, misses] = probing<CodeUnit>();
  size_t wanted = cache.wanted_bytes(job_chars_);
  // A thread that has turned to another script takes its memory back from the first.
  auto& other = probing<std::conditional_t<sizeof(CodeUnit) == 1, u16, u8>>().cache;
  if (other.bytes() > wanted && !may_take(wanted - cache.bytes())) other = {};
  while (wanted > std::max(cache.bytes(), cache.kLeastBytes) && !may_take(wanted - cache.bytes()))
    wanted /= 2;
  if (wanted == cache.bytes()) return;
  const Buffer<Slot<CodeUnit>> old = cache.resize(wanted);
  constexpr u32 kSlotChars = sizeof(Slot<CodeUnit>) / sizeof(CodeUnit), kBatch = 2048;
  for (size_t first = 0; first < old.size(); first += kBatch) {
    u32 starts[kBatch + 8] = {}, ends[kBatch + 8] = {};
    size_t count = 0;
    for (u32 i = 0; i < std::min<size_t>(kBatch, old.size() - first); ++i) {
      const CodeUnit* key = old[first + i].key;
      starts[count] = i * kSlotChars;
      ends[count] =
          starts[count] + kKeyChars - static_cast<u32>(std::count(key, key + kKeyChars, 0));
      count += key[0] != 0;
    }
    const Probed probed = probe(*scratch_.kernels, cache.input(old[first].key, starts, ends, count),
                                hits_.resize(Slot<CodeUnit>::kIds * count), misses);
    // Two that shared a line may still do so.
    for (const Miss<CodeUnit>& miss : std::span(misses, probed.misses)) {
      const bool moves_on = miss.slot == first_way(miss.slot) && miss.slot->tail() != 0;
      miss.slot[moves_on && Slot<CodeUnit>::kWays > 1] =
          old[first + starts[miss.piece] / kSlotChars];
    }
  }
}

void PieceEncoder::encode(const SplitText& pieces, bool allow_control, Output& out) {
  // A step may have dropped everything.
  if (pieces.flags.empty()) return;
  work_.allow_control = allow_control;
  if (pieces.is_compact) return encode_code_units(pieces, pieces.bytes.data(), out);
  const Text text = pieces.text.text();
  if (scratch_.shortcuts.compact && may_be_compact(text.chars, 0, text.size) &&
      scratch_.kernels->compact(text.chars, text.size, compact_text_.resize(text.size)) <=
          most_without_byte(text.size))
    return encode_code_units(pieces, compact_text_.data(), out);
  u16* narrow = narrow_text_.resize(kLead + text.size + kTrail) + kLead;
  std::fill_n(narrow - kLead, kLead, kWide);
  scratch_.kernels->narrow(text.chars, text.size, narrow);
  std::fill_n(narrow + text.size, kTrail, kWide);
  encode_code_units(pieces, narrow, out);
}

template <class CodeUnit>
void PieceEncoder::encode_code_units(const SplitText& pieces, const CodeUnit* code_units,
                                     Output& out) {
  const Kernels& kernels = *scratch_.kernels;
  const size_t size = pieces.flags.size();
  const u8* flags = pieces.flags.data();
  if (const CutTable* cuts = model_.cut_table(); cuts && scratch_.shortcuts.vocabulary_cuts) {
    if constexpr (sizeof(CodeUnit) == 1)
      flags = kernels.cut_compact(*cuts, code_units, size, flags, fine_flags_.resize(size));
    else
      flags = kernels.cut_narrow(*cuts, code_units, size, flags, fine_flags_.resize(size));
  }
  const auto [starts, ends, count] = scratch_.find_pieces(flags, size);
  auto& [cache, misses] = probing<CodeUnit>();
  for (size_t first = 0; first < count; first += kProbeBatch) {
    scratch_.checkpoint();
    if (cache.wanted_bytes(job_chars_) > cache.bytes()) grow_cache<CodeUnit>();
    const ProbeInput<CodeUnit> input =
        cache.input(code_units, starts + first, ends + first, std::min(kProbeBatch, count - first));
    const Probed probed =
        probe(kernels, input, hits_.resize(Slot<CodeUnit>::kIds * input.pieces), misses);
    work_.ids.resize(0);
    request_count_ = 0;
    if (probed.misses) ask_for_misses(pieces, input, probed.misses);
    if (request_count_) model_.encode_many({requests_, request_count_}, work_);
    for (u32 i = 0; i < request_count_ && scratch_.shortcuts.cache; ++i)
      if (requests_[i].cacheable) remember<CodeUnit>(i);
    write<CodeUnit>(probed, out);
  }
}

// Lists the other misses in `open_`, and returns how many they are.
size_t PieceEncoder::answer_whole_tokens(size_t count) {
  const WholeTokens tokens = *model_.whole_tokens();
  const Miss<u8>* misses = compact_.misses;
  Id* ids = work_.ids.resize(count);
  const auto prefetch_miss = [&](size_t i) {
    tokens.prefetch_bucket(WholeTokens::key_of(misses[i].key));
  };
  for (size_t i = 0; i < std::min(count, kTokenBatch); ++i) prefetch_miss(i);
  size_t open = 0;
  Slot<u8> unused;
  for (u32 i = 0; i < count; ++i) {
    if (i + kTokenBatch < count) prefetch_miss(i + kTokenBatch);
    // Either outcome is about as likely, so both take the same steps.
    const Id id = ids[i] = tokens.find(WholeTokens::key_of(misses[i].key));
    Slot<u8>* const slots[2] = {misses[i].slot, &unused};
    Slot<u8>& slot = *slots[id == kNone];
    std::memcpy(slot.key, misses[i].key, sizeof slot.key);
    slot.ids[0] = id;
    slot.tail() = 1 << slot.kCountShift;
    answers_[i] = {kNone, i, 1};
    open_[open] = i;
    open += id == kNone;
  }
  compact_.cache.stored += count - open;
  return open;
}

// Gives each miss its ids or a request for the model.
template <class CodeUnit>
void PieceEncoder::ask_for_misses(const SplitText& pieces, const ProbeInput<CodeUnit>& input,
                                  size_t count) {
  const Miss<CodeUnit>* misses = probing<CodeUnit>().misses;
  if (sizeof(CodeUnit) == 1 && model_.whole_tokens() && scratch_.shortcuts.cache)
    count = answer_whole_tokens(count);
  else
    std::iota(open_, open_ + count, 0);
  const auto piece_of = [&](u32 miss) {
    return Span{input.starts[misses[miss].piece], input.ends[misses[miss].piece]};
  };
  const auto answer = [&](std::span<const Id> ids) {
    const u32 first = static_cast<u32>(work_.ids.size());
    copy_ids<8>(ids.data(), ids.size(), work_.ids.extend(ids.size()));
    return Answer{kNone, first, static_cast<u32>(ids.size())};
  };
  // The texts of the misses stand side by side, which keeps them in the processor's cache.
  Char* expanded = nullptr;
  if (pieces.is_compact)
    expanded = expanded_.resize(input.ends[input.pieces - 1] - input.starts[0]);
  LongMiss* last = long_misses_;
  for (const u32 i : std::span(open_, count)) {
    const Span piece = piece_of(i);
    Chars text(&pieces.text.chars[piece.start], piece.size());
    if (expanded) {
      scratch_.kernels->expand(&pieces.bytes[piece.start], text.data(), text.size(), expanded);
      text = {std::exchange(expanded, expanded + text.size()), text.size()};
    }
    Slot<CodeUnit>* const slot = misses[i].slot;
    const bool whole = (pieces.flags[piece.start] & kCut) &
                       ((piece.end == pieces.flags.size()) | (pieces.flags[piece.end] & kCut));
    const bool has_slot = can_be_stored(misses[i].key);
    if (text[0] >= kEvent) {
      answers_[i] = {kNone, text[0] == kDocumentEnd ? kNone : static_cast<u32>(work_.ids.size()),
                     text[0] != kDocumentEnd};
      work_.ids.push_back(text[0] - kEvent);
    } else if (text.size() <= kLongestKept && (!has_slot | (slot->tail() == kInLongCache) |
                                               (first_way(slot)->tail() == kInLongCache))) {
      *last = {text, nullptr, {LongCache::hash_of(text), i, has_slot}, whole};
      long_.prefetch_place(last++->claim.hash);
    } else {
      answers_[i] = ask<CodeUnit>(text, whole, {0, i, has_slot});
    }
  }
  const std::span long_misses(long_misses_, last);
  for (LongMiss& miss : long_misses) miss.entry = long_.candidate(miss.claim.hash);
  for (const auto& [text, entry, claim, whole] : long_misses) {
    const auto ids = LongCache::ids_in(entry, text);
    answers_[claim.miss] = ids.empty() ? ask<CodeUnit>(text, whole, claim) : answer(ids);
  }
}

// Files a request for the model, unless there is one for the same word.
template <class CodeUnit>
ISOTOK_INLINE PieceEncoder::Answer PieceEncoder::ask(Chars text, bool whole, Claim claim) {
  const Miss<CodeUnit>* misses = probing<CodeUnit>().misses;
  const Miss<CodeUnit>& miss = misses[claim.miss];
  if (Slot<CodeUnit>& slot = *miss.slot; claim.has_slot) {
    // New words tend to come back within a few lines, before the model has answered.
    if (const u32 earlier = slot.tail() - kFirstClaim;
        earlier < request_count_ && requests_[earlier].whole == whole &&
        std::memcmp(misses[claims_[earlier].miss].key, miss.key, sizeof miss.key) == 0)
      return {earlier, 0, 0};
    std::memset(slot.key, 0, sizeof slot.key);
    slot.tail() = kFirstClaim + request_count_;
  }
  // Field by field: building these first and copying them stalls the processor.
  claims_[request_count_].hash = claim.hash;
  claims_[request_count_].miss = claim.miss;
  claims_[request_count_].has_slot = claim.has_slot;
  Request& request = requests_[request_count_];
  request.text = text;
  request.whole = whole;
  request.cacheable = true;
  request.first = request.count = 0;
  return {request_count_++, 0, 0};
}

template <class CodeUnit>
inline void PieceEncoder::remember(u32 index) {
  constexpr u32 kIds = Slot<CodeUnit>::kIds;
  const Request& request = requests_[index];
  const Claim& claim = claims_[index];
  const Miss<CodeUnit>& miss = probing<CodeUnit>().misses[claim.miss];
  const Id* ids = &work_.ids[request.first];
  probing<CodeUnit>().cache.stored += claim.has_slot;
  if (claim.has_slot && request.count <= kIds) {
    std::memcpy(miss.slot->key, miss.key, sizeof miss.key);
    std::memcpy(miss.slot->ids, ids, sizeof miss.slot->ids);
    miss.slot->tail() = (ids[kIds - 1] & kNoSymbol) | request.count << Slot<CodeUnit>::kCountShift;
  } else if (request.text.size() <= kLongestKept) {
    if (claim.has_slot) {
      *miss.slot = {};
      miss.slot->tail() = kInLongCache;
    }
    if (long_.is_full() && may_take(long_.bytes())) long_.grow();
    long_.add(request.text, claim.hash ? claim.hash : LongCache::hash_of(request.text),
              {ids, request.count});
  }
}

// Writes the ids of the misses out among those of the hits.
template <class CodeUnit>
void PieceEncoder::write(Probed probed, Output& out) {
  const Miss<CodeUnit>* misses = probing<CodeUnit>().misses;
  size_t total = probed.ids;
  for (Answer& answer : std::span(answers_, probed.misses)) {
    // Without a branch, since the two kinds follow no pattern.
    const u32 is_asked = -u32{answer.request != kNone};
    const Request& request = requests_[answer.request & is_asked];
    answer.first |= request.first & is_asked;
    total += answer.count |= request.count & is_asked;
  }
  Id* next = out.ids.extend(total);
  size_t copied = 0;
  for (size_t i = 0; i < probed.misses; ++i) {
    const size_t position = misses[i].position;
    next = copy_ids<32>(hits_.data() + copied, position - copied, next);
    copied = position;
    if (const Answer answer = answers_[i]; answer.first == kNone)
      out.document_ends.push_back(static_cast<u64>(next - out.ids.data()));
    else
      next = copy_ids<8>(&work_.ids[answer.first], answer.count, next);
  }
  std::copy(hits_.data() + copied, hits_.data() + probed.ids, next);
}

void PieceEncoder::shrink() {
  work_ = ModelWork(scratch_);
  narrow_text_ = {};
  compact_text_ = {};
  expanded_ = {};
  fine_flags_ = {};
}

}  // namespace isotok

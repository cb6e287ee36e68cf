#include "engine/piece_encoder.hpp"

#include <numeric>

namespace isotok {
namespace {

constexpr size_t kTokenBatch = 64;

// Room for the neighbours that the kernel for vocabulary cuts reads before the first character.
constexpr size_t kLead = 16;

// Counts of slots without a key: the piece is in the long cache, or waits for a request.
constexpr u32 kInLongCache = kNone, kFirstClaim = 1 << 16;

bool can_be_stored(const u16 (&key)[kKeyChars]) {
  u16 wide = 0;
  for (u16 c : key) wide |= c == kWide ? 0xFFFF : 0;
  return (wide | key[kKeyChars - 1]) == 0;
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

// Only the probe kernel knows a key's slot, so the old keys are given to it as pieces.
void PieceEncoder::carry_over(const Buffer<Slot>& old) {
  constexpr u32 kSlotChars = sizeof(Slot) / sizeof(u16), kBatch = 2048;
  for (size_t first = 0; first < old.size(); first += kBatch) {
    u32 starts[kBatch + 8] = {}, ends[kBatch + 8] = {};
    size_t count = 0;
    for (u32 i = 0; i < std::min<size_t>(kBatch, old.size() - first); ++i) {
      const u16* key = old[first + i].key;
      starts[count] = i * kSlotChars;
      ends[count] =
          starts[count] + kKeyChars - static_cast<u32>(std::count(key, key + kKeyChars, 0));
      count += key[0] != 0;
    }
    const ProbeInput input{old[first].key, starts, ends, count, short_.slots(), short_.shift()};
    const Probed probed = scratch_.kernels->probe(input, work_.ids.room(kSlotIds * count), misses_);
    for (const Miss& miss : std::span(misses_, probed.misses))
      *miss.slot = old[first + starts[miss.piece] / kSlotChars];
  }
}

const u8* PieceEncoder::add_vocabulary_cuts(const SplitText& pieces) {
  const CutTable* cut_table = model_.cut_table();
  if (!cut_table || !scratch_.shortcuts.vocabulary_cuts) return pieces.flags.data();
  fine_flags_.clear();
  fine_flags_.append(pieces.flags.data(), pieces.flags.size());
  scratch_.kernels->cut_by_vocabulary(*cut_table, &narrow_[kLead], fine_flags_.size(),
                                      fine_flags_.data());
  return fine_flags_.data();
}

void PieceEncoder::encode(const SplitText& pieces, bool allow_control, Output& out) {
  const size_t size = pieces.flags.size();
  u16* narrow = narrow_.resize(kLead + size + 64);
  std::fill_n(narrow, kLead, kWide);
  scratch_.kernels->narrow(pieces.text.chars.data(), size, narrow + kLead);
  std::fill_n(narrow + kLead + size, 64, kWide);
  const auto [starts, ends, count] = scratch_.find_pieces(add_vocabulary_cuts(pieces), size);
  work_.allow_control = allow_control;
  for (size_t first = 0; first < count; first += kProbeBatch) {
    scratch_.checkpoint();
    const ProbeInput input{narrow + kLead, starts + first,
                           ends + first,   std::min(kProbeBatch, count - first),
                           short_.slots(), short_.shift()};
    const Probed probed =
        scratch_.kernels->probe(input, hits_.resize(kSlotIds * input.pieces), misses_);
    resolve(pieces, input, probed, out);
  }
}

// Lists the other misses in `open_`, and returns how many they are.
size_t PieceEncoder::answer_whole_tokens(size_t misses) {
  const WholeTokens* tokens = model_.whole_tokens();
  if (!tokens || !scratch_.shortcuts.cache) {
    std::iota(open_, open_ + misses, 0);
    return misses;
  }
  Id* ids = work_.ids.resize(misses);
  size_t open = 0;
  for (u32 next = 0; next < misses;) {
    u32 candidates[kTokenBatch];
    size_t count = 0;
    for (; next < misses && count < kTokenBatch; ++next) {
      const bool looks_ascii = (misses_[next].key[0] | misses_[next].key[1]) < 0x80;
      candidates[count] = open_[open] = next;
      count += looks_ascii;
      open += !looks_ascii;
    }
    WholeTokens::Key keys[kTokenBatch];
    for (size_t k = 0; k < count; ++k)
      tokens->prefetch(keys[k] = WholeTokens::key_of(misses_[candidates[k]].key));
    // Either outcome is about as likely, so both take the same steps.
    Slot unused;
    for (size_t k = 0; k < count; ++k) {
      const u32 i = open_[open] = candidates[k];
      const Id id = ids[i] = tokens->find(keys[k]);
      Slot* const slots[2] = {misses_[i].slot, &unused};
      Slot& slot = *slots[id == kNone];
      std::memcpy(slot.key, misses_[i].key, sizeof slot.key);
      slot.ids[0] = id;
      slot.count = 1;
      answers_[i] = {kNone, i, 1};
      open += id == kNone;
    }
  }
  return open;
}

// Answers a miss at once if it can, and otherwise files a request for the model.
inline PieceEncoder::Answer PieceEncoder::ask(const SplitText& pieces, u32 start, u32 end,
                                              const Miss& miss) {
  const Chars text(&pieces.text.chars[start], end - start);
  const auto answer = [&](std::span<const Id> ids) {
    const u32 first = static_cast<u32>(work_.ids.size());
    work_.ids.append(ids.data(), ids.size());
    return Answer{kNone, first, static_cast<u32>(ids.size())};
  };
  if (text[0] == kDocumentEnd) return {kNone, kNone, 0};
  if (const Id added = text[0] - kEvent; text[0] >= kEvent) return answer({&added, 1});

  Slot& slot = *miss.slot;
  const bool whole =
      (pieces.flags[start] & kCut) & ((end == pieces.flags.size()) | (pieces.flags[end] & kCut));
  const bool is_short = can_be_stored(miss.key);
  // New words tend to come back within a few lines, before the model has answered.
  if (const u32 claim = slot.count - kFirstClaim;
      claim < request_count_ && claims_[claim] && requests_[claim].whole == whole &&
      std::memcmp(claims_[claim]->key, miss.key, sizeof miss.key) == 0)
    return {claim, 0, 0};
  if ((!is_short || slot.count == kInLongCache) && text.size() <= LongCache::kLongestPiece)
    if (const auto ids = long_.find(text); !ids.empty()) return answer(ids);
  if (is_short) {
    std::memset(slot.key, 0, sizeof slot.key);
    slot.count = kFirstClaim + request_count_;
  }
  claims_[request_count_] = is_short ? &miss : nullptr;
  // Field by field: building the request first and copying it stalls the processor.
  Request& request = requests_[request_count_];
  request.text = text;
  request.whole = whole;
  request.cacheable = true;
  request.first = request.count = 0;
  return {request_count_++, 0, 0};
}

inline void PieceEncoder::remember(u32 index) {
  const Request& request = requests_[index];
  const Miss* claim = claims_[index];
  const Id* ids = &work_.ids[request.first];
  if (claim && request.count <= kSlotIds) {
    std::memcpy(claim->slot->key, claim->key, sizeof claim->key);
    std::memcpy(claim->slot->ids, ids, kSlotIds * sizeof(Id));
    claim->slot->count = request.count;
  } else if (request.text.size() <= LongCache::kLongestPiece) {
    if (claim) *claim->slot = {{}, {}, kInLongCache};
    long_.add(request.text, {ids, request.count});
  }
}

// Finds the ids of the misses, and writes them out among those of the hits.
void PieceEncoder::resolve(const SplitText& pieces, const ProbeInput& input, Probed probed,
                           Output& out) {
  work_.ids.resize(0);
  request_count_ = 0;
  for (u32 i : std::span(open_, answer_whole_tokens(probed.misses))) {
    const Miss& miss = misses_[i];
    answers_[i] = ask(pieces, input.starts[miss.piece], input.ends[miss.piece], miss);
  }
  if (request_count_) model_.encode_many({requests_, request_count_}, work_);
  for (u32 i = 0; i < request_count_ && scratch_.shortcuts.cache; ++i)
    if (requests_[i].cacheable) remember(i);

  size_t total = probed.ids;
  for (size_t i = 0; i < probed.misses; ++i) {
    Answer& answer = answers_[i];
    if (answer.request != kNone)
      answer = {kNone, requests_[answer.request].first, requests_[answer.request].count};
    total += answer.count;
  }
  Id* next = out.ids.extend(total);
  size_t copied = 0;
  for (size_t i = 0; i < probed.misses; ++i) {
    const size_t position = misses_[i].position;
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
  narrow_ = {};
  fine_flags_ = {};
}

}  // namespace isotok

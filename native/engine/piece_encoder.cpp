#include "engine/piece_encoder.hpp"

namespace isotok {
namespace {

// Room for the neighbours that the junction kernel reads before the first character.
constexpr size_t kLead = 16;

// Counts of slots without a key: the piece is in the long cache, or waits for a request.
constexpr u32 kInLongCache = kNone, kFirstClaim = 1 << 16;

bool can_be_stored(const u16 (&key)[kKeyChars]) {
  u16 wide = 0;
  for (u16 c : key) wide |= c == kWide ? 0xFFFF : 0;
  return (wide | key[kKeyChars - 1]) == 0;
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

const u8* PieceEncoder::add_vocabulary_cuts(const MarkedText& pieces) {
  const Junctions* junctions = model_.junctions();
  if (!junctions || !scratch_.shortcuts.vocabulary_cuts) return pieces.marks.data();
  fine_marks_.clear();
  fine_marks_.append(pieces.marks.data(), pieces.marks.size());
  scratch_.kernels->cut_junctions(*junctions, &narrow_[kLead], fine_marks_.size(),
                                  fine_marks_.data());
  return fine_marks_.data();
}

void PieceEncoder::encode(const MarkedText& pieces, bool allow_control, Output& out) {
  const size_t size = pieces.marks.size();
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
        scratch_.kernels->probe(input, out.ids.room(kSlotIds * input.pieces), misses_);
    resolve(pieces, input, probed, out);
  }
}

// Answers a miss at once if it can, and otherwise files a request for the model.
inline PieceEncoder::Answer PieceEncoder::ask(const MarkedText& pieces, u32 start, u32 end,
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
      (pieces.marks[start] & kCut) & ((end == pieces.marks.size()) | (pieces.marks[end] & kCut));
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

// Finds the ids of the misses, and moves the ids of the hits apart to make room for them.
void PieceEncoder::resolve(const MarkedText& pieces, const ProbeInput& input, Probed probed,
                           Output& out) {
  work_.ids.resize(0);
  request_count_ = 0;
  for (size_t i = 0; i < probed.misses; ++i) {
    const Miss& miss = misses_[i];
    answers_[i] = ask(pieces, input.starts[miss.piece], input.ends[miss.piece], miss);
  }
  if (request_count_) model_.encode_many({requests_, request_count_}, work_);
  for (u32 i = 0; i < request_count_ && scratch_.shortcuts.cache; ++i)
    if (requests_[i].cacheable) remember(i);

  const size_t base = out.ids.size();
  size_t added = 0;
  for (size_t i = 0; i < probed.misses; ++i) {
    Answer& answer = answers_[i];
    if (answer.request != kNone)
      answer = {kNone, requests_[answer.request].first, requests_[answer.request].count};
    if (answer.first == kNone) out.document_ends.push_back(base + misses_[i].position + added);
    added += answer.count;
  }
  out.ids.extend(probed.ids);
  out.ids.extend(added);
  Id* ids = out.ids.data() + base;
  for (size_t i = probed.misses, end = probed.ids; added;) {
    const Answer& answer = answers_[--i];
    if (answer.count == 0) continue;
    const size_t position = misses_[i].position;
    std::memmove(ids + position + added, ids + position, (end - position) * sizeof(Id));
    added -= answer.count;
    std::memcpy(ids + position + added, &work_.ids[answer.first], answer.count * sizeof(Id));
    end = position;
  }
}

void PieceEncoder::shrink() {
  for (Buffer<u32>* buffer :
       {&work_.ids, &work_.codes, &work_.symbols, &work_.next, &work_.previous})
    *buffer = {};
  work_.scores = {};
  work_.chars = {};
  narrow_ = {};
  fine_marks_ = {};
}

}  // namespace isotok

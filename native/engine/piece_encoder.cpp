#include "engine/piece_encoder.hpp"

namespace isotok {
namespace {

// Room for the neighbours that the junction kernel reads before the first character.
constexpr size_t kLead = 16;

// Sizes that no probe matches. A claimed slot's `count` is the request that will fill it.
constexpr u16 kClaimed = 0xFFFF, kInLongCache = 0xFFFE;

// Copies a piece of at most kKeyChars characters. False if a key cannot hold one of them.
bool write_key(const u16* __restrict chars, u16 size, u16* __restrict key) {
  u16 wide = 0;
  for (u16 i = 0; i < kKeyChars; ++i) {
    key[i] = chars[i] & (i < size ? 0xFFFF : 0);
    wide |= key[i] == kWide ? 0xFFFF : 0;
  }
  return wide == 0;
}

}  // namespace

const u8* PieceEncoder::add_vocabulary_cuts(const MarkedText& pieces) {
  const Junctions* junctions = model_.junctions();
  if (!junctions || !scratch_.shortcuts.vocabulary_cuts) return pieces.marks.data();
  fine_marks_.clear();
  fine_marks_.append(pieces.marks.data(), pieces.marks.size());
  scratch_.kernels->cut_junctions(*junctions, &narrow_[kLead], fine_marks_.size(),
                                  fine_marks_.data());
  return fine_marks_.data();
}

void PieceEncoder::list_pieces(const MarkedText& pieces, const u8* marks) {
  const size_t size = pieces.marks.size();
  u32* starts = starts_.resize(size + 1);
  count_ = scratch_.kernels->find_cuts(marks, size, starts);
  starts[count_] = static_cast<u32>(size);
  ends_ = starts + 1;
  u8 all_marks = 0;
  for (size_t i = 0; i < size; ++i) all_marks |= marks[i];
  if (!(all_marks & kDrop)) return;
  u32* ends = kept_ends_.resize(count_);
  const Char* chars = pieces.text.chars.data();
  size_t kept = 0;
  for (size_t i = 0, count = count_; i < count; ++i) {
    const u32 start = starts[i];
    ends[kept] = starts[i + 1];
    starts[kept] = start;
    kept += !(marks[start] & kDrop) | (chars[start] >= kEvent);
  }
  count_ = kept;
  ends_ = ends;
}

void PieceEncoder::encode(const MarkedText& pieces, bool allow_control, Output& out) {
  const size_t size = pieces.marks.size();
  u16* narrow = narrow_.resize(kLead + size + 64);
  std::fill_n(narrow, kLead, kWide);
  scratch_.kernels->narrow(pieces.text.chars.data(), size, narrow + kLead);
  std::fill_n(narrow + kLead + size, 64, kWide);
  list_pieces(pieces, add_vocabulary_cuts(pieces));
  work_.allow_control = allow_control;
  for (size_t first = 0; first < count_; first += kProbeBatch) {
    const ProbeInput input{narrow + kLead, &starts_[first],
                           ends_ + first,  std::min(kProbeBatch, count_ - first),
                           short_.slots(), short_.shift()};
    const Probed probed =
        scratch_.kernels->probe(input, out.ids.room(kSlotIds * input.pieces), misses_);
    resolve(pieces, first, probed, out);
  }
}

// Answers a miss at once if it can, and otherwise files a request for the model.
PieceEncoder::Answer PieceEncoder::ask(const MarkedText& pieces, size_t piece, Slot& slot) {
  const u32 start = starts_[piece], end = ends_[piece];
  const Chars text(&pieces.text.chars[start], end - start);
  const auto answer = [&](std::span<const Id> ids) {
    const u32 first = static_cast<u32>(work_.ids.size());
    work_.ids.append(ids.data(), ids.size());
    return Answer{kNone, first, static_cast<u32>(ids.size())};
  };
  if (text[0] == kDocumentEnd) return {kNone, kNone, 0};
  if (const Id added = text[0] - kEvent; text[0] >= kEvent) return answer({&added, 1});

  const bool whole =
      (pieces.marks[start] & kCut) & ((end == pieces.marks.size()) | (pieces.marks[end] & kCut));
  // New words tend to come back within a few lines, before the model has answered.
  if (slot.size == kClaimed && slot.count < request_count_ && requests_[slot.count].text == text &&
      requests_[slot.count].whole == whole)
    return {slot.count, 0, 0};
  u16 key[kKeyChars];
  const bool is_short = text.size() <= kKeyChars &&
                        write_key(&narrow_[kLead + start], static_cast<u16>(text.size()), key);
  if ((!is_short || slot.size == kInLongCache) && text.size() <= LongCache::kLongestPiece)
    if (const auto ids = long_.find(text); !ids.empty()) return answer(ids);
  if (is_short) {
    std::memcpy(slot.key, key, sizeof key);
    slot.size = kClaimed;
    slot.count = static_cast<u16>(request_count_);
  }
  claims_[request_count_] = is_short ? &slot : nullptr;
  requests_[request_count_] = {text, whole};
  return {request_count_++, 0, 0};
}

void PieceEncoder::remember(const Request& request, Slot* slot) {
  const Id* ids = &work_.ids[request.first];
  if (slot && request.count <= kSlotIds) {
    // A later piece may have claimed the slot since.
    if (slot->size != kClaimed || &requests_[slot->count] != &request) return;
    std::memcpy(slot->ids, ids, sizeof slot->ids);
    slot->size = static_cast<u16>(request.text.size());
    slot->count = static_cast<u16>(request.count);
  } else if (request.text.size() <= LongCache::kLongestPiece) {
    if (slot) slot->size = kInLongCache;
    long_.add(request.text, {ids, request.count});
  }
}

// Finds the ids of the misses, and moves the ids of the hits apart to make room for them.
void PieceEncoder::resolve(const MarkedText& pieces, size_t first_piece, Probed probed,
                           Output& out) {
  work_.ids.resize(0);
  request_count_ = 0;
  for (size_t i = 0; i < probed.misses; ++i)
    answers_[i] = ask(pieces, first_piece + misses_[i].piece, short_.slots()[misses_[i].slot]);
  if (request_count_) model_.encode_many({requests_, request_count_}, work_);
  for (u32 i = 0; i < request_count_ && scratch_.shortcuts.cache; ++i)
    if (requests_[i].cacheable) remember(requests_[i], claims_[i]);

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
       {&starts_, &kept_ends_, &work_.ids, &work_.symbols, &work_.next, &work_.previous})
    *buffer = {};
  work_.scores = {};
  work_.chars = {};
  narrow_ = {};
  fine_marks_ = {};
}

}  // namespace isotok

#include "models/bpe_chars.hpp"

#include <unordered_map>

namespace isotok {
namespace {

constexpr u32 kMergesOfDenseScript = 256;

u32 narrow(Char c) { return std::min<Char>(c, kWide); }

// The kinds of the characters that may end as `bytes` do.
u32 kinds_ending(std::string_view bytes) {
  return 1u << CharEdges::last_kind(static_cast<u8>(bytes.back()));
}

// The kinds of the characters that may start as `bytes` do.
u32 kinds_starting(std::string bytes) {
  const u8 lead = static_cast<u8>(bytes[0]);
  if (bytes.size() == 1 && lead >= 0xE0 && lead < 0xF0) return ~CharEdges::kLastMask;
  // The last byte does not count. Past the first plane, a character passes for any kind.
  Char c = 0;
  read_utf8(bytes.append(1, '\x80'), c);
  return 1u << CharEdges::first_kind(narrow(c));
}

// For each token that is part of a character, the neighbours that merge with it, by rank.
class Thefts {
 public:
  void add(Id part, u32 rank, u32 kind) {
    auto& list = lists_[part];
    const u32 so_far = list.empty() ? 0 : list.back().second;
    if (kind & ~so_far) list.emplace_back(rank, so_far | kind);
  }
  u32 up_to(Id part, u32 rank) const {
    u32 kinds = 0;
    if (const auto list = lists_.find(part); list != lists_.end())
      for (auto [from_rank, so_far] : list->second)
        if (from_rank <= rank) kinds = so_far;
    return kinds;
  }

 private:
  std::unordered_map<Id, std::vector<std::pair<u32, u32>>> lists_;
};

struct Formation {
  Id id = kNone;  // If the character ends as one token.
  u32 highest_rank = 0;
  u32 thieves = 0;
};

// Follows the merges inside one character. A first part starts with a lead byte and a last part
// does not, so one table of thefts serves both ends.
Formation form(Id* parts, size_t size, const PairTable& pairs, const Thefts& thefts) {
  Formation formation;
  while (size > 1) {
    size_t best = 0;
    MergeResult merge = pairs.find(parts[0], parts[1]);
    if (size == 3)
      if (const MergeResult second = pairs.find(parts[1], parts[2]); second.rank < merge.rank)
        merge = second, best = 1;
    formation.highest_rank = std::max(formation.highest_rank, merge.rank);
    formation.thieves |= thefts.up_to(parts[0], formation.highest_rank) |
                         thefts.up_to(parts[size - 1], formation.highest_rank);
    if (merge.rank == kNoPair) return formation;
    parts[best] = merge.id;
    if (best == 0) parts[1] = parts[2];
    --size;
  }
  formation.id = parts[0];
  return formation;
}

}  // namespace

BpeChars::BpeChars() : spanned_((size_t{1} << Junctions::kBits) / 32) {
  for (Char c = 0; c < kPlaneSize; ++c)
    chars_.push_back({CharEdges::kIrregular, CharEdges::last_kind(c) & 31,
                      CharEdges::first_kind(c) & 31, kNoSymbol});
}

void BpeChars::span(Char left, Char right) {
  const u32 bit = Junctions::bit(narrow(left), narrow(right));
  spanned_[bit / 32] |= 1u << (bit % 32);
  const size_t script = narrow(left) / Junctions::kScriptSize;
  if (script == narrow(right) / Junctions::kScriptSize)
    is_dense_[script] = ++merges_within_[script] >= kMergesOfDenseScript;
}

bool BpeChars::separates(Char left, Char right) const {
  const u32 left_thieves = (*this)[left].thieves, right_thieves = (*this)[right].thieves;
  return !CharEdges::near(left_thieves, kNone, CharEdges::own_kinds(right, right_thieves)) &&
         !CharEdges::near(right_thieves, CharEdges::own_kinds(left, left_thieves), kNone) &&
         !junctions().may_span(narrow(left), narrow(right));
}

void BpeChars::forbid_cuts_in(Chars text) {
  for (size_t i = 1; i < text.size(); ++i) span(text[i - 1], text[i]);
}

void BpeChars::study_bytes(const Vocabulary& vocabulary, const std::vector<Merge>& merges,
                           const PairTable& pairs, const std::array<Id, 256>& byte_ids) {
  Thefts thefts;
  std::vector<u32> first_use(vocabulary.size(), kNone);
  std::string left, right;
  for (const Merge& merge : merges) {
    if (!kByteAlphabet.unspell(vocabulary[merge.left], left) ||
        !kByteAlphabet.unspell(vocabulary[merge.right], right))
      continue;
    const u32 rank = pairs.lookup().results ? merge.rank : merge.id;
    for (Id part : {merge.left, merge.right}) first_use[part] = std::min(first_use[part], rank);
    if (is_continuation(static_cast<u8>(right[0]))) continue;
    size_t tail = left.size() - 1;
    while (tail > 0 && is_continuation(static_cast<u8>(left[tail]))) --tail;
    Char last = 0, first = 0;
    const bool ends_whole = read_utf8(std::string_view(left).substr(tail), last);
    const bool starts_whole = read_utf8(right, first);
    if (ends_whole && starts_whole) span(last, first);
    if (!starts_whole) thefts.add(merge.right, rank, kinds_ending(left));
    if (is_continuation(static_cast<u8>(left[tail])))
      thefts.add(merge.left, rank, kinds_starting(right));
  }
  for (Char c = 0; c < kWide; ++c) {
    const Utf8 bytes(c);
    Id parts[3] = {};
    std::ranges::transform(bytes, parts, [&](u8 byte) { return byte_ids[byte]; });
    // A missing byte may vanish, and let any two others meet.
    if (std::ranges::count(parts, kNone)) continue;
    const Formation formation = form(parts, bytes.size, pairs, thefts);
    chars_[c].thieves = formation.thieves;
    if (formation.id != kNone && (c < 0x80 || first_use[formation.id] > formation.highest_rank))
      chars_[c].whole = formation.id & kNoSymbol;
  }
}

void BpeChars::study_chars(const Vocabulary& vocabulary, const std::vector<Merge>& merges,
                           const std::vector<Id>& single_ids, bool has_inert_fallback) {
  for (const Merge& merge : merges) span(vocabulary[merge.left].back(), vocabulary[merge.right][0]);
  for (Char c = 0; c < kWide; ++c) {
    chars_[c].whole = single_ids[c] & kNoSymbol;
    if (has_inert_fallback || single_ids[c] != kNone) chars_[c].thieves = 0;
  }
}

}  // namespace isotok

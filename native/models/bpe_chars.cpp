#include "models/bpe_chars.hpp"

#include <unordered_map>

namespace isotok {
namespace {

constexpr CharEdges kAnything{kAnyByte, kAnyByte};

u32 last_byte_kind(u8 byte) { return 1u << (byte == ' ' ? 0 : byte < 0x80 ? 1 : 2 + byte % 8); }

u32 first_byte_kind(u8 byte) {
  constexpr u8 kLimits[] = {0x80, 0xE0, 0xE1, 0xE4, 0xEA};
  return 1u << (10 + std::ranges::count_if(kLimits, [&](u8 limit) { return byte >= limit; }));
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

BpeChars::BpeChars()
    : edges_(kPlaneSize, kAnything),
      whole_(kPlaneSize, kNone),
      spanned_((size_t{1} << Junctions::kBits) / 32) {}

void BpeChars::span(Char left, Char right) {
  const u32 bit = Junctions::bit(narrow(left), narrow(right));
  spanned_[bit / 32] |= 1u << (bit % 32);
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
    if (!starts_whole) thefts.add(merge.right, rank, last_byte_kind(static_cast<u8>(left.back())));
    if (is_continuation(static_cast<u8>(left[tail])))
      thefts.add(merge.left, rank, first_byte_kind(static_cast<u8>(right[0])));
  }
  for (Char c = 0; c < kWide; ++c) {
    const Utf8 bytes(c);
    Id parts[3] = {};
    std::ranges::transform(bytes, parts, [&](u8 byte) { return byte_ids[byte]; });
    // A missing byte may vanish, and let any two others meet.
    if (std::ranges::count(parts, kNone)) continue;
    const Formation formation = form(parts, bytes.size, pairs, thefts);
    const u32 own = first_byte_kind(bytes.bytes[0]) | last_byte_kind(bytes.end()[-1]);
    edges_[c] = {static_cast<u16>(own), static_cast<u16>(formation.thieves)};
    if (formation.id != kNone && (c < 0x80 || first_use[formation.id] > formation.highest_rank))
      whole_[c] = formation.id;
  }
}

void BpeChars::study_chars(const Vocabulary& vocabulary, const std::vector<Merge>& merges,
                           std::vector<Id> single_ids, bool has_inert_fallback) {
  whole_ = std::move(single_ids);
  for (const Merge& merge : merges) span(vocabulary[merge.left].back(), vocabulary[merge.right][0]);
  for (Char c = 0; c < kWide; ++c)
    if (has_inert_fallback || whole_[c] != kNone) edges_[c].thieves = 0;
}

}  // namespace isotok

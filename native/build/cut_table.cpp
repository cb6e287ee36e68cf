#include <unordered_map>

#include "base/compact.hpp"
#include "build/models.hpp"

namespace isotok {
namespace {

constexpr u32 kMergesOfDenseScript = 256;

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
  return 1u << CharEdges::first_kind(CutTable::narrow(c));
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

// Starts out allowing neither shortcut.
struct Draft {
  Draft() {
    for (Char c = 0; c < kPlaneSize; ++c)
      chars.push_back({CharEdges::kIrregular, CharEdges::last_kind(c) & 31,
                       CharEdges::first_kind(c) & 31, kNoSymbol});
  }

  void cross(Char left, Char right) {
    const u32 bit = CutTable::bit(CutTable::narrow(left), CutTable::narrow(right));
    crossed[bit / 32] |= 1u << (bit % 32);
    compact[compact_byte(left) | compact_byte(right) << 8] = 0;
    const size_t script = CutTable::narrow(left) / CutTable::kScriptSize;
    if (script == CutTable::narrow(right) / CutTable::kScriptSize)
      is_dense[script] = ++merges_within[script] >= kMergesOfDenseScript;
  }

  void finish_compact() {
    const CutTable table{chars.data(), nullptr, nullptr, nullptr};
    for (u32 pair = 0; pair < compact.size(); ++pair) {
      const u32 left = pair & 255, right = pair >> 8;
      if (left == kNoByte || right == kNoByte ||
          !table.are_unbroken(compact_char(left), compact_char(right)))
        compact[pair] = 0;
    }
  }

  Buffer<CharEdges> chars;
  std::vector<u8> compact = std::vector<u8>(256 * 256, kCut);
  std::vector<u32> crossed = std::vector<u32>((size_t{1} << CutTable::kBits) / 32);
  std::array<u32, kPlaneSize / CutTable::kScriptSize> merges_within{};
  std::array<bool, kPlaneSize / CutTable::kScriptSize> is_dense{};
};

void study_bytes(const BpeTables& bpe, const std::vector<Merge>& merges, Draft& draft) {
  const Vocabulary& vocabulary = bpe.vocabulary;
  Thefts thefts;
  std::vector<u32> first_use(vocabulary.size(), kNone);
  std::string left, right;
  for (const Merge& merge : merges) {
    if (!kByteAlphabet.unspell(vocabulary[merge.left], left) ||
        !kByteAlphabet.unspell(vocabulary[merge.right], right))
      continue;
    const u32 rank = bpe.pairs.results ? merge.rank : merge.id;
    for (Id part : {merge.left, merge.right}) first_use[part] = std::min(first_use[part], rank);
    if (is_continuation(static_cast<u8>(right[0]))) continue;
    size_t tail = left.size() - 1;
    while (tail > 0 && is_continuation(static_cast<u8>(left[tail]))) --tail;
    Char last = 0, first = 0;
    const bool ends_whole = read_utf8(std::string_view(left).substr(tail), last);
    const bool starts_whole = read_utf8(right, first);
    if (ends_whole && starts_whole) draft.cross(last, first);
    if (!starts_whole) thefts.add(merge.right, rank, kinds_ending(left));
    if (is_continuation(static_cast<u8>(left[tail])))
      thefts.add(merge.left, rank, kinds_starting(right));
  }
  for (Char c = 0; c < kWide; ++c) {
    const Utf8 bytes(c);
    Id parts[3] = {};
    std::ranges::transform(bytes, parts, [&](u8 byte) { return bpe.byte_ids[byte]; });
    // A missing byte may vanish, and let any two others meet.
    if (std::ranges::count(parts, kNone)) continue;
    const Formation formation = form(parts, bytes.size, bpe.pairs, thefts);
    draft.chars[c].thieves = formation.thieves;
    if (formation.id != kNone && (c < 0x80 || first_use[formation.id] > formation.highest_rank))
      draft.chars[c].whole = formation.id & kNoSymbol;
  }
}

void study_chars(const BpeTables& bpe, const std::vector<Merge>& merges, Draft& draft) {
  for (const Merge& merge : merges)
    draft.cross(bpe.vocabulary[merge.left].back(), bpe.vocabulary[merge.right][0]);
  const Ids single_ids = single_char_ids(bpe.vocabulary, bpe.reserved);
  // A character without a token then becomes byte tokens that never merge.
  const bool has_inert_fallback = std::ranges::count(bpe.fallback_ids, kNone) == 0;
  for (Char c = 0; c < kWide; ++c) {
    draft.chars[c].whole = single_ids[c] & kNoSymbol;
    if (has_inert_fallback || single_ids[c] != kNone) draft.chars[c].thieves = 0;
  }
}

}  // namespace

CutTable build_cut_table(Image& image, const BpeTables& bpe, const std::vector<Merge>& merges,
                         const TrieEntries& uncut) {
  Draft draft;
  if (bpe.is_plain) (bpe.byte_level ? study_bytes : study_chars)(bpe, merges, draft);
  for (const auto& [text, id] : uncut)
    for (size_t i = 1; i < text.size(); ++i) draft.cross(text[i - 1], text[i]);
  draft.finish_compact();
  return {image.keep(std::move(draft.chars)).data(), image.keep(std::move(draft.crossed)).data(),
          image.keep(draft.is_dense).data(), image.keep(std::move(draft.compact)).data()};
}

}  // namespace isotok

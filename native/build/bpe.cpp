#include "base/compact.hpp"
#include "build/models.hpp"

namespace isotok {
namespace {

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

bool merges_depend_on_text_alone(const BpeTables& bpe, const std::vector<Merge>& merges) {
  Ids ids(bpe.fallback_ids.begin(), bpe.fallback_ids.end());
  ids.push_back(bpe.unknown);
  Image scratch;
  const IdSet stand_ins = build_id_set(scratch, ids);
  const auto is_odd = [&](Id id) { return stand_ins.contains(id) || bpe.vocabulary[id].empty(); };
  return bpe.prefix.empty() && bpe.suffix.empty() &&
         std::ranges::none_of(merges, [&](Merge m) { return is_odd(m.left) || is_odd(m.right); });
}

std::vector<std::pair<String, Id>> unreachable_tokens(const BpeTables& bpe,
                                                      const std::vector<Merge>& merges) {
  if (!bpe.ignore_merges) return {};
  std::vector<bool> reachable(bpe.vocabulary.size());
  for (const Merge& merge : merges) reachable[merge.id] = bpe.is_plain;
  std::vector<std::pair<String, Id>> tokens;
  for (Id id = 0; id < reachable.size(); ++id) {
    if (reachable[id] || !bpe.vocabulary.has(id)) continue;
    const Chars token = bpe.vocabulary[id];
    if (bpe.is_plain && token.size() == 1) continue;
    String text = bpe.byte_level ? unspelled_text(token) : String(token);
    if (!text.empty()) tokens.emplace_back(std::move(text), id);
  }
  return tokens;
}

bool may_yield_control(const BpeTables& bpe, const std::vector<Merge>& merges) {
  const size_t longest_symbol = 1 + bpe.prefix.size() + bpe.suffix.size();
  for (Id id = 0; id < bpe.control.members.size(); ++id)
    if (bpe.control.contains(id) && bpe.vocabulary.has(id) &&
        bpe.vocabulary[id].size() <= longest_symbol)
      return true;
  return std::ranges::any_of(merges, [&](Merge merge) { return bpe.control.contains(merge.id); });
}

// False if the token is no text that the table of whole tokens can hold.
bool spell_compactly(const BpeTables& bpe, Chars token, u8* bytes) {
  const auto is_ascii = [](Char c) {
    return (c > ' ' && c < 0x7F) || c == kByteAlphabet.chars[' '];
  };
  String text;
  // Most tokens are spared the making of a string.
  if (bpe.byte_level && !std::ranges::all_of(token, is_ascii)) token = text = unspelled_text(token);
  if (token.empty() || token.size() > WholeTokens::kLongest) return false;
  for (Char c : token) {
    const bool is_space = bpe.byte_level && text.empty() && c == kByteAlphabet.chars[' '];
    if ((*bytes++ = is_space ? ' ' : compact_byte(c)) == kNoByte) return false;
  }
  return true;
}

// An effective merge is the last one that its token's own text makes.
WholeTokens build_whole_tokens(Image& image, const BpeTables& bpe,
                               const std::vector<Merge>& merges) {
  std::vector<std::pair<WholeTokens::Key, Id>> tokens;
  tokens.reserve(merges.size());
  for (const Merge& merge : merges) {
    const Chars token = bpe.vocabulary[merge.id];
    u8 bytes[WholeTokens::kKeyBytes] = {};
    if (bpe.control.contains(merge.id) || !spell_compactly(bpe, token, bytes)) continue;
    if (bpe.has_unreachable &&
        bpe.unreachable.find(bpe.byte_level ? unspelled_text(token) : String(token)) != kNone)
      continue;
    tokens.emplace_back(WholeTokens::key_of(bytes), merge.id);
  }
  auto buckets = Buffer<WholeTokens::Bucket>::zeros(tokens.size() / 3 + 1);
  // Earlier tokens win where a bucket is full.
  for (const auto& [key, id] : tokens) {
    auto& entries = buckets[WholeTokens{buckets}.index(key)].entries;
    const auto free = std::ranges::find(entries, u64{0}, &WholeTokens::Key::low);
    if (free != std::end(entries))
      *free = {key.low, key.high | u64{id + 1} << WholeTokens::kIdShift};
  }
  return {image.keep(std::move(buckets))};
}

Extents build_extents(Image& image, const BpeTables& bpe) {
  // The unknown token could then stand for the end of a character.
  const bool lacks_bytes = bpe.byte_level && std::ranges::count(bpe.byte_ids, kNone);
  if (!bpe.is_plain || (lacks_bytes && (bpe.unknown != kNone || bpe.byte_fallback))) return {};
  std::vector<Extent> extents = char_extents(bpe);
  std::string bytes;
  for (Id id = 0; id < extents.size() && bpe.byte_level; ++id) {
    if (extents[id].begun == Extent::kUnknown) continue;
    if (!kByteAlphabet.unspell(bpe.vocabulary[id], bytes)) continue;
    extents[id].begun =
        (bytes.size() - static_cast<size_t>(std::ranges::count_if(bytes, is_continuation))) &
        Extent::kUnknown;
    extents[id].goes_on = is_continuation(static_cast<u8>(bytes[0]));
  }
  // Found in the text as an added token, ¿ is a character and not the byte that it spells.
  for (const auto& [id, place] : bpe.vocabulary.added)
    if (id < extents.size() && extents[id].goes_on) extents[id].begun = Extent::kUnknown;
  for (size_t byte = 0; byte < 256 && !bpe.byte_level; ++byte) {
    const bool goes_on = is_continuation(static_cast<u8>(byte));
    if (const Id id = bpe.fallback_ids[byte]; id != kNone && id != bpe.unknown)
      extents[id] = {!goes_on, goes_on, true};
  }
  return {image.keep(std::move(extents)), 0, bpe.unknown == kNone};
}

Buffer<Id> flattened(const std::vector<Merge>& merges) {
  Buffer<Id> ids;
  ids.room(2 * merges.size());
  for (const Merge& merge : merges)
    for (Id id : {merge.left, merge.right}) ids.push_back(id);
  return ids;
}

}  // namespace

BpeTables build_bpe(Image& image, const BpeOptions& options, std::vector<Merge> merges,
                    bool are_listed) {
  BpeTables bpe{options, byte_fallback_ids(options.vocabulary)};
  if (!bpe.byte_fallback) bpe.fallback_ids.fill(kNone);
  if (are_listed) bpe.listed_merges = image.keep(flattened(merges));
  bpe.is_plain = merges_depend_on_text_alone(bpe, merges);
  if (bpe.is_plain) merges = effective_merges(bpe.vocabulary, merges, bpe.reserved);
  bpe.pairs = build_pair_table(image, merges, !bpe.is_plain);

  bpe.byte_ids.fill(kNone);
  if (bpe.is_plain && bpe.byte_level) {
    for (size_t byte = 0; byte < 256; ++byte)
      bpe.byte_ids[byte] = bpe.vocabulary.find({&kByteAlphabet.chars[byte], 1});
  } else if (bpe.is_plain && std::ranges::count(bpe.fallback_ids, kNone) == 0) {
    bpe.byte_ids = bpe.fallback_ids;
  }
  const auto tokens = unreachable_tokens(bpe, merges);
  const TrieEntries unreachable(tokens.begin(), tokens.end());
  if ((bpe.has_unreachable = !tokens.empty())) bpe.unreachable = build_trie(image, unreachable);
  bpe.cuts = build_cut_table(image, bpe, merges, unreachable);
  bpe.may_yield_control = may_yield_control(bpe, merges);
  if (bpe.is_plain) bpe.whole_tokens = build_whole_tokens(image, bpe, merges);
  bpe.extents = build_extents(image, bpe);
  return bpe;
}

}  // namespace isotok

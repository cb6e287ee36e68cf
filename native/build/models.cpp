#include "build/models.hpp"

#include <cmath>

namespace isotok {

VocabularyBuilder::VocabularyBuilder(size_t expected_tokens)
    : slots_(Buffer<Vocabulary::Slot>::zeros(2 * expected_tokens + 2)) {
  chars_.room(8 * expected_tokens);
  places_.reserve(expected_tokens);
}

Span VocabularyBuilder::store(Chars token, u64 id) {
  if (id >= kNoSymbol || token.size() > Vocabulary::kLongestToken) [[unlikely]] {
    check_limit("token " + quoted(token) + " has the id", id, "", kNoSymbol - 1);
    check_limit("token " + std::to_string(id) + " has", token.size(), " characters",
                Vocabulary::kLongestToken);
  }
  if (count_ >= slots_.size() || chars_.size() + token.size() >= kNone)
    throw unsupported("the vocabulary is too large");
  chars_.append(token.data(), token.size());
  return {static_cast<u32>(chars_.size() - token.size()), static_cast<u32>(chars_.size())};
}

void VocabularyBuilder::add(Chars token, u64 id) {
  ++count_;
  const Span place = store(token, id);
  if (view().has(static_cast<Id>(id)))
    throw format_error("tokens " + quoted(view()[static_cast<Id>(id)]) + " and " + quoted(token) +
                       " have the same id, " + std::to_string(id));
  if (id >= places_.size()) places_.resize(id + 1, {kNone, kNone});
  places_[id] = place;
  const u64 hash = hash_chars(token);
  Vocabulary::Slot& slot = slots_[view().locate(token, hash)];
  has_twins_ = has_twins_ || slot.id_plus_one;
  slot = {static_cast<u32>(hash >> 8), static_cast<u32>(id + 1)};
}

Vocabulary VocabularyBuilder::finish(Image& image) {
  std::ranges::sort(added_, {}, &Vocabulary::Added::id);
  return {image.keep(std::move(chars_)).data(), image.keep(std::move(places_)),
          image.keep(std::move(slots_)), image.keep(std::move(added_)), has_twins_};
}

IdSet build_id_set(Image& image, const Ids& ids) {
  std::vector<u8> members{0};
  for (Id id : ids) {
    if (id >= kNoSymbol) continue;
    if (id + 1 >= members.size()) members.resize(id + 2);
    members[id] = true;
  }
  return {image.keep(std::move(members))};
}

ByteIds byte_fallback_ids(const Vocabulary& vocabulary) {
  constexpr Chars kDigits = U"0123456789ABCDEF";
  ByteIds ids;
  for (size_t byte = 0; byte < 256; ++byte)
    ids[byte] = vocabulary.find(String{'<', '0', 'x', kDigits[byte / 16], kDigits[byte % 16], '>'});
  return ids;
}

ModelTables build_model(Image& image, const Vocabulary& vocabulary, const Ids& control,
                        std::optional<Id> unknown) {
  return {vocabulary, build_id_set(image, control), unknown.value_or(kNone)};
}

std::vector<Extent> char_extents(const ModelTables& model) {
  std::vector<Extent> extents(model.vocabulary.size());
  for (Id id = 0; id < extents.size(); ++id)
    if (model.vocabulary.has(id) && id != model.unknown && !model.vocabulary[id].empty())
      extents[id].begun = model.vocabulary[id].size() & Extent::kUnknown;
  return extents;
}

ModelTables build_word_level(Image& image, const Vocabulary& vocabulary, const Ids& control,
                             std::optional<Id> unknown) {
  ModelTables model = build_model(image, vocabulary, control, unknown);
  model.extents = {image.keep(char_extents(model))};
  return model;
}

WordPieceTables build_word_piece(Image& image, const Vocabulary& vocabulary, const Ids& control,
                                 std::optional<Id> unknown, const String& prefix,
                                 size_t max_chars) {
  TrieEntries entries;
  for (Id id = 0; id < vocabulary.size(); ++id)
    if (vocabulary.has(id)) entries.emplace_back(vocabulary[id], id);
  const Trie trie = build_trie(image, entries);
  u32 continuation = Trie::kRoot;
  for (Char c : prefix)
    if (!trie.step(continuation, c)) continuation = 0;
  ModelTables model = build_word_level(image, vocabulary, control, unknown);
  model.extents.prefix = static_cast<u32>(prefix.size());
  return {model, trie, continuation, max_chars};
}

UnigramTables build_unigram(Image& image, const Vocabulary& vocabulary, const Ids& control,
                            std::vector<double> scores, std::optional<Id> unknown,
                            double unknown_score, bool byte_fallback, bool scores_whole_text,
                            const Ids& reserved) {
  ModelTables model = build_model(image, vocabulary, control, unknown);
  if (scores.size() != vocabulary.size()) throw format_error("a token has no score");
  if (model.unknown != kNone && !vocabulary.has(model.unknown))
    throw format_error("the unknown token's id is not in the vocabulary");
  Image scratch;
  const IdSet left_out = build_id_set(scratch, reserved);
  TrieEntries entries;
  size_t longest = 1;
  for (Id id = 0; id < scores.size(); ++id) {
    // Far past any log probability; smaller scores cannot add up to infinity.
    if (!(std::abs(scores[id]) < 1e30))
      throw format_error("the score of token " + std::to_string(id) + " is not a usable number");
    if (!vocabulary.has(id) || left_out.contains(id)) continue;
    entries.emplace_back(vocabulary[id],
                         model.control.contains(id) ? id | UnigramTables::kControl : id);
    longest = std::max(longest, vocabulary[id].size());
  }
  const ByteIds byte_ids = byte_fallback_ids(vocabulary);
  std::vector<Extent> extents = char_extents(model);
  for (Id id : byte_ids)
    if (id != kNone && byte_fallback) extents[id] = {};
  model.extents = {image.keep(std::move(extents))};
  return {model,
          build_trie(image, entries),
          image.keep(std::move(scores)),
          byte_ids,
          longest,
          unknown_score,
          byte_fallback,
          scores_whole_text};
}

}  // namespace isotok

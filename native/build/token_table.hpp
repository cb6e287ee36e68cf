#pragma once

#include <bitset>
#include <unordered_map>

#include "image/image.hpp"
#include "image/token_table.hpp"
#include "image/vocabulary.hpp"

namespace isotok {

// Calls `visit(id, token)` for each id that has one, as `decoded` gives it but without a search.
void each_decoded(const Vocabulary& vocabulary, auto visit) {
  auto added = vocabulary.added.begin();
  for (Id id = 0, size = static_cast<Id>(vocabulary.decoded_size()); id < size; ++id) {
    while (added != vocabulary.added.end() && added->id < id) ++added;
    if (added != vocabulary.added.end() && added->id == id)
      visit(id, vocabulary.text_at(added->place));
    else if (vocabulary.has(id))
      visit(id, vocabulary[id]);
  }
}

// A map from tokens in which most that are absent cost no hash.
template <class Value>
class TokenMap {
 public:
  void add(Chars token, Value value) {
    known_ends_.set(ends_hash(token));
    values_[token] = value;
  }
  const Value* find(Chars token) const {
    if (!known_ends_[ends_hash(token)]) return nullptr;
    const auto found = values_.find(token);
    return found == values_.end() ? nullptr : &found->second;
  }

 private:
  static size_t ends_hash(Chars token) {
    return token.empty() ? 0 : pair_key(token.front(), token.back()) * kGolden >> 52;
  }

  std::bitset<4096> known_ends_;
  std::unordered_map<Chars, Value> values_;
};

// An id that is not set is no token.
class TokenTableBuilder {
 public:
  explicit TokenTableBuilder(size_t size) {
    entries_.append(size, TokenTable::Entry{{}, TokenTable::kMissing});
  }

  TokenTable::Entry& set(Id id, std::string_view bytes) {
    TokenTable::Entry& entry = entries_[id];
    if (bytes.size() <= TokenTable::kInlineBytes) {
      entry.size = static_cast<u8>(bytes.copy(entry.bytes, TokenTable::kInlineBytes));
      return entry;
    }
    const size_t start = long_bytes_.size();
    if (start + bytes.size() >= kNone) throw unsupported("the vocabulary is too large");
    long_bytes_.insert(long_bytes_.end(), bytes.begin(), bytes.end());
    const Span place{static_cast<u32>(start), static_cast<u32>(long_bytes_.size())};
    std::memcpy(entry.bytes, &place, sizeof place);
    entry.size = TokenTable::kLong;
    return entry;
  }

  TokenTable finish(Image& image) {
    return {image.keep(std::move(entries_)), image.keep(std::move(long_bytes_))};
  }

 private:
  // A `Buffer` has huge pages, which ids in any order feel.
  Buffer<TokenTable::Entry> entries_;
  std::vector<char> long_bytes_;
};

// How the tokens of a vocabulary turn into bytes, in this order.
struct Spelling {
  // If `adds_spaces`, each token gets a space before it, unless it has this to drop instead.
  bool adds_spaces;
  std::optional<String> continuing_prefix;
  std::vector<std::pair<String, String>> replacements;
  // Tokens that then have other bytes than those of their text.
  std::vector<std::pair<String, std::string>> fixed;
  bool fixed_are_fallback_bytes;
  // A token with a character outside the byte alphabet stands for its own text all the same.
  bool is_byte_level;
  Char space;  // What stands for one in the rest.
};

class Speller {
 public:
  explicit Speller(const Spelling& spelling) : spelling_(spelling) {
    for (const auto& [token, bytes] : spelling.fixed) fixed_.add(token, bytes);
  }

  void write(TokenTableBuilder& table, Id id, Chars token) {
    token = edited(token);
    if (const std::string_view* fixed = fixed_.find(token)) {
      TokenTable::Entry& entry = table.set(id, *fixed);
      if (spelling_.fixed_are_fallback_bytes && entry.size == 1) entry.set_fallback_byte();
    } else if (spelling_.is_byte_level && kByteAlphabet.unspell(token, unspelled_)) {
      table.set(id, unspelled_);
    } else {
      char* next = bytes_.resize(4 * token.size());
      for (Char c : token) next = write_utf8(c == spelling_.space ? ' ' : c, next);
      table.set(id, {bytes_.data(), next});
    }
  }

 private:
  Chars edited(Chars token) {
    const auto& prefix = spelling_.continuing_prefix;
    if (prefix && token.starts_with(*prefix)) {
      token.remove_prefix(prefix->size());
    } else if (spelling_.adds_spaces) {
      draft_.push_back(' ');
      token = finished(token);
    }
    for (const auto& [old, with] : spelling_.replacements) {
      size_t at = token.find(old);
      if (at == Chars::npos) continue;
      for (; at != Chars::npos; at = token.find(old)) {
        draft_.append(token.data(), at);
        draft_.append(with.data(), with.size());
        token.remove_prefix(at + old.size());
      }
      token = finished(token);
    }
    return token;
  }

  // The draft followed by `rest`, which may lie in the result before.
  Chars finished(Chars rest) {
    draft_.append(rest.data(), rest.size());
    text_.swap(draft_);
    draft_.clear();
    return {text_.data(), text_.size()};
  }

  const Spelling& spelling_;
  TokenMap<std::string_view> fixed_;
  Buffer<Char> text_, draft_;
  Buffer<char> bytes_;
  std::string unspelled_;
};

// `respelled` ascends by id, and stands in for the vocabulary's tokens.
inline TokenTable build_token_table(Image& image, const Vocabulary& vocabulary,
                                    const std::vector<std::pair<Id, String>>& respelled,
                                    const Spelling& spelling) {
  TokenTableBuilder table(vocabulary.decoded_size());
  Speller speller(spelling);
  auto other = respelled.begin();
  each_decoded(vocabulary, [&](Id id, Chars token) {
    while (other != respelled.end() && other->first < id) ++other;
    speller.write(table, id,
                  other != respelled.end() && other->first == id ? other->second : token);
  });
  return table.finish(image);
}

inline std::vector<Id> ids_spelled_as(const Vocabulary& vocabulary,
                                      const std::vector<String>& tokens) {
  TokenMap<bool> wanted;
  for (const String& token : tokens) wanted.add(token, true);
  std::vector<Id> ids;
  each_decoded(vocabulary, [&](Id id, Chars token) {
    if (wanted.find(token)) ids.push_back(id);
  });
  return ids;
}

// A copy in which the ids of `blanks` decode to nothing.
inline TokenTable build_blanked_table(Image& image, const TokenTable& table,
                                      const std::vector<Id>& blanks) {
  Buffer<TokenTable::Entry> entries;
  entries.append(table.entries.data(), table.entries.size());
  for (Id id : blanks) {
    if (id >= entries.size()) throw table.refusal(std::to_string(id));
    entries[id].size = 0;
  }
  return {image.keep(std::move(entries)),
          image.keep(std::vector(table.long_bytes.begin(), table.long_bytes.end()))};
}

}  // namespace isotok

#pragma once

#include "image/image.hpp"
#include "image/token_table.hpp"
#include "image/vocabulary.hpp"

namespace isotok {

// `bytes_of(id)` gives an id's bytes, or none if it is no token.
TokenTable build_token_table(Image& image, size_t size, auto bytes_of) {
  // A `Buffer` has huge pages, which ids in any order feel.
  auto entries = Buffer<TokenTable::Entry>::zeros(size);
  std::vector<char> long_bytes;
  for (Id id = 0; id < size; ++id) {
    const std::optional<std::string_view> bytes = bytes_of(id);
    TokenTable::Entry& entry = entries[id];
    if (!bytes) {
      entry.size = TokenTable::kMissing;
    } else if (bytes->size() <= TokenTable::kInlineBytes) {
      entry.size = static_cast<u8>(bytes->copy(entry.bytes, TokenTable::kInlineBytes));
    } else {
      const size_t start = long_bytes.size();
      if (start + bytes->size() >= kNone) throw unsupported("the vocabulary is too large");
      long_bytes.insert(long_bytes.end(), bytes->begin(), bytes->end());
      const Span place{static_cast<u32>(start), static_cast<u32>(long_bytes.size())};
      std::memcpy(entry.bytes, &place, sizeof place);
      entry.size = TokenTable::kLong;
    }
  }
  return {image.keep(std::move(entries)), image.keep(std::move(long_bytes))};
}

// A token with a character outside the byte alphabet stands for its own text.
inline TokenTable build_byte_level_table(Image& image, const Vocabulary& vocabulary) {
  std::string bytes;
  return build_token_table(image, vocabulary.decoded_size(), [&](Id id) {
    const auto token = vocabulary.decoded(id);
    if (token && !kByteAlphabet.unspell(*token, bytes)) bytes = to_utf8(*token);
    return token ? std::optional<std::string_view>(bytes) : std::nullopt;
  });
}

// A copy in which the ids of `blanks` decode to nothing.
inline TokenTable build_blanked_table(Image& image, const TokenTable& table,
                                      const std::vector<Id>& blanks) {
  std::vector entries(table.entries.begin(), table.entries.end());
  for (Id id : blanks) {
    if (id >= entries.size()) throw table.refusal(std::to_string(id));
    entries[id].size = 0;
  }
  return {image.keep(std::move(entries)),
          image.keep(std::vector(table.long_bytes.begin(), table.long_bytes.end()))};
}

}  // namespace isotok

#include "models/model.hpp"

namespace isotok {

std::array<Id, 256> byte_fallback_ids(const Vocabulary& vocabulary) {
  constexpr Chars kDigits = U"0123456789ABCDEF";
  std::array<Id, 256> ids;
  for (size_t byte = 0; byte < 256; ++byte)
    ids[byte] = vocabulary.find(String{'<', '0', 'x', kDigits[byte / 16], kDigits[byte % 16], '>'});
  return ids;
}

Error missing_unknown(Chars text) {
  return input_error("the vocabulary cannot spell " + quoted(text) +
                     " and has no unknown token to put in its place");
}

}  // namespace isotok

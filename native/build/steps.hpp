// Builds the tables of the steps before the model.
#pragma once

#include <map>
#include <optional>

#include "build/tables.hpp"
#include "image/charsmap.hpp"
#include "image/steps.hpp"

namespace isotok {

Strings build_strings(Image& image, const auto& strings) {
  String chars;
  std::vector<u32> starts{0};
  for (const auto& string : strings) {
    chars.insert(chars.end(), string.begin(), string.end());
    starts.push_back(static_cast<u32>(chars.size()));
  }
  return {image.keep(std::move(chars)).data(), image.keep(std::move(starts)).data()};
}

// A token's content, and then the fields of `AddedToken`.
using TokenFields = std::tuple<String, Id, bool, bool, bool, bool>;
AddedTokenTables build_added_tokens(Image& image, const std::vector<TokenFields>& fields,
                                    const CharRanges& word, const CharRanges& space,
                                    bool longest_first);

// The value of each range is an index into `replacements`.
CharMapTables build_char_map(Image& image, CharRanges ranges,
                             const std::vector<std::vector<u32>>& replacements);
// Hangul is left out of the arguments. `compositions` is empty for NFD and NFKD.
UnicodeFormTables build_unicode_form(Image& image, std::map<u32, u32> combining_classes,
                                     const std::map<u32, String>& decompositions,
                                     const std::map<String, u32>& compositions);
Charsmap build_charsmap(Image& image, std::string_view blob);

// As `pattern/automaton.py` builds it. That file explains the tables.
struct AutomatonSource {
  u32 classes, stride;
  std::vector<u32> left, backward, forward;
  std::optional<WordRules> words;
};
SplitterTables build_splitter(Image& image, const CharRanges& classes,
                              const std::vector<AutomatonSource>& automata);

}  // namespace isotok

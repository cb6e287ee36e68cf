#include "build/steps.hpp"

#include <ranges>

#include "normalize/unicode_form.hpp"

namespace isotok {
namespace {

CharRanges as_ranges(const std::map<u32, u32>& values) {
  CharRanges ranges;
  for (auto [c, value] : values) ranges.emplace_back(c, c + 1, value);
  return ranges;
}

}  // namespace

AddedTokenTables build_added_tokens(Image& image, const std::vector<TokenFields>& fields,
                                    const CharRanges& word, const CharRanges& space,
                                    bool longest_first) {
  std::vector<AddedToken> tokens;
  std::vector<String> contents;
  std::set<Char> lasts;
  bool has_ordinary = false, strips = false;
  for (const auto& [content, id, is_control, single_word, lstrip, rstrip] : fields) {
    tokens.push_back({id, is_control, single_word, lstrip, rstrip, 0});
    contents.push_back(content);
    if (!content.empty()) lasts.insert(content.back());
    has_ordinary |= !is_control;
    strips |= lstrip || rstrip;
  }
  if (longest_first) {
    std::vector<std::pair<size_t, u32>> order;
    for (u32 index = 0; index < contents.size(); ++index)
      order.emplace_back(to_utf8(contents[index]).size(), index);
    // The reference leaves tokens of one size to this sort, so a stable one would differ from it.
    std::sort(order.begin(), order.end(), [](auto a, auto b) { return a.first > b.first; });
    for (u32 turn = 0; turn < order.size(); ++turn) tokens[order[turn].second].turn = turn;
  }
  return {image.keep(std::move(tokens)),
          build_key_set(image, contents),
          build_char_set(image, lasts),
          build_char_table<u8>(image, word),
          build_char_table<u8>(image, space),
          has_ordinary,
          strips,
          longest_first};
}

CharMapTables build_char_map(Image& image, CharRanges ranges,
                             const std::vector<std::vector<u32>>& replacements) {
  const auto indexes = build_char_table<u32>(image, ranges);
  for (auto& [first, stop, index] : ranges)
    if (std::exchange(index, 1) >= replacements.size())
      throw format_error("a replacement is missing");
  return {build_char_table<u8>(image, ranges), indexes, build_strings(image, replacements)};
}

UnicodeFormTables build_unicode_form(Image& image, std::map<u32, u32> combining_classes,
                                     const std::map<u32, String>& decompositions,
                                     const std::map<String, u32>& compositions) {
  CharRanges numbers;
  for (Char c : std::views::keys(decompositions))
    numbers.emplace_back(c, c + 1, numbers.size() + 1);
  std::vector<Merge> pairs;
  for (const auto& [parts, c] : compositions) pairs.push_back({parts.at(0), parts.at(1), c, 0});
  UnicodeFormTables tables{build_char_table<u8>(image, as_ranges(combining_classes)),
                           build_char_table<u16>(image, numbers),
                           build_strings(image, std::views::values(decompositions)),
                           !pairs.empty(),
                           build_pair_table(image, pairs, true),
                           {}};

  std::map<u32, u32> checks = std::move(combining_classes);
  const auto may_change = [&](Char first, u32 count) {
    for (u32 i = 0; i < count; ++i) checks[first + i] = UnicodeFormTables::kMayChange;
  };
  for (const Merge& pair : pairs) may_change(pair.right, 1);
  if (pairs.empty()) {
    may_change(kSyllables, kSyllableCount);
  } else {
    may_change(kVowels, kVowelCount);
    may_change(kTails + 1, kTailCount - 1);
  }
  const UnicodeForm form(tables);
  UnicodeForm::Parts result;
  for (const auto& [code, parts] : decompositions) {
    const Char c = code;
    form.normalize_span({&c, 1}, result);
    if (result.size() != 1 || result[0].c != c || checks.contains(parts.at(0))) may_change(c, 1);
  }
  tables.checks = build_char_table<u8>(image, as_ranges(checks));
  return tables;
}

}  // namespace isotok

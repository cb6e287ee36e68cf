#include "build/steps.hpp"

namespace isotok {
namespace {

using Table = std::vector<u32>;

void validate(const AutomatonSource& source) {
  const auto& [classes, stride, left, backward, forward, words] = source;
  bool sound = classes <= (words ? WordRules::kClasses : 128) && stride >= 2 * classes &&
               backward.size() >= stride && forward.size() == backward.size();
  for (u32 entry : left)
    sound = sound && (entry >> 8) + 2 * classes <= left.size() && (entry & 255) < stride;
  for (u32 row : backward) sound = sound && size_t{row} + stride <= backward.size();
  for (u32 entry : forward) sound = sound && entry >> 8 < stride;
  if (!sound) throw format_error("an automaton's tables do not fit together");
}

// The backward and forward tables for two characters a step, which compose two single steps. Empty
// if they would be too large.
std::pair<Table, Table> pair_up(const AutomatonSource& source) {
  const auto& [classes, stride, left, backward, forward, words] = source;
  const u32 symbols = 2 * classes, row_size = (symbols * symbols + 15) / 16 * 16;
  const size_t contexts = backward.size() / stride;
  const u32 states = (*std::max_element(forward.begin(), forward.end()) >> 8) + 1;
  if (!left.empty() || contexts * row_size > 1 << 20 || states > 256) return {};

  // What two characters do to each forward state depends on the context of the second and on the
  // symbol of the first. Most such effects are equal, and share a column.
  std::map<Table, u32> columns;
  Table entries(contexts * symbols), effect(states);
  for (size_t second = 0; second < contexts; ++second) {
    for (u32 symbol = 0; symbol < symbols; ++symbol) {
      const u32 first_row = backward[second * stride + symbol];
      for (u32 state = 0; state < states; ++state) {
        const u32 one = forward[first_row + state], two = forward[second * stride + (one >> 8)];
        effect[state] = (two >> 8) << 16 | (two & 255) << 8 | (one & 255);
      }
      const u32 column = columns.try_emplace(effect, columns.size()).first->second;
      if (columns.size() > 1 << 12 || columns.size() * states > 1 << 16) return {};
      // The limits above keep the row within 20 bits and the column within 12.
      entries[second * symbols + symbol] = first_row / stride * row_size << 12 | column;
    }
  }
  Table backward_pairs(contexts * row_size);
  for (size_t context = 0; context < contexts; ++context)
    for (u32 second = 0; second < symbols; ++second)
      std::copy_n(&entries[backward[context * stride + second] / stride * symbols], symbols,
                  &backward_pairs[context * row_size + second * symbols]);
  const u32 width = static_cast<u32>(columns.size());
  Table forward_pairs(width * states);
  for (const auto& [effects, column] : columns)
    for (u32 state = 0; state < states; ++state)
      forward_pairs[state * width + column] =
          (effects[state] >> 16) * width << 16 | (effects[state] & 0xFFFF);
  return {std::move(backward_pairs), std::move(forward_pairs)};
}

}  // namespace

SplitterTables build_splitter(Image& image, const CharRanges& classes,
                              const std::vector<AutomatonSource>& automata) {
  if (automata.empty()) throw format_error("a splitter needs an automaton");
  Table entries;
  const auto place = [&](const Table& table) {
    entries.insert(entries.end(), table.begin(), table.end());
    return Span{static_cast<u32>(entries.size() - table.size()), static_cast<u32>(entries.size())};
  };
  std::vector<AutomatonLayout> layouts;
  for (const AutomatonSource& source : automata) {
    validate(source);
    for (const auto& [first, stop, symbol] : classes)
      if (symbol + 1 >= 2 * source.classes)
        throw format_error("a character class has no column in its automaton");
    const auto [backward_pairs, forward_pairs] = pair_up(source);
    layouts.push_back({source.classes, source.stride, place(source.left), place(source.backward),
                       place(source.forward), place(backward_pairs), place(forward_pairs),
                       source.words.has_value(), source.words.value_or(WordRules{})});
  }
  return {build_char_table<u8>(image, classes), image.keep(std::move(layouts)),
          image.keep(std::move(entries))};
}

}  // namespace isotok

#include "train/merger.hpp"

#include "base/chars.hpp"
#include "base/error.hpp"

namespace isotok {
namespace {

// Each cell is listed at most three times: at the start, and twice for the merge that ends it.
constexpr size_t kListingsPerCell = 3, kMostCells = size_t{1} << 30;
constexpr u64 kHighestCount = 0x7FFFFFFF;
constexpr size_t kPrefetchAhead = 12;

}  // namespace

Merger::Merger(Id first_new, Worth worth, Poll poll)
    : worth_(worth), poll_(std::move(poll)), slots_(Buffer<u32>::zeros(1024)) {
  widths_.append(first_new, 1);
  cells_.push_back({kWall, 0, true});
  pairs_.push_back({});
}

void Merger::add(const Words& words) {
  const auto& [symbols, starts, counts, opens] = words;
  if (is_indexed_ || starts.size() != counts.size() + 1 || starts[0] != 0 ||
      !std::ranges::is_sorted(starts) || static_cast<size_t>(starts.back()) != symbols.size() ||
      (!opens.empty() && opens.size() != symbols.size()) ||
      std::ranges::any_of(symbols, [&](Id symbol) { return symbol >= widths_.size(); }))
    throw input_error("these words do not fit the merger");
  for (size_t word = 0; word < counts.size(); ++word) {
    const size_t start = static_cast<size_t>(starts[word]);
    const size_t end = static_cast<size_t>(starts[word + 1]);
    tokens_ += counts[word] * (end - start);
    // A word that is more frequent than a cell can say stands there several times.
    for (u64 left = counts[word]; left && end - start > 1;) {
      const u32 count = static_cast<u32>(std::min(left, kHighestCount));
      left -= count;
      if (cells_.size() + end - start >= kMostCells)
        throw unsupported("the distinct words of the text have over " + std::to_string(kMostCells) +
                          " symbols, which is isotok's limit; train on a sample");
      for (size_t i = start; i < end; ++i)
        cells_.push_back({symbols[i], count, i == start || (!opens.empty() && opens[i])});
      cells_.push_back({kWall, 0, true});
    }
  }
}

u64 Merger::key_at(u32 place) const {
  return pair_key(cells_[place].symbol, cells_[after(place)].symbol);
}

Merger::Score Merger::worth_at(u32 place) const {
  const u32 second = after(place);
  const Score count = cells_[place].count;
  if (!cells_[second].opens) return count * worth_.inside;
  const bool whole = cells_[place].opens && cells_[after(second)].opens;
  return count * (whole ? worth_.joining : worth_.crossing);
}

u32& Merger::slot_of(u64 key) {
  // Every long loop comes through here.
  if (++lookups_ == 0) poll_();
  const size_t mask = slots_.size() - 1;
  size_t at = ((key ^ key >> 29) * kGolden) >> 32 & mask;
  while (slots_[at] && pairs_[slots_[at]].key != key) at = (at + 1) & mask;
  return slots_[at];
}

u32 Merger::intern(u64 key) {
  u32& slot = slot_of(key);
  if (slot) return slot;
  const u32 pair = slot = static_cast<u32>(pairs_.size());
  pairs_.push_back({key, 0, 0, 0, false});
  if (2 * pairs_.size() > slots_.size()) {
    slots_ = Buffer<u32>::zeros(2 * slots_.size());
    for (u32 other = 1; other <= pair; ++other) slot_of(pairs_[other].key) = other;
  }
  return pair;
}

u32 Merger::enter(u32 place) {
  const u32 pair = intern(key_at(place));
  pairs_[pair].score += worth_at(place);
  ++pairs_[pair].size;
  return pair;
}

void Merger::withdraw(u32 place) {
  Pair& pair = pairs_[slot_of(key_at(place))];
  const Score worth = worth_at(place);
  pair.score -= worth;
  // An offer may be too high, since it is checked when it comes up, but never too low.
  if (worth < 0 && pair.score > 0) offers_.push({pair.score, pair.key});
}

// Gives each new pair room for the places that were entered, and offers it.
void Merger::open_lists(size_t first_pair) {
  for (Pair& pair : std::span(pairs_.begin() + first_pair, pairs_.end())) {
    pair.first = static_cast<u32>(places_.size());
    places_.extend(pair.size);
    pair.size = 0;
    if (pair.score > 0) offers_.push({pair.score, pair.key});
  }
}

void Merger::index() {
  if (std::exchange(is_indexed_, true)) return;
  const auto for_each_place = [&](auto found) {
    for (u32 place = 1; place + 1 < cells_.size(); ++place) {
      if (cells_[place].symbol != kWall && cells_[place + 1].symbol != kWall) found(place);
    }
  };
  // Untouched pages cost nothing, and growing would copy.
  places_.room(kListingsPerCell * cells_.size());
  for_each_place([&](u32 place) { enter(place); });
  open_lists(1);
  for_each_place([&](u32 place) { list(slot_of(key_at(place)), place); });
}

std::optional<std::pair<Id, Id>> Merger::take_best() {
  while (!offers_.empty()) {
    const Offer offer = offers_.top();
    offers_.pop();
    Pair& pair = pairs_[slot_of(offer.key)];
    if (pair.taken || pair.score <= 0 || pair.score > offer.score) continue;
    if (pair.score == offer.score) {
      pair.taken = true;
      return std::pair(static_cast<Id>(pair.key >> 32), static_cast<Id>(pair.key));
    }
    offers_.push({pair.score, pair.key});
  }
  return std::nullopt;
}

void Merger::merge(Id left, Id right) {
  const Id made = static_cast<Id>(widths_.size());
  if (!is_indexed_ || left >= made || right >= made)
    throw input_error("this pair does not fit the merger");
  const u32 left_width = widths_[left], width = left_width + widths_[right];
  widths_.push_back(width);
  Pair& pair = pairs_[slot_of(pair_key(left, right))];
  pair.taken = true;

  merged_.clear();
  const u32* places = places_.data() + pair.first;
  for (size_t i = 0, size = pair.size; i < size; ++i) {
    if (i + kPrefetchAhead < size) __builtin_prefetch(&cells_[places[i + kPrefetchAhead]]);
    const u32 place = places[i], second = place + left_width;
    if (cells_[place].symbol != left || cells_[second].symbol != right) continue;
    // Where the merge has just been made on the left, the pair between the two is gone already.
    if (const Id before = symbol_before(place); before != kWall && before != made)
      withdraw(place - widths_[before]);
    if (cells_[place + width].symbol != kWall) withdraw(second);
    cells_[place].symbol = made;
    cells_[second].symbol = cells_[place + width - 1].symbol = made | kTail;
    tokens_ -= cells_[place].count;
    merged_.push_back(place);
  }

  const size_t first_pair = pairs_.size();
  entered_.clear();
  for (size_t i = 0; i < merged_.size(); ++i) {
    if (i + kPrefetchAhead < merged_.size())
      __builtin_prefetch(&cells_[merged_[i + kPrefetchAhead]]);
    const u32 place = merged_[i];
    if (const Id before = symbol_before(place); before != kWall && before != made)
      entered_.push_back({enter(place - widths_[before]), place - widths_[before]});
    if (cells_[place + width].symbol != kWall) entered_.push_back({enter(place), place});
  }
  open_lists(first_pair);
  for (const auto [entered, place] : entered_) list(entered, place);
}

}  // namespace isotok

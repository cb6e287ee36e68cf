#include "train/merger.hpp"

#include "base/chars.hpp"
#include "base/error.hpp"

namespace isotok {
namespace {

// Each cell is listed at most three times: at the start, and twice for the merge that ends it.
constexpr size_t kListingsPerCell = 3, kMostCells = size_t{1} << 30;
constexpr size_t kPrefetchAhead = 16;

}  // namespace

Merger::Merger(Id first_new, Worth worth, Poll poll)
    : worth_(worth),
      is_uniform_(worth.inside == worth.joining && worth.inside == worth.crossing),
      poll_(std::move(poll)),
      slots_(Buffer<u32>::zeros(1024)) {
  check_limit("the vocabulary has", first_new, " ids", kWall, "ask for fewer");
  widths_.append(first_new, 1);
  change_numbers_.append(2 * size_t{first_new}, 0);
  cells_.push_back({kWall, true, 0});
  pairs_.push_back({});
}

void Merger::add(const Words& words) {
  const auto& [symbols, starts, counts, opens] = words;
  if (is_indexed_ || starts.size() != counts.size() + 1 || starts[0] != 0 ||
      !std::ranges::is_sorted(starts) || static_cast<size_t>(starts.back()) != symbols.size() ||
      (!opens.empty() && opens.size() != symbols.size()) ||
      (!symbols.empty() && std::ranges::max(symbols) >= widths_.size()))
    throw input_error("these words do not fit the merger");
  for (size_t word = 0; word < counts.size(); ++word) {
    const size_t start = static_cast<size_t>(starts[word]);
    const size_t size = static_cast<size_t>(starts[word + 1]) - start;
    tokens_ += counts[word] * size;
    if (size < 2) continue;
    if (cells_.size() + size >= kMostCells)
      throw unsupported("the distinct words of the text have over " + std::to_string(kMostCells) +
                        " symbols, which is isotok's limit; train on a sample");
    const u32 count = static_cast<u32>(std::min<u64>(counts[word], kFrequent));
    Cell* const cells = cells_.extend(size + 1);
    for (size_t i = 0; i < size; ++i)
      cells[i] = {symbols[start + i], !opens.empty() && opens[start + i], count};
    cells[0].opens = true;
    cells[size] = {kWall, true, 0};
    if (count == kFrequent) frequent_.push_back({static_cast<u32>(cells_.size()), counts[word]});
  }
}

// Places are asked for in order, so the search goes on `from` where it last ended.
ISOTOK_INLINE Merger::Score Merger::count_at(u32 place, const FrequentWord*& from) const {
  if (cells_[place].count != kFrequent) [[likely]]
    return cells_[place].count;
  if (from->end <= place)
    from = std::ranges::upper_bound(from, frequent_.end(), place, {}, &FrequentWord::end);
  return static_cast<Score>(from->count);
}

// Of the pair whose symbols start at these places.
ISOTOK_INLINE Merger::Score Merger::worth_of(u32 first, u32 second) const {
  if (is_uniform_ || !cells_[second].opens) return worth_.inside;
  return cells_[first].opens && cells_[after(second)].opens ? worth_.joining : worth_.crossing;
}

ISOTOK_INLINE void Merger::step() {
  if (++steps_ == 0) poll_();
}

ISOTOK_INLINE u32& Merger::slot_of(u64 key) {
  const size_t mask = slots_.size() - 1;
  size_t at = ((key ^ key >> 29) * kGolden) >> 32 & mask;
  while (slots_[at] && pairs_[slots_[at]].key != key) at = (at + 1) & mask;
  return slots_[at];
}

ISOTOK_INLINE Merger::Pair& Merger::intern(u64 key) {
  u32& slot = slot_of(key);
  if (slot) return pairs_[slot];
  slot = static_cast<u32>(pairs_.size());
  pairs_.push_back({key, 0, 0, 0, false});
  // A small table is kept sparse, since every cell is looked up in it at the start.
  if (pairs_.size() * (slots_.size() < 65536 ? 8 : 2) > slots_.size()) {
    slots_ = Buffer<u32>::zeros(2 * slots_.size());
    for (u32 pair = 1; pair < pairs_.size(); ++pair, step()) slot_of(pairs_[pair].key) = pair;
  }
  return pairs_.back();
}

void Merger::open_list(Pair& pair, u32 size) {
  pair.first = static_cast<u32>(places_.size());
  places_.extend(size);
  if (pair.score > 0) offers_.push({pair.score, pair.key});
}

void Merger::index(Score floor) {
  if (std::exchange(is_indexed_, true)) return;
  if (std::min({worth_.inside, worth_.joining, worth_.crossing}) >= 0) floor_ = floor;
  // Untouched pages cost nothing, and growing would copy.
  places_.room(kListingsPerCell * cells_.size());
  find_pairs();
}

// Of the pairs that are known already, it keeps only whether they are taken.
void Merger::find_pairs() {
  const auto for_each_pair = [&](auto found) {
    const bool is_unmerged = widths_.empty() || widths_.back() == 1;  // Saves a dependent load.
    for (u32 first = 1, second; first + 1 < cells_.size(); first = second) {
      const Id left = cells_[first].symbol;
      second = first + (is_unmerged || left == kWall ? 1 : widths_[left]);
      const Id right = cells_[second].symbol;
      if (left != kWall && right != kWall) found(pair_key(left, right), first, second);
      if (first % 4096 < second - first) poll_();
    }
  };
  places_.clear();
  offers_ = {};
  for (Pair& pair : pairs_) pair.score = pair.size = 0;
  const FrequentWord* frequent = frequent_.data();
  for_each_pair([&](u64 key, u32 first, u32 second) {
    Pair& pair = intern(key);
    pair.score += count_at(first, frequent) * worth_of(first, second);
    ++pair.size;
  });
  for (Pair& pair : pairs_) {
    open_list(pair, pair.size);
    pair.size = 0;
  }
  for_each_pair([&](u64 key, u32 first, u32) {
    Pair& pair = pair_of(key);
    places_[pair.first + pair.size++] = first;
  });
}

void Merger::drop_floor() {
  floor_ = 0;
  find_pairs();
}

std::optional<std::pair<Id, Id>> Merger::take_best() {
  for (;; step()) {
    if (floor_ && (offers_.empty() || offers_.top().score < floor_)) drop_floor();
    if (offers_.empty()) return std::nullopt;
    const Offer offer = offers_.top();
    offers_.pop();
    Pair& pair = pair_of(offer.key);
    if (pair.taken || pair.score <= 0 || pair.score > offer.score) continue;
    if (pair.score == offer.score) {
      pair.taken = true;
      return std::pair(static_cast<Id>(pair.key >> 32), static_cast<Id>(pair.key));
    }
    if (is_followed(pair.score)) offers_.push({pair.score, pair.key});
  }
}

void Merger::merge(Id left, Id right) {
  const Id made = static_cast<Id>(widths_.size());
  if (!is_indexed_ || left >= made || right >= made)
    throw input_error("this pair does not fit the merger");
  check_limit("the vocabulary has", made + 1, " ids", kWall, "ask for fewer");
  if (floor_ && !slot_of(pair_key(left, right))) drop_floor();
  widths_.push_back(widths_[left] + widths_[right]);
  change_numbers_.append(2, 0);
  Pair& pair = pair_of(pair_key(left, right));
  pair.taken = true;
  replace(pair, made);
  apply_changes(left, right, made);
}

// The neighbour's index in `changes_`, which has room for one more. Whether it is new is a toss-up,
// so nothing branches on that.
ISOTOK_INLINE u32 Merger::change_of(u32 neighbour) {
  u32& number = change_numbers_[neighbour];
  const bool is_new = number == 0;
  *changes_.end() = {neighbour, 0, 0, 0};
  changes_.end_at(changes_.end() + is_new);
  number |= static_cast<u32>(changes_.size()) * is_new;
  return number - 1;
}

// Rewrites the cells, and sums up by neighbour what that does to the pairs around them.
void Merger::replace(const Pair& pair, Id made) {
  const Id left = static_cast<Id>(pair.key >> 32), right = static_cast<Id>(pair.key);
  const u32 left_width = widths_[left], width = widths_[made];
  const u32* const places = places_.data() + pair.first;
  const size_t size = pair.size;
  Cell* const cells = cells_.data();
  const FrequentWord* frequent = frequent_.data();
  changes_.room(std::min(2 * size, change_numbers_.size()) + 1);
  Listing* entered = entered_.room(2 * size);
  const auto enter = [&](u32 change, u32 place, Score worth) {
    changes_[change].gained += worth;
    ++changes_[change].size;
    *entered++ = {change, place};
  };
  for (size_t i = 0; i < std::min(size, kPrefetchAhead); ++i) prefetch(cells + places[i]);
  for (size_t i = 0; i < size; ++i, step()) {
    if (i + kPrefetchAhead < size) {
      prefetch(cells + places[i + kPrefetchAhead] - 1);
      prefetch(cells + places[i + kPrefetchAhead] + width);
    }
    // A cell is only ever given a newer symbol, so one that still holds `left` still starts it.
    const u32 place = places[i], second = place + left_width, end = place + width;
    if (cells[place].symbol != left || cells[second].symbol != right) continue;
    const Score count = count_at(place, frequent);
    const Id before = cells[place - 1].symbol, next = cells[end].symbol;
    const u32 previous = before == kWall ? 0 : place - widths_[before];
    // Where the merge has just been made on the left, the pair between the two is gone already.
    const Score lost_before = before == kWall || before == made ? 0 : worth_of(previous, place);
    const Score lost_next = next == kWall ? 0 : worth_of(second, end);
    cells[place].symbol = cells[second].symbol = cells[end - 1].symbol = made;
    tokens_ -= static_cast<u64>(count);
    if (before != kWall) {
      const u32 change = change_of(2 * before);
      changes_[change].lost += count * lost_before;
      enter(change, previous, count * worth_of(previous, place));
    }
    if (next != kWall) {
      const u32 change = change_of(2 * next + 1);
      changes_[change].lost += count * lost_next;
      // If it is about to be made on the right too, that enters the pair between the two.
      if (next != left || cells[end + left_width].symbol != right)
        enter(change, place, count * worth_of(place, end));
    }
  }
  entered_.end_at(entered);
}

void Merger::apply_changes(Id left, Id right, Id made) {
  for (Change& change : changes_) {
    step();
    change_numbers_[change.neighbour] = 0;
    const Id neighbour = change.neighbour / 2;
    const bool follows = change.neighbour % 2;
    const auto key = [&](Id symbol) {
      return follows ? pair_key(symbol, neighbour) : pair_key(neighbour, symbol);
    };
    if (const u32 old = slot_of(key(follows ? right : left))) {
      Pair& pair = pairs_[old];
      pair.score -= change.lost;
      // An offer may be too high, since it is checked when it comes up, but never too low.
      if (change.lost < 0 && pair.score > 0) offers_.push({pair.score, pair.key});
    }
    const u32 size = std::exchange(change.size, kNone);
    if (!size || !is_followed(change.gained)) continue;
    Pair& pair = intern(key(made));
    pair.score = change.gained;
    pair.size = size;
    open_list(pair, size);
    change.size = pair.first;
  }
  // The places of a pair that is passed over all go to the first free one.
  const u32 unused = static_cast<u32>(places_.size());
  for (const auto [change, place] : entered_) {
    u32& next = changes_[change].size;
    places_[std::min(next, unused)] = place;
    next += next != kNone;
  }
  changes_.clear();
  entered_.clear();
}

}  // namespace isotok

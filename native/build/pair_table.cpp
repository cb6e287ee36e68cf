#include <bit>
#include <numeric>
#include <random>

#include "build/tables.hpp"

namespace isotok {
namespace {

// Holds the pair of two sentinels, which nobody looks up.
constexpr PairTable::Slot kFree{kNone, kNone};

bool ids_follow_ranks(const std::vector<Merge>& by_rank) {
  const auto disagree = [](const Merge& a, const Merge& b) {
    return a.rank == b.rank ? a.id != b.id : a.rank > b.rank || a.id >= b.id;
  };
  return std::adjacent_find(by_rank.begin(), by_rank.end(), disagree) == by_rank.end();
}

struct Entry {
  u32 left, right, value;
};

// Hash and displace: the fullest buckets first, each tries pilots until all its keys land on free
// slots. If pilot 0 sends a bucket's two keys to slots 5 and 9, and 9 is taken, it tries pilot 1.
bool place_all(const std::vector<Entry>& entries, const PairTable& table,
               Buffer<PairTable::Slot>& slots, Buffer<u32>& buckets) {
  const auto hash = [&](Entry entry) { return table.hash(entry.left, entry.right); };
  std::vector<u32> starts(buckets.size() + 2);
  for (Entry entry : entries) ++starts[table.bucket(hash(entry)) + 2];
  const u32 fullest = *std::max_element(starts.begin(), starts.end());
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Buffer<Entry> grouped;
  grouped.resize(entries.size());
  for (Entry entry : entries) grouped[starts[table.bucket(hash(entry)) + 1]++] = entry;
  std::vector<std::vector<u32>> by_size(fullest + 1);
  for (u32 bucket = 0; bucket < buckets.size(); ++bucket)
    by_size[starts[bucket + 1] - starts[bucket]].push_back(bucket);

  std::fill(slots.begin(), slots.end(), kFree);
  std::vector<bool> taken(slots.size());
  std::vector<Entry> members;
  const auto try_pilot = [&](u16 pilot) {
    const auto place = [&](size_t i) {
      return table.place(members[i].left, members[i].right, u32{pilot});
    };
    size_t placed = 0;
    while (placed < members.size() && !taken[place(placed)]) taken[place(placed++)] = true;
    const bool fits = placed == members.size();
    while (placed--) {
      const auto [left, right, value] = members[placed];
      if (fits) slots[place(placed)] = PairTable::slot_of(left, right, value);
      taken[place(placed)] = fits;
    }
    return fits;
  };
  for (size_t size = fullest + 1; size-- > 0;) {
    for (u32 bucket : by_size[size]) {
      members.clear();
      for (u32 i = starts[bucket + 1]; i-- > starts[bucket];) {
        const auto same_pair = [&](Entry other) {
          return other.left == grouped[i].left && other.right == grouped[i].right;
        };
        if (std::ranges::none_of(members, same_pair)) members.push_back(grouped[i]);
      }
      u16 pilot = 0;
      while (!try_pilot(pilot))
        if (++pilot == 0) return false;
      buckets[bucket] = u32{pilot} << 16;
      for (Entry member : members) buckets[bucket] |= 1u << table.filter_bit(hash(member));
    }
  }
  return true;
}

}  // namespace

PairTable build_pair_table(Image& image, const std::vector<Merge>& merges, bool numbered) {
  check_merge_count(merges.size());
  numbered = numbered || !ids_follow_ranks(merges);
  std::vector<Entry> entries;
  entries.reserve(merges.size());
  for (const Merge& merge : merges)
    entries.push_back(
        {merge.left, merge.right, numbered ? static_cast<u32>(entries.size()) : merge.id});
  PairTable table{};
  table.absent = numbered ? static_cast<u32>(merges.size()) : kNoPair;
  if (numbered) {
    Buffer<MergeResult> results;
    results.room(merges.size() + 1);
    for (const Merge& merge : merges) results.push_back({merge.rank, merge.id});
    results.push_back({kNoPair, kNoSymbol});
    table.has_ties =
        std::ranges::adjacent_find(merges, std::greater_equal(), &Merge::rank) != merges.end();
    table.results = image.keep(std::move(results)).data();
  }
  const u32 bits = static_cast<u32>(std::bit_width(merges.size() * 6 / 5 + 64));
  table.slot_shift = 32 - bits;
  table.bucket_shift = 32 - (bits - 2);
  Buffer<PairTable::Slot> slots;
  Buffer<u32> buckets;
  slots.resize(size_t{1} << bits);
  buckets.resize(size_t{1} << (bits - 2));
  std::mt19937 random;
  do std::ranges::generate(table.seeds, [&] { return static_cast<u32>(random()) | 1; });
  while (!place_all(entries, table, slots, buckets));
  table.slots = image.keep(std::move(slots)).data();
  table.buckets = image.keep(std::move(buckets)).data();
  const auto is_small = [](Entry entry) { return (entry.left | entry.right) < PairTable::kSmall; };
  if (std::ranges::any_of(entries, is_small)) {
    std::vector<u32> values(PairTable::kSmall * PairTable::kSmall, table.absent);
    for (const Entry entry : entries)
      if (is_small(entry)) values[entry.left * PairTable::kSmall + entry.right] = entry.value;
    table.small_pairs = image.keep(std::move(values)).data();
  }
  return table;
}

}  // namespace isotok

#include "models/pair_table.hpp"

#include <bit>
#include <numeric>
#include <random>

#include "base/error.hpp"

namespace isotok {
namespace {

// Holds the pair of two sentinels, which nobody looks up.
constexpr PairLookup::Slot kFree{kNone, kNone};

bool ids_follow_ranks(const std::vector<Merge>& by_rank) {
  const auto disagree = [](const Merge& a, const Merge& b) {
    return a.rank == b.rank ? a.id != b.id : a.rank > b.rank || a.id >= b.id;
  };
  return std::adjacent_find(by_rank.begin(), by_rank.end(), disagree) == by_rank.end();
}

}  // namespace

void PairTable::check_count(size_t merges) {
  if (merges >= kNoPair)
    throw unsupported("the model has at least " + std::to_string(merges) +
                      " merges; isotok's limit is " + std::to_string(kNoPair - 1));
}

PairTable::PairTable(const std::vector<Merge>& merges, bool numbered) {
  check_count(merges.size());
  numbered = numbered || !ids_follow_ranks(merges);
  std::vector<Entry> entries;
  entries.reserve(merges.size());
  for (const Merge& merge : merges)
    entries.push_back(
        {merge.left, merge.right, numbered ? static_cast<u32>(entries.size()) : merge.id});
  lookup_.absent = numbered ? static_cast<u32>(merges.size()) : kNoPair;
  if (numbered) {
    results_.room(merges.size() + 1);
    for (const Merge& merge : merges) results_.push_back({merge.rank, merge.id});
    results_.push_back({kNoPair, kNoSymbol});
    lookup_.results = results_.data();
  }
  const u32 bits = static_cast<u32>(std::bit_width(merges.size() * 6 / 5 + 64));
  lookup_.slot_shift = 32 - bits;
  lookup_.bucket_shift = 32 - (bits - 2);
  lookup_.slots = slots_.resize(size_t{1} << bits);
  lookup_.buckets = buckets_.resize(size_t{1} << (bits - 2));
  std::mt19937 random;
  do std::ranges::generate(lookup_.seeds, [&] { return static_cast<u32>(random()) | 1; });
  while (!place_all(entries));
}

// Hash and displace: the fullest buckets first, each tries pilots until all its keys land on free
// slots.
bool PairTable::place_all(const std::vector<Entry>& entries) {
  const auto hash = [&](Entry entry) { return lookup_.hash(entry.left, entry.right); };
  std::vector<u32> starts(buckets_.size() + 2);
  for (Entry entry : entries) ++starts[lookup_.bucket(hash(entry)) + 2];
  const u32 fullest = *std::max_element(starts.begin(), starts.end());
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Buffer<Entry> grouped;
  grouped.resize(entries.size());
  for (Entry entry : entries) grouped[starts[lookup_.bucket(hash(entry)) + 1]++] = entry;
  std::vector<std::vector<u32>> by_size(fullest + 1);
  for (u32 bucket = 0; bucket < buckets_.size(); ++bucket)
    by_size[starts[bucket + 1] - starts[bucket]].push_back(bucket);

  std::fill(slots_.begin(), slots_.end(), kFree);
  std::vector<bool> taken(slots_.size());
  std::vector<Entry> members;
  const auto try_pilot = [&](u16 pilot) {
    const auto place = [&](size_t i) {
      return lookup_.place(members[i].left, members[i].right, pilot);
    };
    size_t placed = 0;
    while (placed < members.size() && !taken[place(placed)]) taken[place(placed++)] = true;
    const bool fits = placed == members.size();
    while (placed--) {
      const auto [left, right, value] = members[placed];
      if (fits) slots_[place(placed)] = PairLookup::slot_of(left, right, value);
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
      buckets_[bucket] = u32{pilot} << 16;
      for (Entry member : members) buckets_[bucket] |= 1u << lookup_.filter_bit(hash(member));
    }
  }
  return true;
}

}  // namespace isotok

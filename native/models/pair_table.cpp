#include "models/pair_table.hpp"

#include <bit>
#include <numeric>

#include "base/chars.hpp"
#include "base/error.hpp"

namespace isotok {
namespace {

// Holds the pair of two sentinels, which nobody looks up.
constexpr u64 kFree = ~u64{0};

bool ids_follow_ranks(const std::vector<Merge>& by_rank) {
  const auto disagree = [](const Merge& a, const Merge& b) {
    return a.rank == b.rank ? a.id != b.id : a.rank > b.rank || a.id >= b.id;
  };
  return std::adjacent_find(by_rank.begin(), by_rank.end(), disagree) == by_rank.end();
}

}  // namespace

PairTable::PairTable(const std::vector<Merge>& merges, bool numbered) {
  if (merges.size() >= kNoPair)
    throw unsupported("the model has " + std::to_string(merges.size()) +
                      " merges; isotok's limit is " + std::to_string(kNoPair - 1));
  numbered = numbered || !ids_follow_ranks(merges);
  std::vector<u64> entries;
  entries.reserve(merges.size());
  for (const Merge& merge : merges)
    entries.push_back(PairLookup::key(merge.left, merge.right) << kValueBits |
                      (numbered ? entries.size() : merge.id));
  lookup_.absent = numbered ? static_cast<u32>(merges.size()) : kNoPair;
  if (numbered) {
    results_.room(merges.size() + 1);
    for (const Merge& merge : merges) results_.push_back({merge.rank, merge.id});
    results_.push_back({kNoPair, kNoSymbol});
    lookup_.results = results_.data();
  }
  const u32 bits = static_cast<u32>(std::bit_width(merges.size() * 6 / 5 + 64));
  lookup_.slot_shift = 64 - bits;
  lookup_.bucket_shift = 64 - (bits - 2);
  lookup_.slots = slots_.resize(size_t{1} << bits);
  lookup_.buckets = buckets_.resize(size_t{1} << (bits - 2));
  for (lookup_.seed = kGolden; !place_all(entries);) lookup_.seed *= kGolden;
}

// Hash and displace: the fullest buckets first, each tries pilots until all its keys land on free
// slots.
bool PairTable::place_all(const std::vector<u64>& entries) {
  const auto hash = [&](u64 entry) { return (entry >> kValueBits) * lookup_.seed; };
  std::vector<u32> starts(buckets_.size() + 2);
  for (u64 entry : entries) ++starts[(hash(entry) >> lookup_.bucket_shift) + 2];
  const u32 fullest = *std::max_element(starts.begin(), starts.end());
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Buffer<u64> grouped;
  grouped.resize(entries.size());
  for (u64 entry : entries) grouped[starts[(hash(entry) >> lookup_.bucket_shift) + 1]++] = entry;
  std::vector<std::vector<u32>> by_size(fullest + 1);
  for (u32 bucket = 0; bucket < buckets_.size(); ++bucket)
    by_size[starts[bucket + 1] - starts[bucket]].push_back(bucket);

  std::fill(slots_.begin(), slots_.end(), kFree);
  std::vector<bool> taken(slots_.size());
  std::vector<u64> members;
  const auto try_pilot = [&](u16 pilot) {
    const auto place = [&](size_t i) { return lookup_.place(hash(members[i]), pilot); };
    size_t placed = 0;
    while (placed < members.size() && !taken[place(placed)]) taken[place(placed++)] = true;
    const bool fits = placed == members.size();
    while (placed--) {
      if (fits) slots_[place(placed)] = members[placed];
      taken[place(placed)] = fits;
    }
    return fits;
  };
  for (size_t size = fullest + 1; size-- > 0;) {
    for (u32 bucket : by_size[size]) {
      members.clear();
      for (u32 i = starts[bucket + 1]; i-- > starts[bucket];) {
        const auto same_pair = [&](u64 other) { return (other ^ grouped[i]) >> kValueBits == 0; };
        if (std::ranges::none_of(members, same_pair)) members.push_back(grouped[i]);
      }
      u16 pilot = 0;
      while (!try_pilot(pilot))
        if (++pilot == 0) return false;
      buckets_[bucket] = u32{pilot} << 16;
      for (u64 member : members) buckets_[bucket] |= 1u << PairLookup::filter_bit(hash(member));
    }
  }
  return true;
}

}  // namespace isotok

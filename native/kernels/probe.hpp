// Looks a batch of pieces up in the cache.
#pragma once

#include "kernels/vectors.hpp"

namespace isotok {
namespace {

struct KeyMasks {
  constexpr KeyMasks() {
    for (u32 size = 0; size <= kKeyChars; ++size)
      for (u32 i = 0; i < size; ++i) masks[size][i] = 0xFFFF;
  }
  ISOTOK_INLINE const u16* operator[](u32 size) const {
    return masks[size < kKeyChars ? size : kKeyChars];
  }
  alignas(32) u16 masks[kKeyChars + 1][kKeyChars] = {};
};

constexpr KeyMasks kKeyMasks;

ISOTOK_INLINE u32 hash_key(const u16* chars, const u16* mask) {
  const auto word = [&](int i) { return load64(chars + 4 * i) & load64(mask + 4 * i); };
  const u64 left = word(0) + 5 * word(2) + 0x2D358DCCAA6C78A5;
  const u64 right = word(1) + 9 * word(3) + 0x8BB84B93962EACC9;
  const unsigned __int128 product = static_cast<unsigned __int128>(left) * right;
  return static_cast<u32>((static_cast<u64>(product) ^ static_cast<u64>(product >> 64)) >> 32);
}

ISOTOK_INLINE bool key_equals(const Slot& slot, const u16* chars, const u16* mask) {
#ifdef ISOTOK_AVX2
  return _mm256_testz_si256(load(slot.key) ^ load(chars), load(mask));
#else
  u64 difference = 0;
  for (u32 i = 0; i < kKeyChars; i += 4)
    difference |= (load64(slot.key + i) ^ load64(chars + i)) & load64(mask + i);
  return difference == 0;
#endif
}

Probed probe(const ProbeInput& shared, Id* ids, Miss* misses) {
  constexpr size_t kAhead = 48;
  const ProbeInput in = shared;
  u32 places[kProbeBatch];
  const auto place = [&](size_t i) {
    const u32 start = in.starts[i];
    places[i] = hash_key(in.chars + start, kKeyMasks[in.ends[i] - start]) >> in.shift;
    __builtin_prefetch(in.slots + places[i]);
  };
  size_t written = 0;
  Miss* miss = misses;
  // No branch depends on a hit: ids and a miss record are both stored, and one of them is kept.
  const auto emit = [&](size_t i) {
    const u32 start = in.starts[i], size = in.ends[i] - start, index = places[i];
    const Slot& slot = in.slots[index];
    const size_t hit = key_equals(slot, in.chars + start, kKeyMasks[size]) & (slot.size == size);
    *miss = {static_cast<u32>(i), index, static_cast<u32>(written)};
    miss += hit ^ 1;
    const size_t count = slot.count;
#ifdef ISOTOK_AVX2
    store(ids + written, load(slot.ids));
#else
    __builtin_memcpy(ids + written, slot.ids, sizeof slot.ids);
#endif
    written += count & -hit;
  };
  size_t placed = 0, emitted = 0;
  while (placed < in.pieces && placed < kAhead) place(placed++);
  while (placed < in.pieces) {
    place(placed++);
    emit(emitted++);
  }
  while (emitted < in.pieces) emit(emitted++);
  return {written, static_cast<size_t>(miss - misses)};
}

}  // namespace
}  // namespace isotok

// Looks a batch of pieces up in the cache.
#pragma once

#include "kernels/vectors.hpp"

namespace isotok {
namespace {

constexpr size_t kGroup = 8;
// Slots are asked for this many pieces before they are read: about the time that memory takes.
constexpr size_t kRing = 64;

struct alignas(32) Key {
  u16 chars[kKeyChars];
};

struct KeyMasks {
  constexpr KeyMasks() {
    for (u32 size = 0; size <= kKeyChars; ++size)
      for (u32 i = 0; i < size; ++i) masks[size].chars[i] = 0xFFFF;
  }
  Key masks[kKeyChars + 1] = {};
};

constexpr KeyMasks kKeyMasks;

#ifdef ISOTOK_AVX2
// Makes the keys of kGroup pieces and finds their slots.
ISOTOK_INLINE void hash_group(const ProbeInput& in, size_t first, Key* keys, u32* offsets) {
  const __m256i char_factors =
      _mm256_setr_epi16(20911, -27457, 30169, 13591, -18979, 24373, 15737, -31387, 28687, 11213,
                        -22853, 17299, 26107, -14549, 19813, 32191);
  const __m256i pair_factors = _mm256_setr_epi32(0x2C1B3C6D, 0x297A2D39, 0x5BD1E995, 0x1B873593,
                                                 0x27D4EB2F, 0x165667B1, 0x7FEB352D, 0x45D9F3B3);
  alignas(32) u32 mask_offsets[kGroup];
  const __m256i sizes = _mm256_sub_epi32(load(in.ends + first), load(in.starts + first));
  store(mask_offsets, _mm256_slli_epi32(_mm256_min_epu32(sizes, _mm256_set1_epi32(kKeyChars)), 5));
  asm("" : "+m"(mask_offsets));  // Loads are cheaper than taking the vector apart.
  const auto terms = [&](size_t i) {
    const __m256i key = load(in.chars + in.starts[first + i]) &
                        load(reinterpret_cast<const char*>(&kKeyMasks) + mask_offsets[i]);
    store(keys + i, key);
    return _mm256_mullo_epi32(_mm256_madd_epi16(key, char_factors), pair_factors);
  };
  const auto two = [&](size_t i) {
    const __m256i a = terms(i), b = terms(i + 1);
    return _mm256_add_epi32(_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
  };
  const auto four = [&](size_t i) {
    const __m256i a = two(i), b = two(i + 2);
    return _mm256_add_epi32(_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b));
  };
  const __m256i a = four(0), b = four(4);
  __m256i hashes =
      _mm256_add_epi32(_mm256_permute2x128_si256(a, b, 0x21), _mm256_blend_epi32(a, b, 0xF0));
  hashes =
      _mm256_mullo_epi32(hashes ^ _mm256_srli_epi32(hashes, 15), _mm256_set1_epi32(0x2C1B3C6D));
  store(offsets, _mm256_slli_epi32(
                     _mm256_srl_epi32(hashes, _mm_cvtsi32_si128(static_cast<int>(in.shift))), 6));
  asm("" : : "r"(offsets) : "memory");
}

ISOTOK_INLINE bool holds(const Slot& slot, const Key& key) {
  const __m256i difference = load(slot.key) ^ load(&key);
  return _mm256_testz_si256(difference, difference);
}
#else
ISOTOK_INLINE void hash_group(const ProbeInput& in, size_t first, Key* keys, u32* offsets) {
  for (size_t i = 0; i < kGroup; ++i) {
    const u32 start = in.starts[first + i], size = in.ends[first + i] - start;
    const u16* mask = kKeyMasks.masks[size < kKeyChars ? size : kKeyChars].chars;
    u64 words[4];
    for (size_t k = 0; k < 4; ++k)
      words[k] = load64(in.chars + start + 4 * k) & load64(mask + 4 * k);
    __builtin_memcpy(keys + i, words, sizeof words);
    const u64 left = words[0] + 5 * words[2] + 0x2D358DCCAA6C78A5;
    const u64 right = words[1] + 9 * words[3] + 0x8BB84B93962EACC9;
    const unsigned __int128 product = static_cast<unsigned __int128>(left) * right;
    offsets[i] = static_cast<u32>((static_cast<u64>(product ^ product >> 64) >> 32 >> in.shift) *
                                  sizeof(Slot));
  }
}

ISOTOK_INLINE bool holds(const Slot& slot, const Key& key) {
  u64 difference = 0;
  for (u32 i = 0; i < kKeyChars; i += 4) difference |= load64(slot.key + i) ^ load64(key.chars + i);
  return difference == 0;
}
#endif

Probed probe(const ProbeInput& shared, Id* ids, Miss* misses) {
  const ProbeInput in = shared;
  const auto slot_at = [slots = reinterpret_cast<char*>(in.slots)](u32 offset) {
    return reinterpret_cast<Slot*>(slots + offset);
  };
  Key keys[kRing];
  alignas(32) u32 offsets[kRing];
  Id* next = ids;
  Miss* miss = misses;
  const auto emit = [&](size_t piece, size_t at) {
    Slot* slot = slot_at(offsets[at]);
    if (holds(*slot, keys[at])) [[likely]] {
      // All ids are stored, and the next piece overwrites those that are too many.
      const u32 count = slot->count;
      copy32(next, slot->ids);
      next += count;
    } else {
      copy32(miss->key, keys + at);
      miss->slot = slot;
      miss->piece = static_cast<u32>(piece);
      miss++->position = static_cast<u32>(next - ids);
    }
  };
  const auto prefetch_group = [&](size_t first) {
    const u32* group = offsets + first % kRing;
    by_eights(kGroup, [&](size_t i) { __builtin_prefetch(slot_at(group[i])); });
  };
  size_t emitted = 0;
  for (size_t hashed = 0; hashed < in.pieces; hashed += kGroup) {
    const size_t at = hashed % kRing;
    if (hashed >= kRing) {
#pragma GCC unroll 8
      for (size_t i = 0; i < kGroup; ++i) emit(emitted + i, at + i);
      emitted += kGroup;
    }
    hash_group(in, hashed, keys + at, offsets + at);
    // The group before has its hashes by now; this one's would make the processor wait.
    if (hashed) prefetch_group(hashed - kGroup);
  }
  if (in.pieces) prefetch_group((in.pieces - 1) / kGroup * kGroup);
  for (; emitted < in.pieces; ++emitted) emit(emitted, emitted % kRing);
  return {static_cast<size_t>(next - ids), static_cast<size_t>(miss - misses)};
}

}  // namespace
}  // namespace isotok

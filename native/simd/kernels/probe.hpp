// Looks a batch of pieces up in the cache. For a hit with two ids, a miss and a hit with one, it
// writes three ids in a row, and lists piece 1 as a miss at position 2.

// Slots are asked for this many pieces before they are read: about the time that memory takes.
constexpr size_t kRing = 64;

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

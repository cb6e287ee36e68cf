// Looks a batch of pieces up in the cache. For a hit with two ids, a miss and a hit with one, it
// writes three ids in a row, and lists piece 1 as a miss at position 2.
//
// A cache line holds two slots of compact text. A new word takes the second if the first is in use,
// and they change places when it comes again, so the many words that come once push no common one
// out.

// Slots are asked for this many pieces before they are read: about the time that memory takes.
constexpr size_t kRing = 64;

template <class CodeUnit>
Probed probe(const ProbeInput<CodeUnit>& shared, Id* ids, Miss<CodeUnit>* misses) {
  const ProbeInput<CodeUnit> in = shared;
  const auto slot_at = [slots = reinterpret_cast<char*>(in.slots)](u32 offset) {
    return reinterpret_cast<Slot<CodeUnit>*>(slots + offset);
  };
  typedef Id Ids __attribute__((vector_size(sizeof(Slot<CodeUnit>::ids))));
  Key<CodeUnit> keys[kRing];
  alignas(32) u32 offsets[kRing];
  Id* next = ids;
  Miss<CodeUnit>* miss = misses;
  const auto emit = [&](size_t piece, size_t at) __attribute__((always_inline)) {
    Slot<CodeUnit>* slot = slot_at(offsets[at]);
    if (!holds(slot[0], keys[at])) [[unlikely]] {
      if (Slot<CodeUnit>::kWays == 1 || !holds(slot[1], keys[at])) {
        __builtin_memcpy(miss->key, keys + at, sizeof *keys);
        miss->slot = slot + (Slot<CodeUnit>::kWays > 1 && slot->tail() != 0);
        miss->piece = static_cast<u32>(piece);
        miss++->position = static_cast<u32>(next - ids);
        return;
      }
      const Slot<CodeUnit> first = slot[0];
      slot[0] = slot[1];
      slot[1] = first;
    }
    // All ids are stored, and the next piece overwrites those that are too many.
    const size_t count = reinterpret_cast<const u8*>(slot + 1)[-1];
    Ids found;
    __builtin_memcpy(&found, slot->ids, sizeof found);
    found &= kNoSymbol;
    __builtin_memcpy(next, &found, sizeof found);
    next += count;
  };
  const auto prefetch_group = [&](size_t first) {
    const u32* group = offsets + first % kRing;
    by_eights(kGroup, [&](size_t i) { prefetch(slot_at(group[i])); });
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

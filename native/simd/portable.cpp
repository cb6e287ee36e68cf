// The operations that kernels are written over, for any processor. To add a processor, give them in
// a file like this one, and name it in `select_kernels` and CMakeLists.txt.
#include "simd/scalar.hpp"

namespace isotok {
namespace {

ISOTOK_INLINE void copy32(void* to, const void* from) { __builtin_memcpy(to, from, 32); }

// Bit number `Bit` of each of 32 flags.
template <int Bit>
ISOTOK_INLINE u32 flag_bits(const u8* flags) {
  u64 bits = 0;
  for (int i = 0; i < 32; i += 8)
    bits |= (load64(flags + i) >> Bit & 0x0101010101010101) * 0x0102040810204080 >> 56 << i;
  return static_cast<u32>(bits);
}

template <u32 Count>
ISOTOK_INLINE u32 least(const u32* values) {
  u32 result = kNone;
  for (u32 i = 0; i < Count; ++i) result = values[i] < result ? values[i] : result;
  return result;
}

// Makes the keys of kGroup pieces and finds their slots.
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

// For 32 symbols, each twice an index into a table of 32 entries.
ISOTOK_INLINE void look_up_symbols(const u8* table, const u8* symbols, u8* out) {
  by_eights(32, [&](size_t i) { out[i] = in_register(table[symbols[i] / 2 % 32]); });
}

// Copies 32 flags, with kCut added where a bit is set.
ISOTOK_INLINE void add_cuts(const u8* flags, u32 cuts, u8* out) {
  for (u32 i = 0; i < 32; i += 8) {
    const u64 own_bits = u64{cuts >> i & 255} * 0x0101010101010101 & 0x8040201008040201;
    const u64 eight =
        load64(flags + i) | ((own_bits + 0x7F7F7F7F7F7F7F7F) >> 7 & 0x0101010101010101);
    __builtin_memcpy(out + i, &eight, 8);
  }
}

// `Kernels::narrow` for 16 characters.
ISOTOK_INLINE void narrow16(const Char* __restrict chars, u16* __restrict out) {
  for (size_t i = 0; i < 16; ++i) {
    const u32 less_one = chars[i] - 1;
    out[i] = static_cast<u16>((less_one < kWide - 1 ? less_one : kWide - 1) + 1);
  }
}

// These three look at 32 characters.
ISOTOK_INLINE bool any_within(const Char* chars, Char lowest, Char highest) {
  u32 any = 0;
  for (size_t i = 0; i < 32; ++i) any |= chars[i] - lowest <= highest - lowest;
  return any;
}

// `limit` is a power of two.
ISOTOK_INLINE bool all_below(const Char* chars, Char limit) {
  u32 all = 0;
  for (size_t i = 0; i < 32; ++i) all |= chars[i];
  return all < limit;
}

// Characters past the table's first 128 entries count as U+007F. False if every value is 0.
ISOTOK_INLINE bool classify_ascii(const u8* table, const Char* chars, u8* out) {
  u8 any = 0;
  by_eights(
      32, [&](size_t i) { any |= out[i] = in_register(table[chars[i] < 0x7F ? chars[i] : 0x7F]); });
  return any;
}

ISOTOK_INLINE void add_to_eight(const u8* __restrict bytes, u32 base, u32* __restrict out) {
  for (size_t i = 0; i < 8; ++i) out[i] = base + bytes[i];
}

#include "simd/kernels/all.hpp"

}  // namespace

const Kernels kPortableKernels = kKernels;

}  // namespace isotok

// The operations that kernels are written over, for any processor. To add a processor, give them in
// a file like this one, and name it in kernel_set.hpp, choice.cpp and CMakeLists.txt.
#include "simd/scalar.hpp"

namespace isotok {
namespace {

ISOTOK_INLINE void copy32(void* to, const void* from) { __builtin_memcpy(to, from, 32); }

// Bit number `Bit` of each of 64 flags.
template <int Bit>
ISOTOK_INLINE u64 flag_bits(const u8* flags) {
  u64 bits = 0;
  for (int i = 0; i < 64; i += 8)
    bits |= (load64(flags + i) >> Bit & 0x0101010101010101) * 0x0102040810204080 >> 56 << i;
  return bits;
}

constexpr size_t kLanes = 4;
using Lanes = u32 __attribute__((vector_size(4 * kLanes)));

// Each lane is all ones or all zeros.
ISOTOK_INLINE bool any_lane(Lanes mask) { return mask[0] | mask[1] | mask[2] | mask[3]; }

// Makes the keys of kGroup pieces and finds their cache lines.
template <class CodeUnit>
ISOTOK_INLINE void hash_group(const ProbeInput<CodeUnit>& in, size_t first, Key<CodeUnit>* keys,
                              u32* offsets) {
  constexpr size_t kStep = 8 / sizeof(CodeUnit);
  for (size_t i = 0; i < kGroup; ++i) {
    const u32 start = in.starts[first + i], size = in.ends[first + i] - start;
    const CodeUnit* mask = kKeyMasks<CodeUnit>.masks[size < kKeyChars ? size : kKeyChars].chars;
    u64 words[4] = {};
    for (size_t k = 0; k < kKeyChars / kStep; ++k)
      words[k] = load64(in.chars + start + kStep * k) & load64(mask + kStep * k);
    __builtin_memcpy(keys + i, words, sizeof *keys);
    const u64 left = words[0] + 5 * words[2] + 0x2D358DCCAA6C78A5;
    const u64 right = words[1] + 9 * words[3] + 0x8BB84B93962EACC9;
    const unsigned __int128 product = static_cast<unsigned __int128>(left) * right;
    offsets[i] = static_cast<u32>((static_cast<u64>(product ^ product >> 64) >> 32 >> in.shift) *
                                  kCacheLine);
  }
}

template <class CodeUnit>
ISOTOK_INLINE bool holds(const Slot<CodeUnit>& slot, const Key<CodeUnit>& key) {
  u64 difference = 0;
  for (size_t i = 0; i < kKeyChars; i += 8 / sizeof(CodeUnit))
    difference |= load64(slot.key + i) ^ load64(key.chars + i);
  return difference == 0;
}

// For 64 symbols, each twice an index into a table of 32 entries.
ISOTOK_INLINE void look_up_symbols(const u8* table, const u8* symbols, u8* out) {
  by_eights(64, [&](size_t i) { out[i] = in_register(table[symbols[i] / 2 % 32]); });
}

// For 64 bytes. What one from 128 on gives is never used.
ISOTOK_INLINE void look_up_ascii(const u8* table, const u8* bytes, u8* out) {
  by_eights(64, [&](size_t i) { out[i] = in_register(table[bytes[i] % 128]); });
}

// Copies 64 flags, with kCut added where a bit is set.
ISOTOK_INLINE void add_cuts(const u8* flags, u64 cuts, u8* out) {
  for (u32 i = 0; i < 64; i += 8) {
    const u64 own_bits = (cuts >> i & 255) * 0x0101010101010101 & 0x8040201008040201;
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

// Appends `first` plus the position of each set bit, and writes up to 16 values more.
ISOTOK_INLINE u32* write_positions(u64 bits, u32 first, u32* out) {
  return write_positions_by_table(bits, first, out,
                                  [](const u8* __restrict bytes, u32 base, u32* __restrict to) {
                                    for (size_t i = 0; i < 8; ++i) to[i] = base + bytes[i];
                                  });
}

#include "simd/kernels/all.hpp"

}  // namespace

const Kernels kPortableKernels = kernels_named("portable");

}  // namespace isotok

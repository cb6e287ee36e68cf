// The operations of portable.cpp in NEON, which every 64-bit Arm processor has.
#ifdef __aarch64__

#include <arm_neon.h>

#include "simd/scalar.hpp"

namespace isotok {
namespace {

ISOTOK_INLINE uint8x16_t load(const void* from) { return vld1q_u8(static_cast<const u8*>(from)); }
ISOTOK_INLINE uint32x4_t load_chars(const Char* from) { return vreinterpretq_u32_u8(load(from)); }

// In each byte, the bit that stands for its place among eight.
ISOTOK_INLINE uint8x16_t own_bits() {
  return vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201));
}

ISOTOK_INLINE void copy32(void* to, const void* from) { __builtin_memcpy(to, from, 32); }

template <int Bit>
ISOTOK_INLINE u64 flag_bits(const u8* flags) {
  const auto part = [&](size_t i) {
    return vtstq_u8(load(flags + i), vdupq_n_u8(1 << Bit)) & own_bits();
  };
  const uint8x16_t fours = vpaddq_u8(vpaddq_u8(part(0), part(16)), vpaddq_u8(part(32), part(48)));
  return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(fours, fours)), 0);
}

constexpr size_t kLanes = 4;
using Lanes = u32 __attribute__((vector_size(4 * kLanes)));

ISOTOK_INLINE bool any_lane(Lanes mask) { return vmaxvq_u32(uint32x4_t(mask)); }

template <class CodeUnit>
ISOTOK_INLINE void hash_group(const ProbeInput<CodeUnit>& in, size_t first, Key<CodeUnit>* keys,
                              u32* offsets) {
  static constexpr u32 kSeeds[2][4] = {{0x2C1B3C6D, 0x297A2D39, 0x5BD1E995, 0x1B873593},
                                       {0x27D4EB2F, 0x165667B1, 0x7FEB352D, 0x45D9F3B3}};
  for (size_t i = 0; i < kGroup; ++i) {
    const u32 start = in.starts[first + i], size = in.ends[first + i] - start;
    const CodeUnit* mask = kKeyMasks<CodeUnit>.masks[size < kKeyChars ? size : kKeyChars].chars;
    uint64x2_t products = vdupq_n_u64(0);
    for (size_t part = 0; part < sizeof(CodeUnit); ++part) {
      const uint8x16_t key = load(in.chars + start + 8 * part) & load(mask + 8 * part);
      vst1q_u8(reinterpret_cast<u8*>(keys + i) + 16 * part, key);
      const uint32x4_t factors = vreinterpretq_u32_u8(key) + vld1q_u32(kSeeds[part]);
      products = vmlal_u32(products, vget_low_u32(factors), vget_high_u32(factors));
    }
    offsets[i] = static_cast<u32>((vaddvq_u64(products) * kGolden >> 32 >> in.shift) * kCacheLine);
  }
}

template <class CodeUnit>
ISOTOK_INLINE bool holds(const Slot<CodeUnit>& slot, const Key<CodeUnit>& key) {
  uint8x16_t difference = load(slot.key) ^ load(key.chars);
  if constexpr (sizeof(CodeUnit) > 1) difference |= load(slot.key + 8) ^ load(key.chars + 8);
  return vmaxvq_u32(vreinterpretq_u32_u8(difference)) == 0;
}

ISOTOK_INLINE void look_up_symbols(const u8* table, const u8* symbols, u8* out) {
  const uint8x16x2_t entries = vld1q_u8_x2(table);
  for (size_t i = 0; i < 64; i += 16)
    vst1q_u8(out + i, vqtbl2q_u8(entries, vshrq_n_u8(load(symbols + i), 1) & vdupq_n_u8(31)));
}

// An index outside the second half leaves what the first gave.
ISOTOK_INLINE uint8x16_t look_up_128(const u8* table, uint8x16_t index) {
  return vqtbx4q_u8(vqtbl4q_u8(vld1q_u8_x4(table), index), vld1q_u8_x4(table + 64),
                    index - vdupq_n_u8(64));
}

ISOTOK_INLINE void look_up_ascii(const u8* table, const u8* bytes, u8* out) {
  uint8x16x4_t values;
  for (size_t i = 0; i < 4; ++i) values.val[i] = look_up_128(table, load(bytes + 16 * i));
  vst1q_u8_x4(out, values);
}

ISOTOK_INLINE void add_cuts(const u8* flags, u64 cuts, u8* out) {
  for (size_t i = 0; i < 64; i += 16) {
    const uint8x16_t bytes = vcombine_u8(vdup_n_u8(static_cast<u8>(cuts >> i)),
                                         vdup_n_u8(static_cast<u8>(cuts >> (i + 8))));
    vst1q_u8(out + i, load(flags + i) | vminq_u8(bytes & own_bits(), vdupq_n_u8(kCut)));
  }
}

// Eight characters, with kWide for those that do not fit.
ISOTOK_INLINE uint16x8_t saturated(const Char* chars) {
  return vqmovn_high_u32(vqmovn_u32(load_chars(chars)), load_chars(chars + 4));
}

ISOTOK_INLINE void narrow16(const Char* chars, u16* out) {
  for (size_t i = 0; i < 16; i += 8) {
    const uint16x8_t code_units = saturated(chars + i);
    vst1q_u16(out + i, code_units | vceqzq_u16(code_units));
  }
}

ISOTOK_INLINE bool any_within(const Char* chars, Char lowest, Char highest) {
  uint32x4_t nearest = vdupq_n_u32(kNone);
  for (size_t i = 0; i < 32; i += 4)
    nearest = vminq_u32(nearest, load_chars(chars + i) - vdupq_n_u32(lowest));
  return vminvq_u32(nearest) <= highest - lowest;
}

ISOTOK_INLINE bool all_below(const Char* chars, Char limit) {
  uint32x4_t all = vdupq_n_u32(0);
  for (size_t i = 0; i < 32; i += 4) all |= load_chars(chars + i);
  return vmaxvq_u32(all) < limit;
}

ISOTOK_INLINE bool classify_ascii(const u8* table, const Char* chars, u8* out) {
  uint8x16x2_t values;
  for (size_t i = 0; i < 2; ++i) {
    const uint8x16_t bytes =
        vqmovn_high_u16(vqmovn_u16(saturated(chars + 16 * i)), saturated(chars + 16 * i + 8));
    values.val[i] = look_up_128(table, vminq_u8(bytes, vdupq_n_u8(0x7F)));
  }
  vst1q_u8_x2(out, values);
  return vmaxvq_u8(values.val[0] | values.val[1]);
}

ISOTOK_INLINE u32* write_positions(u64 bits, u32 first, u32* out) {
  return write_positions_by_table(bits, first, out, [](const u8* bytes, u32 base, u32* to) {
    const uint16x8_t values = vmovl_u8(vld1_u8(bytes));
    vst1q_u32(to, vaddw_u16(vdupq_n_u32(base), vget_low_u16(values)));
    vst1q_u32(to + 4, vaddw_high_u16(vdupq_n_u32(base), values));
  });
}

#include "simd/kernels/all.hpp"

}  // namespace

const Kernels kNeonKernels = kernels_named("neon");

}  // namespace isotok

#endif

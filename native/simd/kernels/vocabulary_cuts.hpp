// Adds the cuts that the vocabulary allows. `image/cut_table.hpp` says why they are exact.

// Finding cuts in 32 characters does not pay if the pattern has made the pieces very short, or has
// split words of a script in which the vocabulary joins nearly all letters. Four characters stand
// for the script.
ISOTOK_INLINE bool is_split_finely(const CutTable& cut_table, const u16* chars, const u8* flags) {
  const auto is_dense = [&](int i) { return cut_table.is_dense[chars[i] / CutTable::kScriptSize]; };
  const int dense = is_dense(0) + is_dense(7) + is_dense(15) + is_dense(24);
  return __builtin_popcount(static_cast<u32>(flag_bits<0>(flags))) >= (dense > 2 ? 2 : 9);
}

constexpr size_t kLongestBlock = 256;

// The loops that look tables up hold nothing else, so that the others become vector code.
ISOTOK_INLINE void cut_block(const CutTable cut_table, const u16* __restrict chars, size_t size,
                             u8* __restrict flags) {
  constexpr size_t kRoom = kLongestBlock + 16;
  u32 thieves[kRoom], own[kRoom], bits[kRoom], words[kRoom];
  const u16* from = chars - 2;
#pragma GCC unroll 8
  for (size_t i = 0; i < size + 8; ++i) thieves[i] = in_register(cut_table.chars[from[i]].thieves);
  for (size_t i = 0; i < size + 8; ++i) own[i] = CharEdges::own_kinds(from[i], thieves[i]);
  for (size_t i = 0; i < size; ++i) {
    bits[i] = CutTable::bit(from[i + 1], from[i + 2]);
    words[i] = bits[i] / 32;
  }
#pragma GCC unroll 8
  for (size_t i = 0; i < size; ++i) words[i] = in_register(cut_table.crossed[words[i]]);
  for (size_t i = 0; i < size; ++i)
    flags[i] |=
        ((words[i] >> bits[i] % 32 & 1) | CharEdges::near(thieves[i + 1], own[i], own[i + 2]) |
         CharEdges::near(thieves[i + 2], own[i + 1], own[i + 3])) == 0;
}

// `chars` is readable from two before its start to 64 past its end.
const u8* cut_narrow(const CutTable& cut_table, const u16* chars, size_t size, const u8* coarse,
                     u8* flags) {
  __builtin_memcpy(flags, coarse, size);
  // A last block that is not full is judged by the last 32 characters.
  const auto judged = [&](size_t block) {
    return block + 32 > size && size >= 32 ? size - 32 : block;
  };
  for (size_t start = 0, end = 0, fine_blocks = 0; start < size; start = end) {
    while (end < size && end - start < kLongestBlock &&
           !is_split_finely(cut_table, chars + judged(end), flags + judged(end)))
      end += 32;
    if (end == start) {
      // Text that has long needed no cuts is sampled.
      end += ++fine_blocks < 8 ? 32 : 128;
    } else {
      fine_blocks = 0;
      cut_block(cut_table, chars + start, (end - start) / 32 * 32, flags + start);
    }
  }
  return flags;
}

const u8* cut_compact(const CutTable& cut_table, const u8* __restrict bytes, size_t size,
                      const u8* coarse, u8* __restrict flags) {
  const u8* const table = cut_table.compact;
  const u8* result = coarse;
  for (size_t block = 0; block < size; block += 64) {
    // Text that the pattern has split into words is left so.
    const size_t count = size - block < 64 ? size - block : 64;
    const u64 cuts = flag_bits<0>(coarse + block) & inside(block, size);
    if (32 * static_cast<size_t>(__builtin_popcountll(cuts)) > count + 32) continue;
    if (result == coarse) result = static_cast<u8*>(__builtin_memcpy(flags, coarse, size));
    u8* const after = flags + block + 1;
    by_eights((count + 7) / 8 * 8, [&](size_t i) {
      u16 pair;
      __builtin_memcpy(&pair, bytes + block + i, sizeof pair);
      after[i] |= in_register(table[pair]);
    });
  }
  return result;
}

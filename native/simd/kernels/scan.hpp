// Kernels that visit every character once.

// A bit for each of the 64 characters from `block` on that lies before `size`.
ISOTOK_INLINE u64 inside(size_t block, size_t size) {
  return size - block < 64 ? (u64{1} << (size - block)) - 1 : ~u64{0};
}

template <class CodeUnit>
bool widen_from(const CodeUnit* __restrict source, size_t size, Char* __restrict out) {
  CodeUnit surrogates = 0;
  for (size_t i = 0; i < size; ++i) {
    out[i] = source[i];
    if constexpr (sizeof(CodeUnit) > 1)
      surrogates |= (source[i] & CodeUnit(~0x7FF)) == 0xD800 ? 0xFFFF : 0;
  }
  return surrogates == 0;
}

bool widen(const void* source, u32 width, size_t size, Char* out) {
  if (width == 1) return widen_from(static_cast<const u8*>(source), size, out);
  if (width == 2) return widen_from(static_cast<const u16*>(source), size, out);
  return widen_from(static_cast<const u32*>(source), size, out);
}

// The last step overlaps the one before, so that only a text of under 32 characters takes a loop.
template <class CodeUnit>
ISOTOK_INLINE void keep_ascii(const void* from, size_t size, u8* __restrict bytes) {
  const CodeUnit* __restrict source = static_cast<const CodeUnit*>(from);
  const auto keep = [&](size_t first, size_t count) {
    for (size_t i = first; i < first + count; ++i)
      bytes[i] = static_cast<u8>(source[i] < 0x7F ? source[i] : CodeUnit{0x7F});
  };
  if (size < 32) return keep(0, size);
  for (size_t first = 0; first < size - 32; first += 32) {
    prefetch(source + first + 1024 / sizeof(CodeUnit));
    keep(first, 32);
  }
  keep(size - 32, 32);
}

size_t read_ascii(const void* source, u32 width, size_t size, const u8* table, u8* bytes,
                  u8* symbols, u32* unusual, size_t most) {
  if (width == 1) keep_ascii<u8>(source, size, bytes);
  if (width == 2) keep_ascii<u16>(source, size, bytes);
  if (width == 4) keep_ascii<u32>(source, size, bytes);
  size_t count = 0;
  for (u32 block = 0; block < size && count <= most; block += 64) {
    look_up_ascii(table, bytes + block, symbols + block);
    static_assert(kUnusual == 1 << 0);
    for (u64 bits = flag_bits<0>(symbols + block) & inside(block, size); bits; bits &= bits - 1)
      unusual[count++] = block + lowest_bit(bits);
  }
  return count;
}

size_t compact(const Char* __restrict chars, size_t size, u8* __restrict out) {
  u32 without_byte = 0;
  for (size_t first = 0; first < size && without_byte <= most_without_byte(size); first += 32) {
    const Char* block = chars + first;
    // Most blocks have only ASCII and metaspaces, which take far fewer steps.
    u32 highest = 0;
    for (size_t i = 0; i < 32; ++i) {
      const u32 is_metaspace = -u32{block[i] == kMetaspace}, other = (block[i] - 1) & ~is_metaspace;
      highest = other > highest ? other : highest;
      out[first + i] = static_cast<u8>((other + 1) | (is_metaspace & kMetaspaceByte));
    }
    if (highest < 0x7E) continue;
    const u32 left = static_cast<u32>(size - first);
    for (u32 i = 0; i < 32; ++i) {
      const u8 byte = out[first + i] = compact_byte(block[i]);
      without_byte += (byte == kNoByte) & (block[i] < kEvent) & (i < left);
    }
  }
  return without_byte;
}

void expand(const u8* bytes, const Char* others, size_t size, Char* out) {
  for (size_t first = 0; first < size; first += 16) {
    // A byte from 0x7F on has its top bit set, before or after 1 is added.
    const auto high = [&](size_t i) {
      const u64 word = in_register(load64(bytes + first + i));
      return (word | (word + 0x0101010101010101)) & 0x8080808080808080;
    };
    if (high(0) | high(8)) {
      Char chars[16];
      for (size_t i = 0; i < 16; ++i) {
        const Char other = others[first + i], own = compact_char(bytes[first + i]);
        chars[i] = bytes[first + i] == kNoByte ? other : own;
      }
      __builtin_memcpy(out + first, chars, sizeof chars);
    } else {
      widen_from(bytes + first, 16, out + first);
    }
  }
}

void narrow(const Char* chars, size_t size, u16* out) {
  for (size_t i = 0; i < size; i += 16) narrow16(chars + i, out + i);
}

bool classify(const CharTable<u8>& shared, const Char* __restrict chars, size_t size,
              u8* __restrict out) {
  const CharTable<u8> table = shared;
  const bool is_selective = table.lowest > ' ' || table.highest < 0x7F;
  static constexpr u8 kZeros[32] = {};
  size_t i = 0;
  u8 any = 0;
  for (; i + 32 <= size; i += 32) {
    // Blocks that lie outside the table's range need no lookup.
    for (; is_selective && i + 32 <= size && !any_within(chars + i, table.lowest, table.highest);
         i += 32)
      copy32(out + i, kZeros);
    if (i + 32 > size) break;
    const Char* block = chars + i;
    if (table.highest < 0x7F || all_below(block, 0x80)) {
      any |= classify_ascii(table.plane, block, out + i);
    } else if (all_below(block, kPlaneSize)) {
      // Volatile, or the compiler gathers the bytes into a vector by way of the stack, which
      // stalls.
      volatile u8* const to = out + i;
#pragma GCC unroll 32
      for (size_t k = 0; k < 32; ++k) {
        const u8 value = table.plane[block[k]];
        to[k] = value;
        any |= value;
      }
    } else {
      for (size_t k = 0; k < 32; ++k) any |= out[i + k] = table[block[k]];
    }
  }
  for (; i < size; ++i) any |= out[i] = table[chars[i]];
  return any;
}

size_t find_pieces(const u8* flags, size_t size, u32* starts, u32*& ends) {
  static_assert(kCut == 1 << 0 && kDrop == 1 << 1 && kKeep == 1 << 4);
  const auto dropped = [&](u32 block) {
    return flag_bits<1>(flags + block) & ~flag_bits<4>(flags + block) & inside(block, size);
  };
  const auto cuts = [&](u32 block) { return flag_bits<0>(flags + block) & inside(block, size); };
  u32* start = starts;
  u64 any_dropped = 0;
  for (u32 block = 0; block < size; block += 64) {
    // Most patterns drop nothing.
    const u64 skipped = flag_bits<1>(flags + block) ? dropped(block) : 0;
    any_dropped |= skipped;
    start = write_positions(cuts(block) & ~skipped, block, start);
  }
  u32* end = start;
  if (any_dropped) {
    end = ends;
    u64 carry = 1;
    for (u32 block = 0; block < size; block += 64) {
      const u64 skipped = dropped(block);
      end = write_positions(cuts(block) & ~(skipped << 1 | carry), block, end);
      carry = skipped >> 63;
    }
  } else {
    ends = starts + 1;
  }
  // The last piece may end with the text, and the probe reads whole groups.
  for (size_t i = 0; i < 16; ++i) start[i] = end[i] = static_cast<u32>(size);
  return static_cast<size_t>(start - starts);
}

// Kernels that visit every character once.

template <class Unit>
bool widen_units(const Unit* __restrict source, size_t size, Char* __restrict out) {
  Unit surrogates = 0;
  for (size_t i = 0; i < size; ++i) {
    out[i] = source[i];
    if constexpr (sizeof(Unit) > 1) surrogates |= (source[i] & Unit(~0x7FF)) == 0xD800 ? 0xFFFF : 0;
  }
  return surrogates == 0;
}

bool widen(const void* source, u32 width, size_t size, Char* out) {
  if (width == 1) return widen_units(static_cast<const u8*>(source), size, out);
  if (width == 2) return widen_units(static_cast<const u16*>(source), size, out);
  return widen_units(static_cast<const u32*>(source), size, out);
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

// For each pattern of eight bits, the positions of those that are set.
struct BitPositions {
  constexpr BitPositions() {
    for (int bits = 0; bits < 256; ++bits)
      for (u8 position = 0; position < 8; ++position)
        if (bits >> position & 1) positions[bits][counts[bits]++] = position;
  }
  u8 positions[256][8] = {};
  u8 counts[256] = {};
};

// Appends `first` plus the position of each set bit, and writes up to eight values more.
ISOTOK_INLINE u32* write_positions(u32 bits, u32 first, u32* out) {
  static constexpr BitPositions kTable;
#pragma GCC unroll 4
  for (u32 base = 0; base < 32; base += 8) {
    add_to_eight(kTable.positions[bits >> base & 255], first + base, out);
    out += kTable.counts[bits >> base & 255];
  }
  return out;
}

size_t find_pieces(const u8* flags, size_t size, u32* starts, u32*& ends) {
  static_assert(kCut == 1 << 0 && kDrop == 1 << 1 && kKeep == 1 << 4);
  const auto inside = [&](u32 block) {
    return size - block < 32 ? (1u << (size - block)) - 1 : kNone;
  };
  const auto dropped = [&](u32 block) {
    return flag_bits<1>(flags + block) & ~flag_bits<4>(flags + block) & inside(block);
  };
  u32* start = starts;
  u32 any_dropped = 0;
  for (u32 block = 0; block < size; block += 32) {
    any_dropped |= dropped(block);
    start = write_positions(flag_bits<0>(flags + block) & ~dropped(block) & inside(block), block,
                            start);
  }
  u32* end = start;
  if (any_dropped) {
    end = ends;
    for (u32 block = 0, carry = 1; block < size; block += 32) {
      const u32 after_dropped = dropped(block) << 1 | carry;
      end =
          write_positions(flag_bits<0>(flags + block) & ~after_dropped & inside(block), block, end);
      carry = dropped(block) >> 31;
    }
  } else {
    ends = starts + 1;
  }
  // The last piece may end with the text, and the probe reads whole groups.
  for (size_t i = 0; i < 16; ++i) start[i] = end[i] = static_cast<u32>(size);
  return static_cast<size_t>(start - starts);
}

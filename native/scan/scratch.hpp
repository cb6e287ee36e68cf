#pragma once

#include <functional>
#include <vector>

#include "base/text.hpp"
#include "image/char_table.hpp"
#include "scan/shortcuts.hpp"

namespace isotok {

// The index of the first byte from `start` on that is not 0, or `size`. Reads into the slack.
inline size_t next_nonzero(const u8* bytes, size_t start, size_t size) {
  for (; start < size; start += 32) {
    u64 words[4];
    std::memcpy(words, bytes + start, sizeof words);
    if (!(words[0] | words[1] | words[2] | words[3])) continue;
    const bool late = !(words[0] | words[1]);
    const u64 low = late ? words[2] : words[0], high = late ? words[3] : words[1];
    const size_t bit = static_cast<size_t>(__builtin_ctzll(low ? low : high));
    return std::min(size, start + 16 * late + 8 * !low + bit / 8);
  }
  return size;
}

// One thread's working memory for the stages that scan text.
struct Scratch {
  explicit Scratch(const Shortcuts& shortcuts = {})
      : shortcuts(shortcuts), kernels(shortcuts.kernels) {}

  // Looks every character up. False only if every value is 0.
  bool classify(const CharTable<u8>& table, const Text& text, Buffer<u8>& out) const {
    return kernels->classify(table, text.chars, text.size, out.resize(text.size));
  }

  struct Pieces {
    const u32 *starts, *ends;
    size_t count;
  };

  // The pieces that are not dropped. The result is valid until the next call.
  Pieces find_pieces(const u8* flags, size_t size) {
    u32* ends = piece_ends.resize(size + 1);
    const size_t count = kernels->find_pieces(flags, size, piece_starts.resize(size + 1), ends);
    return {piece_starts.data(), ends, count};
  }

  // Long loops call this now and then. It throws if the caller has given up.
  void checkpoint() const {
    if (on_checkpoint) on_checkpoint();
  }

  std::function<void()> on_checkpoint;
  Shortcuts shortcuts;
  const Kernels* kernels;
  Buffer<u8> classes, symbols, output;
  Buffer<u16> pairs, pair_rows;
  Buffer<u32> rows, piece_starts, piece_ends;
};

}  // namespace isotok

#pragma once

#include "base/buffer.hpp"
#include "base/char_table.hpp"
#include "base/text.hpp"
#include "kernels/kernels.hpp"

namespace isotok {

// Every trick that must not change a result, so that tests can turn each off.
struct Shortcuts {
  bool vectors = true;
  bool lanes = true;
  bool cache = true;
  bool vocabulary_cuts = true;
  bool fast_merges = true;
  // Long documents are divided at a safe cut about this often.
  size_t chunk = 8192;
};

// One thread's working memory for the stages that scan text.
struct Scratch {
  explicit Scratch(const Shortcuts& shortcuts = {})
      : shortcuts(shortcuts), kernels(&select_kernels(shortcuts.vectors)) {}

  // Looks every character up. The result is valid until `out` changes.
  u8* classify(const CharTable<u8>& table, const Text& text, Buffer<u8>& out) const {
    kernels->classify(table.lookup(), table.only_ascii(), text.chars, text.size,
                      out.resize(text.size));
    return out.data();
  }

  Shortcuts shortcuts;
  const Kernels* kernels;
  Buffer<u8> classes, symbols, output, marks;
  Buffer<u32> rows;
  Buffer<u64> run;
};

// The index of the first byte from `start` on that is not 0, or `size`. Reads into the slack.
inline size_t next_nonzero(const u8* bytes, size_t start, size_t size) {
  for (; start < size; start += 8) {
    u64 word;
    std::memcpy(&word, bytes + start, 8);
    if (word) return std::min(size, start + static_cast<size_t>(__builtin_ctzll(word)) / 8);
  }
  return size;
}

}  // namespace isotok

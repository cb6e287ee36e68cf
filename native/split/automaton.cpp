#include "split/automaton.hpp"

#include <vector>

namespace isotok {
namespace {

// A table walk waits for each load before the next. So several blocks are walked at once, all
// but the first from a guessed state. Each is then walked again from its true state until that
// meets the guessed walk, usually within a few characters; from there on the two are the same.
// A block that starts inside the number "12|34 x" is guessed wrong only as far as the space.
template <size_t Walks, size_t Length, class Step>
ISOTOK_INLINE void walk_interleaved(size_t& position, size_t size, u32& state, Step step) {
  for (; position + Walks * Length <= size; position += Walks * Length) {
    u32 states[Walks] = {state};
    for (size_t i = position; i < position + Length; ++i) {
#pragma GCC unroll 8
      for (size_t k = 0; k < Walks; ++k) states[k] = step(states[k], i + k * Length);
    }
    state = states[0];
#pragma GCC unroll 8
    for (size_t k = 1; k < Walks; ++k) {
      u32 guess = 0;
      const size_t start = position + k * Length;
      for (size_t i = start; i < start + Length && guess != state; ++i) {
        guess = step(guess, i);
        state = step(state, i);
      }
      if (guess == state) state = states[k];
    }
  }
}

// `step(state, i)` writes the output for i and returns the next state. Walks start in state 0.
template <class Step>
[[gnu::noinline]] void walk(size_t size, bool interleave, Step step) {
  size_t position = 0;
  u32 state = 0;
  if (interleave) {
    walk_interleaved<6, 160>(position, size, state, step);
    walk_interleaved<6, 40>(position, size, state, step);
    walk_interleaved<3, 16>(position, size, state, step);
  }
  for (; position < size; ++position) state = step(state, position);
}

void walk_forward(const u32* table, const auto* input, size_t size, bool interleave, u8* output) {
  walk(size, interleave, [=](u32 state, size_t i) {
    const u32 entry = table[size_t{state} + input[i]];
    output[i] = static_cast<u8>(entry);
    return entry >> 8;
  });
}

}  // namespace

const u8* Automaton::run_in_pairs(u8* symbols, size_t size, Scratch& scratch) const {
  // An odd text gets a piece of one character after it, which does not affect the rest.
  symbols[size] = kCut;
  const size_t count = (size + 1) / 2;
  u16* pairs = scratch.pairs.resize(count);
  const u16 symbol_count = static_cast<u16>(2 * layout_.classes);
  for (size_t i = 0; i < count; ++i) {
    u16 both;
    std::memcpy(&both, symbols + 2 * i, 2);
    pairs[i] = static_cast<u16>((both >> 8) * symbol_count + (both & 255));
  }
  u16* columns = scratch.pair_rows.resize(count);
  walk(count, true,
       [table = at(layout_.backward_pairs), pairs = pairs + count, columns = columns + count](
           u32 row, size_t i) {
         const u32 entry = table[row + *(pairs - 1 - i)];
         *(columns - 1 - i) = static_cast<u16>(entry);
         return entry >> 12;
       });
  u8* output = scratch.output.resize(size);
  walk(count, true, [table = at(layout_.forward_pairs), columns, output](u32 row, size_t i) {
    const u32 entry = table[row + columns[i]];
    std::memcpy(output + 2 * i, &entry, 2);
    return entry >> 16;
  });
  return output;
}

const u8* Automaton::run(u8* symbols, size_t size, Scratch& scratch) const {
  const bool interleave = scratch.shortcuts.interleave;
  if (interleave && layout_.backward_pairs.size()) return run_in_pairs(symbols, size, scratch);
  u8* output = scratch.output.resize(size);
  if (layout_.left.size()) {
    walk_forward(at(layout_.left), symbols, size, interleave, output);
    symbols = output;
  }
  u32* rows = scratch.rows.resize(size);
  walk(
      size, interleave,
      [table = at(layout_.backward), symbols = symbols + size, rows = rows + size](
          u32 row, size_t i) { return *(rows - 1 - i) = table[size_t{row} + *(symbols - 1 - i)]; });
  walk_forward(at(layout_.forward), rows, size, interleave, output);
  return output;
}

// Tries every text that could follow and every state that could come before. With GPT-2's pattern a
// piece always ends between a letter and a space, which is kCut.
Boundary Automaton::boundary(u8 left_symbol, u8 right_symbol) const {
  if (layout_.left.size()) return Boundary::kUnsafe;
  const u32 *backward = at(layout_.backward), *forward = at(layout_.forward),
            stride = layout_.stride;
  bool always_cut = true;
  std::vector<bool> seen(layout_.backward.size() / stride);
  for (size_t rest = 0; rest < layout_.backward.size(); rest += stride) {
    const u32 joined = backward[rest + right_symbol];
    if (seen[joined / stride]) continue;
    seen[joined / stride] = true;
    const u32 fresh = forward[backward[rest + right_symbol + 1]];
    for (u32 symbol : {left_symbol + 0u, left_symbol + 1u}) {
      // The left side must look the same as it does at the end of the text ...
      const u32 left = backward[joined + symbol];
      if (left != backward[symbol]) return Boundary::kUnsafe;
      // ... and the right side must begin as it does at the start.
      for (u32 state = 0; state < stride; ++state) {
        const u32 before = forward[left + state];
        if (before & kImpossible) continue;
        const u32 entry = forward[joined + (before >> 8)];
        if ((entry | kCut) != (fresh | kCut)) return Boundary::kUnsafe;
        always_cut = always_cut && (entry & kCut);
      }
    }
  }
  return always_cut ? Boundary::kCut : Boundary::kOpen;
}

}  // namespace isotok

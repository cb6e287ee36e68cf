#include "split/automaton.hpp"

#include <map>
#include <utility>

namespace isotok {
namespace {

// A table walk waits for each load before the next. So several stretches are walked at once, all
// but the first from a guessed state. Each is then walked again from its true state until that
// meets the guessed walk, usually within a few characters; from there on the two are the same.
template <size_t Lanes, size_t Length, class Step>
ISOTOK_INLINE void walk_lanes(size_t& position, size_t size, u32& state, Step step) {
  for (; position + Lanes * Length <= size; position += Lanes * Length) {
    u32 states[Lanes] = {state};
    for (size_t i = position; i < position + Length; ++i) {
#pragma GCC unroll 8
      for (size_t lane = 0; lane < Lanes; ++lane)
        states[lane] = step(states[lane], i + lane * Length);
    }
    state = states[0];
#pragma GCC unroll 8
    for (size_t lane = 1; lane < Lanes; ++lane) {
      u32 guess = 0;
      const size_t start = position + lane * Length;
      for (size_t i = start; i < start + Length && guess != state; ++i) {
        guess = step(guess, i);
        state = step(state, i);
      }
      if (guess == state) state = states[lane];
    }
  }
}

// `step(state, i)` writes the output for i and returns the next state. Walks start in state 0.
template <class Step>
[[gnu::noinline]] void walk(size_t size, bool lanes, Step step) {
  size_t position = 0;
  u32 state = 0;
  if (lanes) {
    walk_lanes<6, 160>(position, size, state, step);
    walk_lanes<6, 40>(position, size, state, step);
    walk_lanes<3, 16>(position, size, state, step);
  }
  for (; position < size; ++position) state = step(state, position);
}

void walk_forward(const u32* table, const auto* input, size_t size, bool lanes, u8* output) {
  walk(size, lanes, [=](u32 state, size_t i) {
    const u32 entry = table[size_t{state} + input[i]];
    output[i] = static_cast<u8>(entry);
    return entry >> 8;
  });
}

}  // namespace

Automaton::Automaton(u32 classes, u32 stride, Table left, Table backward, Table forward,
                     std::optional<WordRules> words)
    : classes_(classes),
      stride_(stride),
      left_(std::move(left)),
      backward_(std::move(backward)),
      forward_(std::move(forward)),
      words_(words) {
  validate();
  if (left_.empty()) pair_up();
}

void Automaton::pair_up() {
  const u32 symbols = 2 * classes_, row_size = (symbols * symbols + 15) / 16 * 16;
  const size_t contexts = backward_.size() / stride_;
  const u32 states = (*std::max_element(forward_.begin(), forward_.end()) >> 8) + 1;
  if (contexts * row_size > 1 << 20 || states > 256) return;

  // What two characters do to each forward state depends on the context of the second and on the
  // symbol of the first. Most such effects are equal, and share a column.
  std::map<Table, u32> columns;
  Table entries(contexts * symbols), effect(states);
  for (size_t second = 0; second < contexts; ++second) {
    for (u32 symbol = 0; symbol < symbols; ++symbol) {
      const u32 first_row = backward_[second * stride_ + symbol];
      for (u32 state = 0; state < states; ++state) {
        const u32 one = forward_[first_row + state], two = forward_[second * stride_ + (one >> 8)];
        effect[state] = (two >> 8) << 16 | (two & 255) << 8 | (one & 255);
      }
      const u32 column = columns.try_emplace(effect, columns.size()).first->second;
      if (columns.size() > 1 << 12 || columns.size() * states > 1 << 16) return;
      // The limits above keep the row within 20 bits and the column within 12.
      entries[second * symbols + symbol] = first_row / stride_ * row_size << 12 | column;
    }
  }
  backward_pairs_.resize(contexts * row_size);
  for (size_t context = 0; context < contexts; ++context)
    for (u32 second = 0; second < symbols; ++second)
      std::copy_n(&entries[backward_[context * stride_ + second] / stride_ * symbols], symbols,
                  &backward_pairs_[context * row_size + second * symbols]);
  const u32 width = static_cast<u32>(columns.size());
  forward_pairs_.resize(width * states);
  for (const auto& [effects, column] : columns)
    for (u32 state = 0; state < states; ++state)
      forward_pairs_[state * width + column] =
          (effects[state] >> 16) * width << 16 | (effects[state] & 0xFFFF);
}

const u8* Automaton::run_in_pairs(u8* symbols, size_t size, Scratch& scratch) const {
  // An odd text gets a piece of one character after it, which does not affect the rest.
  symbols[size] = kCut;
  const size_t count = (size + 1) / 2;
  u16* pairs = scratch.pairs.resize(count);
  const u16 symbol_count = static_cast<u16>(2 * classes_);
  for (size_t i = 0; i < count; ++i) {
    u16 both;
    std::memcpy(&both, symbols + 2 * i, 2);
    pairs[i] = static_cast<u16>((both >> 8) * symbol_count + (both & 255));
  }
  u16* columns = scratch.pair_rows.resize(count);
  walk(count, true,
       [table = backward_pairs_.data(), pairs = pairs + count, columns = columns + count](
           u32 row, size_t i) {
         const u32 entry = table[row + *(pairs - 1 - i)];
         *(columns - 1 - i) = static_cast<u16>(entry);
         return entry >> 12;
       });
  u8* output = scratch.output.resize(size);
  walk(count, true, [table = forward_pairs_.data(), columns, output](u32 row, size_t i) {
    const u32 entry = table[row + columns[i]];
    std::memcpy(output + 2 * i, &entry, 2);
    return entry >> 16;
  });
  return output;
}

void Automaton::validate() const {
  bool sound = classes_ <= (words_ ? WordRules::kClasses : 128) && stride_ >= 2 * classes_ &&
               backward_.size() >= stride_ && forward_.size() == backward_.size();
  for (u32 entry : left_)
    sound = sound && (entry >> 8) + 2 * classes_ <= left_.size() && (entry & 255) < stride_;
  for (u32 row : backward_) sound = sound && size_t{row} + stride_ <= backward_.size();
  for (u32 entry : forward_) sound = sound && entry >> 8 < stride_;
  if (!sound) throw format_error("an automaton's tables do not fit together");
}

const u8* Automaton::run(u8* symbols, size_t size, Scratch& scratch) const {
  const bool lanes = scratch.shortcuts.lanes;
  if (lanes && !backward_pairs_.empty()) return run_in_pairs(symbols, size, scratch);
  u8* output = scratch.output.resize(size);
  if (!left_.empty()) {
    walk_forward(left_.data(), symbols, size, lanes, output);
    symbols = output;
  }
  u32* rows = scratch.rows.resize(size);
  walk(size, lanes,
       [table = backward_.data(), symbols = symbols + size, rows = rows + size](u32 row, size_t i) {
         return *(rows - 1 - i) = table[size_t{row} + *(symbols - 1 - i)];
       });
  walk_forward(forward_.data(), rows, size, lanes, output);
  return output;
}

Junction Automaton::junction(u8 left_symbol, u8 right_symbol) const {
  if (!left_.empty()) return Junction::kUnsafe;
  bool always_cut = true;
  std::vector<bool> seen(backward_.size() / stride_);
  for (size_t rest = 0; rest < backward_.size(); rest += stride_) {
    const u32 joined = backward_[rest + right_symbol];
    if (seen[joined / stride_]) continue;
    seen[joined / stride_] = true;
    const u32 fresh = forward_[backward_[rest + right_symbol + 1]];
    for (u32 symbol : {left_symbol + 0u, left_symbol + 1u}) {
      // The left side must look the same as it does at the end of the text ...
      const u32 left = backward_[joined + symbol];
      if (left != backward_[symbol]) return Junction::kUnsafe;
      // ... and the right side must begin as it does at the start.
      for (u32 state = 0; state < stride_; ++state) {
        const u32 before = forward_[left + state];
        if (before & kImpossible) continue;
        const u32 entry = forward_[joined + (before >> 8)];
        if ((entry | kCut) != (fresh | kCut)) return Junction::kUnsafe;
        always_cut = always_cut && (entry & kCut);
      }
    }
  }
  return always_cut ? Junction::kCut : Junction::kOpen;
}

}  // namespace isotok

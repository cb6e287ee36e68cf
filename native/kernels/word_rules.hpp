// Splits 64 characters at a time by `WordRules`, with one bit for each character.
// `pattern/word_rules.py` spells the same rules as a regex, and says when they may be used.
#pragma once

#include "kernels/vectors.hpp"

namespace isotok {
namespace {

// The roles of 64 characters.
class RoleBlock {
 public:
#ifdef ISOTOK_AVX2
  ISOTOK_INLINE RoleBlock(const WordRules& rules, const u8* symbols) {
    const auto row = [&](int first) {
      return _mm256_broadcastsi128_si256(
          _mm_loadu_si128(reinterpret_cast<const __m128i*>(rules.roles + first)));
    };
    for (int half = 0; half < 2; ++half) {
      const __m256i both = load(symbols + 32 * half);
      const __m256i classes = _mm256_srli_epi16(both, 1) & _mm256_set1_epi8(15);
      halves_[half] =
          _mm256_blendv_epi8(_mm256_shuffle_epi8(row(0), classes),
                             _mm256_shuffle_epi8(row(16), classes), _mm256_slli_epi16(both, 2));
    }
  }

  template <u8 Role>
  ISOTOK_INLINE u64 having() const {
    const auto bits = [&](int half) {
      return static_cast<u32>(
          _mm256_movemask_epi8(_mm256_slli_epi16(halves_[half], 7 - __builtin_ctz(Role))));
    };
    return bits(0) | u64{bits(1)} << 32;
  }

 private:
  __m256i halves_[2];
#else
  ISOTOK_INLINE RoleBlock(const WordRules& rules, const u8* symbols) {
    by_eights(64, [&](size_t i) { roles_[i] = in_register(rules.roles[symbols[i] / 2 % 32]); });
  }

  template <u8 Role>
  ISOTOK_INLINE u64 having() const {
    constexpr int kBit = __builtin_ctz(Role);
    return mark_bits<kBit>(roles_) | u64{mark_bits<kBit>(roles_ + 32)} << 32;
  }

 private:
  u8 roles_[64];
#endif
};

// Copies 32 marks, with kCut added where a bit is set.
ISOTOK_INLINE void add_cuts(const u8* marks, u32 cuts, u8* out) {
#ifdef ISOTOK_AVX2
  const u64 ones = 0x0101010101010101;
  const __m256i bytes = _mm256_shuffle_epi8(_mm256_set1_epi32(static_cast<int>(cuts)),
                                            _mm256_setr_epi64x(0, ones, 2 * ones, 3 * ones));
  const __m256i own_bits = bytes & _mm256_set1_epi64x(static_cast<long long>(0x8040201008040201));
  store(out, load(marks) | _mm256_min_epu8(own_bits, _mm256_set1_epi8(kCut)));
#else
  for (u32 i = 0; i < 32; i += 8) {
    const u64 own_bits = u64{cuts >> i & 255} * 0x0101010101010101 & 0x8040201008040201;
    const u64 eight =
        load64(marks + i) | ((own_bits + 0x7F7F7F7F7F7F7F7F) >> 7 & 0x0101010101010101);
    __builtin_memcpy(out + i, &eight, 8);
  }
#endif
}

// Moves the cuts around 's, 't, 'd, 'm, 're, 've and 'll, once all other cuts are in `out`.
class Contractions {
 public:
  Contractions(const WordRules& rules, const u8* symbols, const u8* marks, size_t size, u8* out)
      : rules_(rules), symbols_(symbols), marks_(marks), size_(size), out_(out) {}

  ISOTOK_INLINE void mend(size_t block, u64 apostrophes) {
    for (; apostrophes; apostrophes &= apostrophes - 1) {
      const size_t start = block + lowest_bit(apostrophes);
      const u8 first = letter(start + 1), second = letter(start + 2);
      const bool is_short = (first == 's') | (first == 't') | (first == 'd') | (first == 'm');
      const bool is_long = (((first == 'r') | (first == 'v')) & (second == 'e')) |
                           ((first == 'l') & (second == 'l'));
      // A word takes one contraction only.
      if (!(is_short | is_long) || (rules_.joins_contractions && start == end_)) continue;
      end_ = start + 2 + is_long;
      for (size_t i = start + !rules_.joins_contractions; i < end_; ++i) out_[i] = marks_[i];
      out_[end_] |= kCut;
    }
  }

 private:
  ISOTOK_INLINE u8 letter(size_t i) const {
    return i < size_ && !(marks_[i] & kCut) ? rules_.letters[symbols_[i] / 2] : 0;
  }

  const WordRules& rules_;
  const u8 *symbols_, *marks_;
  size_t size_, end_ = 0;
  u8* out_;
};

// One bit for each character of the text, a block at a time.
class Stream {
 public:
  // Which characters come right after a set bit.
  ISOTOK_INLINE u64 after(u64 bits) {
    const u64 moved = bits << 1 | carry_;
    carry_ = bits >> 63;
    return moved;
  }

  // A seed ripples through the rest of its run, clears it, and sets the bit that follows.
  ISOTOK_INLINE u64 ripple(u64 runs, u64 seeds) {
    const u64 sum = runs + (seeds | (carry_ & runs)), outside = carry_ & ~runs;
    carry_ = sum < runs;
    return sum | outside;
  }

 private:
  u64 carry_ = 0;
};

template <bool KnowsLines>
bool cut_words_as(const WordRules& rules, const u8* symbols, const u8* marks, size_t size,
                  u8* out) {
  using Rules = WordRules;
  Stream letters, lowers, digits, spaces, whites, breaks, signs, loose_signs, leads, tails, indents;
  Contractions contractions(rules, symbols, marks, size, out);
  u64 apostrophes = 0, last_groups = 0, last_inner_digits = 0;
  const u64 last_is_whole = rules.keeps_last_spaces ? ~u64{0} : 0;
  size_t block = 0;
  // The end of the text ends a run too, so it needs a place in a block.
  for (; block <= size; block += 64) {
    const u64 inside = size - block < 64 ? (u64{1} << (size - block)) - 1 : ~u64{0};
    // Characters whose left neighbour is in the same piece of the earlier steps.
    const u64 joined =
        inside & ~(mark_bits<0>(marks + block) | u64{mark_bits<0>(marks + block + 32)} << 32);
    const auto after = [&](Stream& stream, u64 bits) { return stream.after(bits) & joined; };

    const RoleBlock roles(rules, symbols + block);
    const u64 letter = roles.having<Rules::kLetter>(), digit = roles.having<Rules::kDigit>();
    if (letter & digit & inside) return false;
    const u64 blank = roles.having<Rules::kBlank>();
    const u64 line_break = KnowsLines ? roles.having<Rules::kBreak>() : 0;
    const u64 after_space = after(spaces, roles.having<Rules::kSpace>());
    const u64 after_letter = after(letters, letter), inner_digit = digit & after(digits, digit);
    u64 white = blank | line_break, sign = ~(letter | digit | white), tail = 0;

    if constexpr (KnowsLines) {
      const u64 runs = roles.having<Rules::kTail>() & joined;
      const u64 seeds = line_break & after(signs, sign);
      tail = (~tails.ripple(runs, seeds) | seeds) & runs;
      white &= ~tail;
      sign &= ~tail;
    }
    const u64 sign_starts = sign & ~(after(loose_signs, sign) | after_space);
    const size_t next = block + 64;
    const u64 next_takes_blank =
        next < size && !(marks[next] & kCut) &&
        !(rules.roles[symbols[next] / 2] & (Rules::kBlank | Rules::kBreak));
    const u64 last_blanks =
        blank & ((joined & ~(blank | line_break)) >> 1 | next_takes_blank << 63);
    u64 cuts = sign_starts | (white & ~after(whites, white)) | last_blanks;

    u64 void_indent_ends = 0;
    if constexpr (KnowsLines) {
      cuts |= letter & ~(after_letter | after(leads, blank | sign_starts));
      const u64 upper = roles.having<Rules::kUpper>();
      cuts |= upper & after(lowers, letter & ~upper);

      // Blanks after a line break start a piece, unless another break follows them.
      const u64 indent_starts = blank & after(breaks, line_break & ~tail), runs = blank & joined;
      cuts |= indent_starts;
      void_indent_ends = indents.ripple(runs, indent_starts) & ~runs &
                         ((line_break & joined) | (last_is_whole & ~joined));

      u64 groups = digit;
      if (rules.groups_digits) {
        const u64 fourths = inner_digit & (inner_digit << 1 | last_inner_digits >> 63) &
                            (inner_digit << 2 | last_inner_digits >> 62);
        groups = (digit & ~inner_digit) | (last_groups >> 61 & fourths);
        for (u64 later = groups; (later = later << 3 & fourths);) groups |= later;
        last_groups = groups;
        last_inner_digits = inner_digit;
      }
      cuts |= groups;
    } else {
      cuts |= ((letter & ~after_letter) | (digit & ~inner_digit)) & ~after_space;
    }

    add_cuts(marks + block, static_cast<u32>(cuts), out + block);
    add_cuts(marks + block + 32, static_cast<u32>(cuts >> 32), out + block + 32);
    for (; void_indent_ends; void_indent_ends &= void_indent_ends - 1) {
      size_t start = block + lowest_bit(void_indent_ends) - 1;
      while (rules.roles[symbols[start - 1] / 2] & Rules::kBlank) --start;
      out[start] = marks[start];
    }
    // A contraction may reach into this block from the one before.
    contractions.mend(block - 64, apostrophes);
    apostrophes = roles.having<Rules::kApostrophe>() & (letter >> 1 | u64{1} << 63) & inside &
                  (rules.joins_contractions ? after_letter : sign_starts);
  }
  contractions.mend(block - 64, apostrophes);
  return true;
}

bool cut_words(const WordRules& shared, const u8* symbols, const u8* marks, size_t size, u8* out) {
  const WordRules rules = shared;
  return rules.knows_lines ? cut_words_as<true>(rules, symbols, marks, size, out)
                           : cut_words_as<false>(rules, symbols, marks, size, out);
}

}  // namespace
}  // namespace isotok

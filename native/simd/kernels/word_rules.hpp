// Splits 64 characters at a time by `WordRules`, with one bit for each character.
// `pattern/word_rules.py` spells the same rules as a regex, and says when they may be used.
//   text "it is 42"    letter 11011000    after a letter 01101100    after a space 00010010
// By GPT-2's rules a letter that comes after neither starts a piece: 10000000.

// A bit for each of 64 bytes that has the bit `Flag`.
template <u8 Flag>
ISOTOK_INLINE u64 having(const u8* bytes) {
  return flag_bits<__builtin_ctz(Flag)>(bytes);
}

// Moves the cuts around 's, 't, 'd, 'm, 're, 've and 'll, once all other cuts are in `out`.
class Contractions {
 public:
  Contractions(const WordRules& rules, const u8* symbols, const u8* flags, size_t size, u8* out)
      : rules_(rules), symbols_(symbols), flags_(flags), size_(size), out_(out) {}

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
      for (size_t i = start + !rules_.joins_contractions; i < end_; ++i) out_[i] = flags_[i];
      out_[end_] |= kCut;
    }
  }

 private:
  ISOTOK_INLINE u8 letter(size_t i) const {
    return i < size_ && !(flags_[i] & kCut) ? rules_.letters[symbols_[i] / 2] : 0;
  }

  const WordRules& rules_;
  const u8 *symbols_, *flags_;
  size_t size_, end_ = 0;
  u8* out_;
};

// One bit for each character of the text, a block at a time.
class CarriedBits {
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
bool cut_words_as(const WordRules& rules, const u8* symbols, const u8* flags, size_t size,
                  u8* out) {
  using Rules = WordRules;
  CarriedBits letters, lowers, digits, spaces, whites, breaks, signs, loose_signs, leads, tails,
      indents;
  Contractions contractions(rules, symbols, flags, size, out);
  u64 apostrophes = 0, last_groups = 0, last_inner_digits = 0;
  const u64 last_is_whole = rules.keeps_last_spaces ? ~u64{0} : 0;
  size_t block = 0;
  // The end of the text ends a run too, so it needs a place in a block.
  for (; block <= size; block += 64) {
    const u64 present = inside(block, size);
    // Characters whose left neighbour is in the same piece of the earlier steps.
    const u64 joined = present & ~having<kCut>(flags + block);
    const auto after = [&](CarriedBits& carried, u64 bits) { return carried.after(bits) & joined; };

    alignas(64) u8 kinds[64];
    look_up_symbols(rules.kinds, symbols + block, kinds);
    const u64 letter = having<Rules::kLetter>(kinds), digit = having<Rules::kDigit>(kinds);
    if (letter & digit & present) return false;
    const u64 blank = having<Rules::kBlank>(kinds);
    const u64 line_break = KnowsLines ? having<Rules::kBreak>(kinds) : 0;
    const u64 after_space = after(spaces, having<Rules::kSpace>(kinds));
    const u64 after_letter = after(letters, letter), inner_digit = digit & after(digits, digit);
    u64 white = blank | line_break, sign = ~(letter | digit | white), tail = 0;

    if constexpr (KnowsLines) {
      const u64 runs = having<Rules::kTail>(kinds) & joined;
      const u64 seeds = line_break & after(signs, sign);
      tail = (~tails.ripple(runs, seeds) | seeds) & runs;
      white &= ~tail;
      sign &= ~tail;
    }
    const u64 sign_starts = sign & ~(after(loose_signs, sign) | after_space);
    const size_t next = block + 64;
    const u64 next_takes_blank =
        next < size && !(flags[next] & kCut) &&
        !(rules.kinds[symbols[next] / 2] & (Rules::kBlank | Rules::kBreak));
    const u64 last_blanks =
        blank & ((joined & ~(blank | line_break)) >> 1 | next_takes_blank << 63);
    u64 cuts = sign_starts | (white & ~after(whites, white)) | last_blanks;

    u64 void_indent_ends = 0;
    if constexpr (KnowsLines) {
      cuts |= letter & ~(after_letter | after(leads, blank | sign_starts));
      const u64 upper = having<Rules::kUpper>(kinds);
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

    add_cuts(flags + block, cuts, out + block);
    for (; void_indent_ends; void_indent_ends &= void_indent_ends - 1) {
      size_t start = block + lowest_bit(void_indent_ends) - 1;
      while (rules.kinds[symbols[start - 1] / 2] & Rules::kBlank) --start;
      out[start] = flags[start];
    }
    // A contraction may reach into this block from the one before.
    contractions.mend(block - 64, apostrophes);
    apostrophes = having<Rules::kApostrophe>(kinds) & (letter >> 1 | u64{1} << 63) & present &
                  (rules.joins_contractions ? after_letter : sign_starts);
  }
  contractions.mend(block - 64, apostrophes);
  return true;
}

bool cut_words(const WordRules& shared, const u8* symbols, const u8* flags, size_t size, u8* out) {
  const WordRules rules = shared;
  return rules.knows_lines ? cut_words_as<true>(rules, symbols, flags, size, out)
                           : cut_words_as<false>(rules, symbols, flags, size, out);
}

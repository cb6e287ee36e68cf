#include "train/tally.hpp"

#include <array>
#include <bit>

namespace isotok {
namespace {

constexpr size_t kMostEntries = size_t{1} << 17;
// The entries of this many pieces are prefetched together.
constexpr size_t kBatch = 128;
// This many words wait for one turn at the shared counts.
constexpr size_t kSentTogether = 4096;
// An entry's count has 32 bits.
constexpr size_t kMostPieces = size_t{1} << 31;

u64 fold(u64 left, u64 right) {
  const __uint128_t product = __uint128_t{left} * right;
  return static_cast<u64>(product) ^ static_cast<u64>(product >> 64);
}

}  // namespace

// An entry's characters 64 bits at a time, with 0 in the place of its count.
struct Tally::Key {
  // Reads 16 characters, and keeps the first `size`.
  ISOTOK_INLINE Key(const u16* chars, size_t size) {
    static constexpr auto kMasks = [] {
      std::array<u16, kEntryChars + 16> masks{};
      std::fill_n(masks.begin(), kEntryChars, 0xFFFF);
      return masks;
    }();
    for (size_t i = 0; i < 4; ++i)
      words[i] = load(chars + 4 * i) & load(kMasks.data() + kEntryChars - size + 4 * i);
  }
  ISOTOK_INLINE static u64 load(const void* bytes) {
    u64 word;
    std::memcpy(&word, bytes, sizeof word);
    return word;
  }

  u64 hash() const {
    return fold(words[0] ^ kGolden, words[1] ^ std::rotl(kGolden, 21)) ^
           fold(words[2] ^ std::rotl(kGolden, 32), words[3] ^ std::rotl(kGolden, 43));
  }
  ISOTOK_INLINE bool matches(const Entry& entry) const {
    const Key held(reinterpret_cast<const u16*>(&entry), kEntryChars);
    return !((words[0] ^ held.words[0]) | (words[1] ^ held.words[1]) | (words[2] ^ held.words[2]) |
             (words[3] ^ held.words[3]));
  }
  // A character is kWide where its complement is 0.
  bool has_wide() const {
    constexpr u64 kLowest = 0x0001000100010001, kHighest = kLowest << 15;
    u64 found = 0;
    for (u64 word : words) found |= (~word - kLowest) & word & kHighest;
    return found;
  }

  u64 words[4];
};

void Tally::add(Chars text, Scratch::Pieces pieces) {
  kernels_.narrow(text.data(), text.size(), narrow_.resize(text.size()));
  for (size_t first = 0; first < pieces.count; first += kBatch) {
    const size_t count = std::min(kBatch, pieces.count - first);
    add_batch(text, pieces.starts + first, pieces.ends + first, count);
    if (2 * used_ < entries_.size() && (pieces_ += count) < kMostPieces) continue;
    flush();
    if (entries_.size() < kMostEntries) entries_ = Buffer<Entry>::zeros(2 * entries_.size());
  }
}

void Tally::add_batch(Chars text, const u32* starts, const u32* ends, size_t count) {
  const u16* const narrow = narrow_.data();
  Entry* const entries = entries_.data();
  const size_t mask = entries_.size() - 1;
  const int shift = std::countl_zero(mask);
  size_t homes[kBatch];
  for (size_t i = 0; i < count; ++i) {
    const Key key(narrow + starts[i], std::min<size_t>(ends[i] - starts[i], kEntryChars));
    homes[i] = key.hash() * kGolden >> shift;
    prefetch(entries + homes[i]);
  }
  for (size_t i = 0; i < count; ++i) {
    const size_t start = starts[i], size = ends[i] - start;
    if (size <= kEntryChars) {
      const Key key(narrow + start, size);
      size_t at = homes[i];
      while (!key.matches(entries[at]) && entries[at].count) at = (at + 1) & mask;
      Entry& entry = entries[at];
      if (entry.count) [[likely]] {
        ++entry.count;
        continue;
      }
      if (!key.has_wide()) {
        std::memcpy(&entry, key.words, sizeof entry);
        entry.count = 1;
        ++used_;
        continue;
      }
    }
    if (text[start] < kEvent) pass_on(text.substr(start, size), 1);
  }
}

void Tally::flush() {
  for (Entry& entry : entries_) {
    if (!entry.count) continue;
    pass_on(std::span(entry.chars, std::ranges::find(entry.chars, 0)), entry.count);
    entry = {};
  }
  used_ = pieces_ = 0;
  send();
}

void Tally::pass_on(auto chars, u64 count) {
  char* end = outgoing_.text.room(4 * chars.size());
  for (const Char c : chars) end = write_utf8(c, end);
  outgoing_.text.end_at(end);
  outgoing_.end_word(count);
  if (outgoing_.size() == kSentTogether) send();
}

void Tally::send() {
  shared_.add(outgoing_);
  outgoing_.clear();
}

}  // namespace isotok

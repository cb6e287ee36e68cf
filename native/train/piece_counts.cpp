#include "train/piece_counts.hpp"

#include "platform/threads.hpp"

namespace isotok {
namespace {

constexpr size_t kBatch = 64;

u32 hash_of(std::string_view text) { return static_cast<u32>(std::hash<std::string_view>()(text)); }

std::string_view append_utf8(Chars chars, Buffer<char>& buffer) {
  char* const start = buffer.room(4 * chars.size());
  char* end = start;
  for (Char c : chars) {
    if (c < 0x80) {
      *end++ = static_cast<char>(c);
    } else if (c < 0x800) {
      *end++ = static_cast<char>(0xC0 | c >> 6);
      *end++ = static_cast<char>(0x80 | (c & 0x3F));
    } else {
      for (u8 byte : Utf8(c)) *end++ = static_cast<char>(byte);
    }
  }
  buffer.end_at(end);
  return {start, end};
}

}  // namespace

void WordCounts::expect(Chars piece) {
  const u32 hash = hash_of(append_utf8(piece, waiting_texts_));
  __builtin_prefetch(&slots_[hash & (slots_.size() - 1)]);
  waiting_.push_back({waiting_texts_.size(), hash});
  if (waiting_.size() == kBatch) settle();
}

void WordCounts::settle() {
  for (const Waiting& word : waiting_)
    __builtin_prefetch(texts_.data() + slots_[word.hash & (slots_.size() - 1)].offset);
  size_t start = 0;
  for (const auto [end, hash] : waiting_) {
    add({{&waiting_texts_[start], end - start}, 1}, hash);
    start = end;
  }
  waiting_.clear();
  waiting_texts_.clear();
}

void WordCounts::add(Word word) { add(word, hash_of(word.text)); }

void WordCounts::add(Word word, u32 hash) {
  const auto [text, count] = word;
  const size_t mask = slots_.size() - 1;
  size_t at = hash & mask;
  for (; slots_[at].count; at = (at + 1) & mask) {
    if (slots_[at].hash == hash && text_of(slots_[at]) == text) {
      slots_[at].count += count;
      return;
    }
  }
  slots_[at] = {count, texts_.size(), static_cast<u32>(text.size()), hash};
  texts_.append(text.data(), text.size());
  if (++used_ * 3 > slots_.size() * 2) grow();
}

void WordCounts::grow() {
  const Buffer<Slot> old = std::exchange(slots_, Buffer<Slot>::zeros(2 * slots_.size()));
  const size_t mask = slots_.size() - 1;
  for (const Slot& slot : old) {
    if (!slot.count) continue;
    size_t at = slot.hash & mask;
    while (slots_[at].count) at = (at + 1) & mask;
    slots_[at] = slot;
  }
}

PieceCounter::PieceCounter(Pipeline pipeline, size_t threads)
    : pipeline_(std::move(pipeline)), shares_(std::max<size_t>(threads, 1)) {}

PieceCounter::Share& PieceCounter::share(size_t thread) {
  if (!shares_[thread]) shares_[thread] = std::make_unique<Share>(pipeline_);
  return *shares_[thread];
}

size_t PieceCounter::next_cut(const Source& source, size_t start) {
  return share(0).worker.next_cut(source, start, source.size, true);
}

void PieceCounter::Share::count(const Document& document) {
  const std::function<void(Chars)> add = [&](Chars piece) { counts.expect(piece); };
  Output unused;
  worker.encode({&document, 1}, {0, 0}, {1, 0},
                {.parse_special = true, .pieces_only = true, .each_piece = &add}, unused);
  counts.settle();
}

void PieceCounter::add(std::span<const Document> documents, const Poll& poll) {
  std::atomic<size_t> next = 0;
  const size_t threads = std::clamp<size_t>(documents.size(), 1, shares_.size());
  const auto count = [&](size_t thread, const std::atomic<bool>& stop) {
    for (size_t index; !stop && (index = next++) < documents.size();) {
      share(thread).count(documents[index]);
      if (thread == 0) poll();
    }
  };
  run_threads(threads, count, poll);
}

std::vector<WordCounts::Word> PieceCounter::sorted(const Poll& poll) {
  u16 steps = 0;
  const auto step = [&] {
    if (++steps == 0) poll();
  };
  WordCounts& all = share(0).counts;
  for (auto& other : std::span(shares_).subspan(1)) {
    if (!other) continue;
    other->counts.for_each([&](WordCounts::Word word) {
      all.add(word);
      step();
    });
    other.reset();
  }
  std::vector<WordCounts::Word> words;
  all.for_each([&](WordCounts::Word word) { words.push_back(word); });
  std::sort(words.begin(), words.end(), [&](const auto& a, const auto& b) {
    step();
    return a.text < b.text;
  });
  return words;
}

}  // namespace isotok

#include "train/word_counts.hpp"

#include "base/threads.hpp"

namespace isotok {
namespace {

std::string_view write_utf8(Chars chars, Buffer<char>& buffer) {
  char* const start = buffer.resize(4 * chars.size());
  char* end = start;
  for (Char c : chars) {
    if (c < 0x80) {
      *end++ = static_cast<char>(c);
    } else {
      const Utf8 encoded(c);
      std::memcpy(end, encoded.bytes, sizeof encoded.bytes);
      end += encoded.size;
    }
  }
  return {start, end};
}

}  // namespace

void WordCounts::add(std::string_view text, u64 count) {
  const u32 hash = static_cast<u32>(std::hash<std::string_view>()(text));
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

WordCounter::WordCounter(Pipeline pipeline, size_t threads)
    : pipeline_(std::move(pipeline)), shares_(std::max<size_t>(threads, 1)) {}

WordCounter::Share& WordCounter::share(size_t thread) {
  if (!shares_[thread]) shares_[thread] = std::make_unique<Share>(pipeline_);
  return *shares_[thread];
}

size_t WordCounter::next_cut(const Source& source, size_t start) {
  return share(0).worker.next_cut(source, start, source.size, true);
}

void WordCounter::Share::count(const Document& document) {
  Buffer<char> bytes;
  const std::function<void(Chars)> add = [&](Chars piece) {
    counts.add(write_utf8(piece, bytes), 1);
  };
  Output unused;
  worker.encode({&document, 1}, {0, 0}, {1, 0},
                {.parse_special = true, .pieces_only = true, .each_piece = &add}, unused);
}

void WordCounter::add(std::span<const Document> documents, const Poll& poll) {
  std::atomic<size_t> next = 0;
  const size_t threads = std::clamp<size_t>(documents.size(), 1, shares_.size());
  run_threads(threads, [&](size_t thread, const std::atomic<bool>& stop) {
    for (size_t index; !stop && (index = next++) < documents.size();) {
      share(thread).count(documents[index]);
      if (thread == 0) poll();
    }
  });
}

std::vector<WordCounts::Word> WordCounter::sorted(const Poll& poll) {
  u16 steps = 0;
  const auto step = [&] {
    if (++steps == 0) poll();
  };
  WordCounts& all = share(0).counts;
  for (auto& other : std::span(shares_).subspan(1)) {
    if (!other) continue;
    other->counts.for_each([&](WordCounts::Word word) {
      all.add(word.text, word.count);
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

// How often each piece of a text occurs, as the engine's own steps cut it.
#pragma once

#include <functional>
#include <memory>

#include "engine/worker.hpp"

namespace isotok {

class WordCounts {
 public:
  struct Word {
    std::string_view text;
    u64 count;
  };

  // Counts a piece by the next `settle`. Pieces wait in batches, so that their cache misses
  // overlap.
  void expect(Chars piece);
  void settle();
  void add(Word word);
  void for_each(auto found) const {
    for (const Slot& slot : slots_)
      if (slot.count) found(Word{text_of(slot), slot.count});
  }

 private:
  struct Slot {
    u64 count, offset;
    u32 size, hash;
  };

  struct Waiting {
    size_t end;
    u32 hash;
  };

  void add(Word word, u32 hash);
  std::string_view text_of(const Slot& slot) const { return {&texts_[slot.offset], slot.size}; }
  void grow();

  Buffer<Slot> slots_ = Buffer<Slot>::zeros(1024);
  Buffer<char> texts_, waiting_texts_;
  Buffer<Waiting> waiting_;
  size_t used_ = 0;
};

class PieceCounter {
 public:
  using Poll = std::function<void()>;

  PieceCounter(Pipeline pipeline, size_t threads);
  PieceCounter(const PieceCounter&) = delete;

  // A place between two pieces from `start` on, or else the end of `source`.
  size_t next_cut(const Source& source, size_t start);
  // Added tokens are left out.
  void add(std::span<const Document> documents, const Poll& poll);
  // In byte order, so that nothing shows which thread met a word. Valid until the next `add`.
  std::vector<WordCounts::Word> sorted(const Poll& poll);

 private:
  struct Share {
    explicit Share(const Pipeline& pipeline) : worker(pipeline) {}
    void count(const Document& document);

    Worker worker;
    WordCounts counts;
  };

  Share& share(size_t thread);

  Pipeline pipeline_;
  std::vector<std::unique_ptr<Share>> shares_;
};

}  // namespace isotok

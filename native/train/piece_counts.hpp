// How often each piece of a text occurs, as the engine's own steps cut it.
#pragma once

#include <functional>
#include <optional>

#include "engine/worker.hpp"
#include "train/word_counts.hpp"

namespace isotok {

class PieceCounter {
 public:
  using Poll = std::function<void()>;
  // Gives the next document, if there is one. That is in use until the same `seat` is given again.
  using Read = std::function<std::optional<Document>(size_t seat)>;

  PieceCounter(Pipeline pipeline, size_t threads);
  PieceCounter(const PieceCounter&) = delete;

  // A place between two pieces from `start` on, or else the end of `source`.
  size_t next_cut(const Source& source, size_t start);
  // How many documents are held at a time.
  size_t seats() const;
  // Added tokens are left out. Only the calling thread reads, and the others count meanwhile.
  CountedWords count(const Read& read, const Poll& poll) const;

 private:
  Pipeline pipeline_;
  Worker cutter_{pipeline_};
  size_t threads_;
};

}  // namespace isotok

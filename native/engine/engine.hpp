// A pipeline, the workers that wait to run it, and batches over threads.
#pragma once

#include <atomic>
#include <functional>

#include "engine/worker.hpp"

namespace isotok {

class Engine {
 public:
  explicit Engine(Pipeline pipeline) : pipeline_(std::move(pipeline)) {}
  Engine(const Engine&) = delete;
  ~Engine();

  const Pipeline& pipeline() const { return pipeline_; }

  // A worker for the time of one call. No lock is held, so a fork at any moment is harmless.
  class Lease {
   public:
    explicit Lease(const Engine& engine);
    Lease(const Lease&) = delete;
    ~Lease();
    Worker* operator->() const { return worker_; }

   private:
    const Engine& engine_;
    Worker* worker_ = nullptr;
  };

  // 0 threads are one for each usable core. The calling thread calls `poll` now and then, which may
  // throw to stop the batch. The result's `document_ends` have a 0 before them.
  Output encode_batch(std::span<const Document> documents, const EncodeOptions& options,
                      bool keep_ids, size_t threads, const std::function<void()>& poll) const;
  Alignment align_batch(std::span<const Document> documents, bool parse_special, size_t threads,
                        const std::function<void()>& poll) const;

 private:
  void run_tasks(size_t tasks, size_t chars, size_t threads, const std::function<void()>& poll,
                 auto run) const;
  std::vector<Position> divide(std::span<const Document> documents, size_t chars,
                               bool between_pieces, const std::function<void()>& poll) const;

  Pipeline pipeline_;
  mutable std::atomic<Worker*> idle_[256] = {};
};

}  // namespace isotok

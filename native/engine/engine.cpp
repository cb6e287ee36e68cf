#include "engine/engine.hpp"

#include <condition_variable>
#include <mutex>

#include "base/threads.hpp"

namespace isotok {
namespace {

// A task is this many chunks: long enough to be worth a thread, short enough to share out evenly.
constexpr size_t kChunksPerTask = 4;

// Ends a thread's task when another thread has failed.
struct Stopped {};

// Lets the calling thread go on polling while others finish their last tasks.
class Busy {
 public:
  struct Guard {
    explicit Guard(Busy& busy) : busy(busy) { busy.add(1); }
    ~Guard() { busy.add(-1); }
    Busy& busy;
  };

  bool wait_a_moment() {
    std::unique_lock lock(mutex_);
    return !changed_.wait_for(lock, std::chrono::milliseconds(50), [&] { return count_ == 0; });
  }

 private:
  void add(int change) {
    const std::lock_guard lock(mutex_);
    count_ += change;
    changed_.notify_one();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  int count_ = 0;
};

struct TaskResult {
  size_t thread, first_id, id_count, first_end, end_count;
  size_t destination;
};

}  // namespace

Engine::~Engine() {
  for (auto& slot : idle_) delete slot.load();
}

Engine::Lease::Lease(const Engine& engine) : engine_(engine) {
  for (auto& slot : engine.idle_)
    if (slot.load(std::memory_order_relaxed) && (worker_ = slot.exchange(nullptr))) return;
  worker_ = new Worker(engine.pipeline_);
}

Engine::Lease::~Lease() {
  worker_->tidy();
  for (auto& slot : engine_.idle_)
    if (Worker* none = nullptr; slot.compare_exchange_strong(none, worker_)) return;
  delete worker_;
}

std::vector<Position> Engine::divide(std::span<const Document> documents, bool between_pieces,
                                     const std::function<void()>& poll) const {
  const size_t task_size = kChunksPerTask * pipeline_.shortcuts.chunk;
  const Lease worker(*this);
  std::vector<Position> bounds{{}};
  size_t filled = 0;
  for (size_t index = 0; index < documents.size(); ++index) {
    const Source& source = documents[index].source;
    for (size_t offset = 0; source.size - offset > 2 * task_size;) {
      offset = worker->next_cut(source, offset + task_size, source.size, between_pieces);
      poll();
      if (offset < source.size) bounds.push_back({index, offset});
    }
    filled += source.size + 1;
    if (filled >= task_size || index + 1 == documents.size()) {
      bounds.push_back({index + 1, 0});
      filled = 0;
    }
  }
  return bounds;
}

Engine::Batch Engine::encode_batch(std::span<const Document> documents,
                                   const EncodeOptions& options, bool keep_ids, size_t threads,
                                   const std::function<void()>& poll) const {
  const std::vector<Position> bounds = divide(documents, options.pieces_only, poll);
  std::vector<TaskResult> results(bounds.size() - 1);
  threads = std::clamp<size_t>(std::min(threads, results.size() / 2), 1, std::size(idle_));
  size_t chars = 0;
  for (const Document& document : documents) chars += document.source.size;

  std::vector<Output> outputs(threads);
  std::atomic<size_t> next_task = 0;
  Busy busy;
  const auto run_tasks = [&](size_t thread, const std::atomic<bool>& stop) {
    const Busy::Guard guard(busy);
    const Lease worker(*this);
    worker->set_checkpoint([&] {
      if (stop) throw Stopped();
      if (thread == 0) poll();
    });
    worker->expect(chars / threads);
    Output out;
    // Untouched pages cost nothing, and growing would copy.
    if (keep_ids) out.ids.room(std::min(2 * chars / threads, size_t{1} << 28));
    for (size_t task; (task = next_task++) < results.size();) {
      if (!keep_ids) out.ids.clear();
      const size_t first_id = out.ids.size(), first_end = out.document_ends.size();
      worker->encode(documents, bounds[task], bounds[task + 1], options, out);
      results[task] = {thread,
                       first_id,
                       out.ids.size() - first_id,
                       first_end,
                       out.document_ends.size() - first_end,
                       0};
    }
    outputs[thread] = std::move(out);
  };
  run_threads(threads, [&](size_t thread, const std::atomic<bool>& stop) {
    try {
      run_tasks(thread, stop);
    } catch (const Stopped&) {
      return;
    }
    while (thread == 0 && busy.wait_a_moment()) poll();
  });

  Batch batch;
  batch.starts.push_back(0);
  size_t total = 0;
  for (TaskResult& result : results) {
    const u64* ends = outputs[result.thread].document_ends.data() + result.first_end;
    for (size_t i = 0; i < result.end_count; ++i)
      batch.starts.push_back(ends[i] - result.first_id + total);
    result.destination = std::exchange(total, total + result.id_count);
  }
  if (!keep_ids) return batch;
  if (threads == 1) {
    batch.ids = std::move(outputs[0].ids);
    return batch;
  }
  batch.ids.resize(total);
  std::atomic<size_t> next_share = 0;
  run_threads(threads, [&](size_t, const std::atomic<bool>&) {
    for (size_t share; (share = next_share++) < threads;) {
      for (size_t task = results.size() * share / threads;
           task < results.size() * (share + 1) / threads; ++task) {
        const TaskResult& result = results[task];
        std::copy_n(outputs[result.thread].ids.data() + result.first_id, result.id_count,
                    batch.ids.data() + result.destination);
      }
    }
  });
  return batch;
}

}  // namespace isotok

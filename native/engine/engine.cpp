#include "engine/engine.hpp"

#include <map>
#include <mutex>

#include "platform/threads.hpp"

namespace isotok {
namespace {

// A task is this many blocks: long enough to be worth a thread, short enough to share out evenly.
// A large batch has room for longer ones, which are handed over less often.
constexpr size_t kBlocksPerTask = 4, kBlocksPerLongTask = 16, kTasksOfLargeBatch = 64;

// Ends a thread's task when another thread has failed.
struct Stopped {};

// Joins the tasks' outputs in their order. A task whose turn has come writes straight to the batch;
// the others are copied there later. The lock is never held while ids are written, so no thread
// waits for another's page faults.
class Collector {
 public:
  Collector(bool keep_ids, size_t chars) : keep_ids_(keep_ids) {
    joined_.document_ends.push_back(0);
    // Untouched pages cost nothing, and growing would copy.
    if (keep_ids) joined_.ids.room(std::min(2 * chars, size_t{1} << 28));
  }

  // Calls `encode(output)`, which appends the task's ids.
  void run(size_t task, auto encode) {
    std::unique_lock lock(mutex_);
    if (keep_ids_ && task == next_task_ && !is_writing_) {
      write(lock, [&] { encode(joined_); });
    } else {
      Output out;
      if (!spare_.empty()) {
        out = std::move(spare_.back());
        spare_.pop_back();
      }
      lock.unlock();
      encode(out);
      lock.lock();
      early_[task] = std::move(out);
      if (is_writing_) return;
    }
    while (auto waiting = early_.extract(next_task_)) {
      write(lock, [&] { append(waiting.mapped()); });
      spare_.push_back(std::move(waiting.mapped()));
    }
  }

  Output finish() { return std::move(joined_); }

 private:
  void write(std::unique_lock<std::mutex>& lock, auto next_output) {
    is_writing_ = true;
    lock.unlock();
    next_output();
    lock.lock();
    is_writing_ = false;
    ++next_task_;
  }

  void append(Output& out) {
    const size_t before = keep_ids_ ? joined_.ids.size() : counted_;
    for (u64 end : out.document_ends) joined_.document_ends.push_back(before + end);
    if (keep_ids_) joined_.ids.append(out.ids.data(), out.ids.size());
    counted_ += out.ids.size();
    out.ids.clear();
    out.document_ends.clear();
  }

  const bool keep_ids_;
  std::mutex mutex_;
  bool is_writing_ = false;  // One thread has `joined_` to itself.
  size_t next_task_ = 0, counted_ = 0;
  Output joined_;
  std::map<size_t, Output> early_;
  std::vector<Output> spare_;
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

std::vector<Position> Engine::divide(std::span<const Document> documents, size_t chars,
                                     bool between_pieces, const std::function<void()>& poll) const {
  const size_t block = pipeline_.shortcuts.block;
  const size_t task_size =
      std::clamp(chars / kTasksOfLargeBatch, kBlocksPerTask * block, kBlocksPerLongTask * block);
  const Lease worker(*this);
  std::vector<Position> bounds{{}};
  size_t filled = 0;
  for (size_t index = 0; index < documents.size(); ++index) {
    const Source& source = documents[index].source;
    const bool may_divide = !documents[index].guard;
    for (size_t offset = 0; may_divide && source.size - offset > 2 * task_size;) {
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

// Calls `run(worker, task)` for each task.
void Engine::run_tasks(size_t tasks, size_t chars, size_t threads,
                       const std::function<void()>& poll, auto run) const {
  threads =
      tasks < 4 ? 1 : std::min({threads ? threads : usable_cores(), tasks / 2, std::size(idle_)});
  std::atomic<size_t> next_task = 0;
  const auto work = [&](size_t thread, const std::atomic<bool>& stop) {
    const Lease worker(*this);
    worker->set_checkpoint([&] {
      if (stop) throw Stopped();
      if (thread == 0) poll();
    });
    worker->expect(chars / threads);
    try {
      for (size_t task; (task = next_task++) < tasks;) run(worker, task);
    } catch (const Stopped&) {
      // The failure to report is the other thread's.
    }
  };
  run_threads(threads, work, poll);
}

Output Engine::encode_batch(std::span<const Document> documents, const EncodeOptions& options,
                            bool keep_ids, size_t threads,
                            const std::function<void()>& poll) const {
  size_t chars = 0;
  for (const Document& document : documents) chars += document.source.size;
  // One short task needs nothing that shares work out.
  if (chars + documents.size() < pipeline_.shortcuts.block) {
    const Lease worker(*this);
    Output out;
    out.document_ends.room(documents.size() + 1);
    out.document_ends.push_back(0);
    worker->expect(chars);
    worker->encode(documents, {0, 0}, {documents.size(), 0}, options, out);
    return out;
  }
  const std::vector<Position> bounds = divide(documents, chars, options.pieces_only, poll);
  Collector collector(keep_ids, chars);
  run_tasks(bounds.size() - 1, chars, threads, poll, [&](const Lease& worker, size_t task) {
    collector.run(task, [&](Output& out) {
      worker->encode(documents, bounds[task], bounds[task + 1], options, out);
    });
  });
  return collector.finish();
}

Alignment Engine::align_batch(std::span<const Document> documents, bool parse_special,
                              size_t threads, const std::function<void()>& poll) const {
  // Words are numbered through a document, so a task is whole documents.
  std::vector<size_t> bounds{0};
  size_t chars = 0;
  for (size_t i = 0, filled = 0; i < documents.size(); ++i) {
    chars += documents[i].source.size;
    filled += documents[i].source.size + 1;
    if (filled < kBlocksPerTask * pipeline_.shortcuts.block && i + 1 < documents.size()) continue;
    bounds.push_back(i + 1);
    filled = 0;
  }
  std::vector<Alignment> parts(bounds.size() - 1);
  run_tasks(parts.size(), chars, threads, poll, [&](const Lease& worker, size_t task) {
    for (size_t i = bounds[task]; i < bounds[task + 1]; ++i)
      worker->align(documents[i], documents.size() > 1 ? i : kNone, parse_special, parts[task]);
  });
  for (size_t task = 1; task < parts.size(); ++task)
    parts[0].append(std::exchange(parts[task], {}));
  return parts.empty() ? Alignment() : std::move(parts[0]);
}

}  // namespace isotok

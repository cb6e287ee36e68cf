#include "train/piece_counts.hpp"

#include <condition_variable>
#include <deque>
#include <numeric>

#include "platform/threads.hpp"
#include "train/tally.hpp"

namespace isotok {
namespace {

// Documents come in bursts, and the other threads should have work until the next one.
constexpr size_t kSeatsPerThread = 2, kSpareSeats = 12;

// Documents that have been read and wait for a thread.
class Backlog {
 public:
  struct Job {
    Document document;
    size_t seat;
  };

  explicit Backlog(size_t seats) : free_seats_(seats) {
    std::iota(free_seats_.begin(), free_seats_.end(), 0);
  }

  // Returns how many documents wait.
  size_t start(const PieceCounter::Read& read) {
    std::unique_lock lock(mutex_);
    fill(read, lock);
    return jobs_.size();
  }

  void end() {
    const std::lock_guard lock(mutex_);
    has_ended_ = true;
    changed_.notify_all();
  }

  // Nothing, once the last job is taken. The thread that reads gives `read`, and never waits:
  // there are more seats than threads, so where no document is left, a seat is free.
  std::optional<Job> take(const PieceCounter::Read* read) {
    std::unique_lock lock(mutex_);
    if (read) fill(*read, lock);
    changed_.wait(lock, [&] { return has_ended_ || !jobs_.empty(); });
    if (jobs_.empty()) return std::nullopt;
    const Job job = jobs_.front();
    jobs_.pop_front();
    return job;
  }

  void finish(const Job& job) {
    const std::lock_guard lock(mutex_);
    free_seats_.push_back(job.seat);
  }

 private:
  void fill(const PieceCounter::Read& read, std::unique_lock<std::mutex>& lock) {
    while (!has_ended_ && !free_seats_.empty()) {
      const size_t seat = free_seats_.back();
      free_seats_.pop_back();
      lock.unlock();
      const std::optional<Document> document = read(seat);
      if (!document) end();
      lock.lock();
      if (document) jobs_.push_back({*document, seat});
      changed_.notify_one();
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Job> jobs_;
  std::vector<size_t> free_seats_;
  bool has_ended_ = false;
};

}  // namespace

PieceCounter::PieceCounter(Pipeline pipeline, size_t threads)
    : pipeline_(std::move(pipeline)), threads_(std::max<size_t>(threads, 1)) {}

size_t PieceCounter::next_cut(const Source& source, size_t start) {
  return cutter_.next_cut(source, start, source.size, true);
}

size_t PieceCounter::seats() const { return kSeatsPerThread * threads_ + kSpareSeats; }

CountedWords PieceCounter::count(const Read& read, const Poll& poll) const {
  WordCounts counts;
  Backlog backlog(seats());
  const auto work = [&](size_t thread, const std::atomic<bool>& stop) {
    Worker worker(pipeline_);
    Tally tally(counts, *pipeline_.shortcuts.kernels);
    const std::function<void(Chars, Scratch::Pieces)> add = std::bind_front(&Tally::add, &tally);
    while (const std::optional<Backlog::Job> job = backlog.take(thread == 0 ? &read : nullptr)) {
      if (stop) return;
      Output unused;
      worker.encode({&job->document, 1}, {0, 0}, {1, 0},
                    {.parse_special = true, .pieces_only = true, .on_pieces = &add}, unused);
      backlog.finish(*job);
      if (thread == 0) poll();
    }
    tally.flush();
  };
  const auto work_or_end = [&](size_t thread, const std::atomic<bool>& stop) {
    try {
      work(thread, stop);
    } catch (...) {
      // Or the other threads would go on waiting for documents.
      backlog.end();
      throw;
    }
  };
  run_threads(std::clamp<size_t>(backlog.start(read), 1, threads_), work_or_end, poll);
  return std::move(counts).take();
}

}  // namespace isotok

#pragma once

#include <atomic>
#include <exception>
#include <system_error>
#include <thread>
#include <vector>

namespace isotok {

// Runs `work(thread, stop)` on up to `count` threads; number 0 is the calling one. A failure sets
// `stop`, and is thrown again when all have ended. Threads last for one call, so none is missing
// after a fork.
void run_threads(size_t count, auto work) {
  std::atomic<bool> stop = false;
  std::vector<std::exception_ptr> failures(count);
  const auto guarded = [&](size_t thread) {
    try {
      work(thread, stop);
    } catch (...) {
      failures[thread] = std::current_exception();
      stop = true;
    }
  };
  std::vector<std::thread> helpers;
  helpers.reserve(count);
  try {
    for (size_t thread = 1; thread < count; ++thread) helpers.emplace_back(guarded, thread);
  } catch (const std::system_error&) {
    // Callers share tasks out as threads ask for them, so those that did start do all the work.
  }
  guarded(0);
  for (std::thread& helper : helpers) helper.join();
  for (const std::exception_ptr& failure : failures)
    if (failure) std::rethrow_exception(failure);
}

}  // namespace isotok

#pragma once

#include <atomic>
#include <chrono>
#include <future>
#include <system_error>
#include <vector>

namespace isotok {

// The cores that this process may use.
size_t usable_cores();

// Runs `work(thread, stop)` on up to `count` threads; number 0 is the calling one, which goes on
// calling `poll` while the others finish. A failure sets `stop`, and is thrown again when all have
// ended. Threads last for one call, so none is missing after a fork.
void run_threads(size_t count, auto work, const auto& poll) {
  std::atomic<bool> stop = false;
  const auto or_stop = [&](auto job) {
    try {
      job();
    } catch (...) {
      stop = true;
      throw;
    }
  };
  std::vector<std::future<void>> helpers;  // Each waits for its thread when it is destroyed.
  try {
    for (size_t thread = 1; thread < count; ++thread)
      helpers.push_back(
          std::async(std::launch::async, or_stop, [&, thread] { work(thread, stop); }));
  } catch (const std::system_error&) {
    // Callers share tasks out as threads ask for them, so those that did start do all the work.
  }
  or_stop([&] {
    work(0, stop);
    for (std::future<void>& helper : helpers) {
      while (helper.wait_for(std::chrono::milliseconds(50)) == std::future_status::timeout) poll();
      helper.get();
    }
  });
}

}  // namespace isotok

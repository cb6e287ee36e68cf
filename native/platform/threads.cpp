#include "platform/threads.hpp"

#include <algorithm>
#include <bit>
#include <thread>

#ifdef __linux__
#include <sched.h>
#elif defined(_WIN32)
#include <windows.h>
#endif

namespace isotok {

size_t usable_cores() {
#ifdef __linux__
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0)
    return static_cast<size_t>(CPU_COUNT(&cores));
#elif defined(_WIN32)
  // A mask covers one group of up to 64 cores, so it counts only where it leaves some out.
  DWORD_PTR own, all;
  if (GetProcessAffinityMask(GetCurrentProcess(), &own, &all) && own && own != all)
    return static_cast<size_t>(std::popcount(own));
#endif
  return std::max(1u, std::thread::hardware_concurrency());
}

}  // namespace isotok

#pragma once

#include <cstddef>

namespace isotok {

// From 1 KB up, aligned to a cache line. Large blocks come from the system in huge pages: page
// faults and TLB misses would otherwise take a large share of a first pass.
void* allocate(size_t bytes, bool zeroed);
void deallocate(void* block, size_t bytes);

}  // namespace isotok

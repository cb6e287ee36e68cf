#include "platform/memory.hpp"

#include <sys/mman.h>

#include <cstring>
#include <new>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace isotok {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;

// Aligning takes long enough to show in a call that decodes one id.
std::align_val_t alignment(size_t bytes) { return std::align_val_t{bytes < 1024 ? 16u : 64u}; }

// Sanitizers only watch the heap.
#if defined(MADV_HUGEPAGE) && !defined(ISOTOK_SANITIZE)
bool is_mapped(size_t bytes) { return bytes >= kHugePage / 2; }
void ask_for_huge_pages(void* block, size_t bytes) { madvise(block, bytes, MADV_HUGEPAGE); }
#else
bool is_mapped(size_t) { return false; }
void ask_for_huge_pages(void*, size_t) {}
#endif

size_t whole_pages(size_t bytes) { return (bytes + kHugePage - 1) / kHugePage * kHugePage; }

void* map_aligned(size_t size) {
  void* mapping =
      mmap(nullptr, size + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  const size_t address = reinterpret_cast<size_t>(mapping);
  const size_t lead = whole_pages(address) - address;
  char* block = static_cast<char*>(mapping) + lead;
  if (lead) munmap(mapping, lead);
  munmap(block + size, kHugePage - lead);
  ask_for_huge_pages(block, size);
  return block;
}

}  // namespace

void* allocate(size_t bytes, bool zeroed) {
  if (is_mapped(bytes)) return map_aligned(whole_pages(bytes));
  void* block = operator new(bytes, alignment(bytes));
  return zeroed ? std::memset(block, 0, bytes) : block;
}

void return_freed_memory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

void deallocate(void* block, size_t bytes) {
  if (block && is_mapped(bytes))
    munmap(block, whole_pages(bytes));
  else
    operator delete(block, alignment(bytes));
}

}  // namespace isotok

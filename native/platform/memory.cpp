#include "platform/memory.hpp"

#ifdef _WIN32
#include <windows.h>
#else
#include <sys/mman.h>
#endif

#include <cstring>
#include <new>

namespace isotok {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;

// Aligning takes long enough to show in a call that decodes one id.
std::align_val_t alignment(size_t bytes) { return std::align_val_t{bytes < 1024 ? 16u : 64u}; }

// Sanitizers only watch the heap.
#ifdef ISOTOK_SANITIZE
bool is_mapped(size_t) { return false; }
#else
bool is_mapped(size_t bytes) { return bytes >= kHugePage / 2; }
#endif

#ifdef _WIN32

// Huge pages need a privilege here.
void* map(size_t bytes) {
  void* block = VirtualAlloc(nullptr, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
  if (!block) throw std::bad_alloc();
  return block;
}

void unmap(void* block, size_t) { VirtualFree(block, 0, MEM_RELEASE); }

#else

size_t whole_pages(size_t bytes) { return (bytes + kHugePage - 1) / kHugePage * kHugePage; }

void* map(size_t bytes) {
  const size_t size = whole_pages(bytes);
  void* mapping =
      mmap(nullptr, size + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  const size_t address = reinterpret_cast<size_t>(mapping);
  const size_t lead = whole_pages(address) - address;
  char* block = static_cast<char*>(mapping) + lead;
  if (lead) munmap(mapping, lead);
  munmap(block + size, kHugePage - lead);
#ifdef MADV_HUGEPAGE
  madvise(block, size, MADV_HUGEPAGE);
#endif
  return block;
}

void unmap(void* block, size_t bytes) { munmap(block, whole_pages(bytes)); }

#endif

}  // namespace

void* allocate(size_t bytes, bool zeroed) {
  if (is_mapped(bytes)) return map(bytes);
  void* block = operator new(bytes, alignment(bytes));
  return zeroed ? std::memset(block, 0, bytes) : block;
}

void deallocate(void* block, size_t bytes) {
  if (block && is_mapped(bytes))
    unmap(block, bytes);
  else
    operator delete(block, alignment(bytes));
}

}  // namespace isotok

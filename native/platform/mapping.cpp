#include "platform/mapping.hpp"

#include <sys/mman.h>
#include <sys/stat.h>

#include <cerrno>
#include <system_error>

namespace isotok {

Mapping::Mapping(int descriptor, [[maybe_unused]] bool all_needed) {
  struct stat status;
  if (fstat(descriptor, &status) != 0) throw std::system_error(errno, std::generic_category());
  const size_t size = static_cast<size_t>(status.st_size);
  if (size == 0) return;
  void* start = mmap(nullptr, size, PROT_READ, MAP_SHARED, descriptor, 0);
  if (start == MAP_FAILED) throw std::system_error(errno, std::generic_category());
#ifdef MADV_HUGEPAGE
  if (all_needed) madvise(start, size, MADV_HUGEPAGE);
#endif
  bytes_ = {static_cast<const char*>(start), size};
}

Mapping::~Mapping() {
  if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

}  // namespace isotok

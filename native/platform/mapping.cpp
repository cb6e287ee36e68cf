#include "platform/mapping.hpp"

#ifdef _WIN32
#include <windows.h>
#else
#include <sys/mman.h>
#include <sys/stat.h>
#endif

#include <cerrno>
#include <system_error>

namespace isotok {

#ifdef _WIN32

Mapping::Mapping(File file, bool) {
  const auto fail = [](DWORD code) {
    throw std::system_error(static_cast<int>(code), std::system_category());
  };
  const HANDLE handle = reinterpret_cast<HANDLE>(file);
  LARGE_INTEGER size;
  if (!GetFileSizeEx(handle, &size)) fail(GetLastError());
  if (size.QuadPart == 0) return;
  const HANDLE section = CreateFileMappingW(handle, nullptr, PAGE_READONLY, 0, 0, nullptr);
  if (!section) fail(GetLastError());
  const void* start = MapViewOfFile(section, FILE_MAP_READ, 0, 0, 0);
  const DWORD code = GetLastError();
  CloseHandle(section);
  if (!start) fail(code);
  bytes_ = {static_cast<const char*>(start), static_cast<size_t>(size.QuadPart)};
}

Mapping::~Mapping() {
  if (!bytes_.empty()) UnmapViewOfFile(bytes_.data());
}

#else

Mapping::Mapping(File file, [[maybe_unused]] bool all_needed) {
  const int descriptor = static_cast<int>(file);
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

#endif

}  // namespace isotok

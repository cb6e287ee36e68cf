#pragma once

#include <cstddef>
#include <span>

#include "platform/file.hpp"

namespace isotok {

// An open file's bytes, read-only and shared with other processes. It holds no file descriptor, so
// thousands can be alive at once. A failure is a std::system_error with the system's own code.
class Mapping {
 public:
  // A file that is `all_needed` is read in huge pages where the system can.
  Mapping(File file, bool all_needed);
  Mapping(const Mapping&) = delete;
  ~Mapping();

  std::span<const char> bytes() const { return bytes_; }

 private:
  std::span<const char> bytes_{"", size_t{0}};
};

}  // namespace isotok

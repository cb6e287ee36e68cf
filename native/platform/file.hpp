#pragma once

#include <cstdint>

namespace isotok {

// An open file: its descriptor, or on Windows its handle, since each C library there has
// descriptors of its own.
using File = std::intptr_t;

}  // namespace isotok

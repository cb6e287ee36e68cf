#pragma once

#include <span>

#include "simd/kernel_set.hpp"

namespace isotok {

// The sets that this processor can run, best first.
std::span<const Kernels* const> kernel_sets();

}  // namespace isotok

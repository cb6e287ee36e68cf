#include "simd/choice.hpp"

#include <vector>

namespace isotok {
namespace {

std::vector<const Kernels*> find_kernel_sets() {
  std::vector<const Kernels*> found;
#ifdef ISOTOK_X86
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) {
    if (!ISOTOK_EMULATES_AVX512 && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512vbmi"))
      found.push_back(&kAvx512Kernels);
    found.push_back(&kAvx2Kernels);
    if (ISOTOK_EMULATES_AVX512) found.push_back(&kAvx512Kernels);
  }
#endif
  found.push_back(&kPortableKernels);
  return found;
}

}  // namespace

std::span<const Kernels* const> kernel_sets() {
  static const std::vector<const Kernels*> sets = find_kernel_sets();
  return sets;
}

}  // namespace isotok

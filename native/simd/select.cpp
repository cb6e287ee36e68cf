#include "simd/kernel_set.hpp"

namespace isotok {

const Kernels& select_kernels([[maybe_unused]] bool vectors) {
#ifdef ISOTOK_HAS_AVX2
  if (vectors && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
    return kAvx2Kernels;
#endif
  return kPortableKernels;
}

}  // namespace isotok

#include "simd/choice.hpp"

#include <vector>

#ifdef ISOTOK_X86
#include <cpuid.h>
#endif

namespace isotok {
namespace {

#ifdef ISOTOK_X86
enum class Vectors { kOlder, kAvx2, kAvx512 };

// `__builtin_cpu_supports` needs a library that clang-cl does not link.
Vectors widest_vectors() {
  const auto has = [](u32 bits, u32 wanted) { return (bits & wanted) == wanted; };
  u32 eax, ebx, ecx, edx;
  if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) || !has(ecx, bit_OSXSAVE | bit_POPCNT) ||
      !__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx))
    return Vectors::kOlder;
  // The registers that the system keeps when it switches threads.
  constexpr u32 kYmm = 0x06, kZmm = 0xE6;
  u32 kept;
  asm volatile("xgetbv" : "=a"(kept), "=d"(edx) : "c"(0));
  if (!has(kept, kYmm) || !has(ebx, bit_AVX2 | bit_BMI | bit_BMI2)) return Vectors::kOlder;
  const bool has_avx512 = has(kept, kZmm) && has(ecx, bit_AVX512VBMI) &&
                          has(ebx, bit_AVX512F | bit_AVX512VL | bit_AVX512DQ | bit_AVX512BW);
  return has_avx512 ? Vectors::kAvx512 : Vectors::kAvx2;
}
#endif

std::vector<const Kernels*> find_kernel_sets() {
  std::vector<const Kernels*> found;
#ifdef ISOTOK_X86
  if (const Vectors widest = widest_vectors(); widest != Vectors::kOlder) {
    if (!ISOTOK_EMULATES_AVX512 && widest == Vectors::kAvx512) found.push_back(&kAvx512Kernels);
    found.push_back(&kAvx2Kernels);
    if (ISOTOK_EMULATES_AVX512) found.push_back(&kAvx512Kernels);
  }
#elif defined(__aarch64__)
  found.push_back(&kNeonKernels);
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

// Each processor's file includes this after its operations. All of it has internal linkage and uses
// no library template, so no AVX2 code can end up behind a symbol that other files share.
#pragma once

#include "simd/kernels/merge.hpp"
#include "simd/kernels/probe.hpp"
#include "simd/kernels/scan.hpp"
#include "simd/kernels/vocabulary_cuts.hpp"
#include "simd/kernels/word_rules.hpp"

namespace isotok {

constexpr Kernels kKernels = {
    widen,
    narrow,
    classify,
    cut_words,
    find_pieces,
    cut_by_vocabulary,
    probe,
    merge<kShortWord>,
    merge<kMediumWord>,
};

}  // namespace isotok

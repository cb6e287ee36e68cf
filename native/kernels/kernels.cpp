// Everything here has internal linkage and uses no library template, so no AVX2 code can end up
// behind a symbol that the portable build shares.
#include "kernels/kernels.hpp"

#include "kernels/junctions.hpp"
#include "kernels/merge.hpp"
#include "kernels/probe.hpp"
#include "kernels/scan.hpp"
#include "kernels/word_rules.hpp"

namespace isotok {

const Kernels ISOTOK_KERNELS = {
    widen,         narrow, classify,          cut_words,          find_pieces,
    cut_junctions, probe,  merge<kShortWord>, merge<kMediumWord>,
};

}  // namespace isotok

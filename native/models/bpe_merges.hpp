// From a vocabulary to the merges that can really happen.
#pragma once

#include "models/model.hpp"
#include "models/pair_table.hpp"

namespace isotok {

// Resolves a merge list, one pair at a time.
class MergeList {
 public:
  MergeList(const Vocabulary& vocabulary, size_t prefix_size)
      : vocabulary_(vocabulary), prefix_size_(prefix_size) {}
  void add(Chars left, Chars right);

  std::vector<Merge> merges;

 private:
  const Vocabulary& vocabulary_;
  size_t prefix_size_;
  String joined_;
};

// Every way to join two tokens into a third, ranked by its score or, without scores, by its id.
std::vector<Merge> merges_by_concatenation(const Vocabulary& vocabulary,
                                           const std::vector<double>& scores,
                                           const IdSet& reserved);

// The id of each one-character token of the first plane, or kNone.
std::vector<Id> single_char_ids(const Vocabulary& vocabulary, const IdSet& reserved);

// Where a token forms, no merge has crossed its edges, so it forms just as it does when its text is
// encoded alone. Each token therefore has at most one merge that ever makes it. Returns those, in
// their order; leaving the others out changes no result.
std::vector<Merge> effective_merges(const Vocabulary& vocabulary, const std::vector<Merge>& merges,
                                    const IdSet& reserved);

}  // namespace isotok

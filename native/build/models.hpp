// From a vocabulary to the tables of a model.
#pragma once

#include "build/tables.hpp"
#include "image/models.hpp"

namespace isotok {

using Ids = std::vector<Id>;

class VocabularyBuilder {
 public:
  explicit VocabularyBuilder(size_t expected_tokens);
  void add(Chars token, u64 id);
  void overlay(Chars token, u64 id) { added_.push_back({static_cast<Id>(id), store(token, id)}); }
  Vocabulary view() const { return {chars_.data(), places_, slots_, {}, has_twins_}; }
  Vocabulary finish(Image& image);

 private:
  Span store(Chars token, u64 id);

  Buffer<Char> chars_;
  std::vector<Span> places_;
  Buffer<Vocabulary::Slot> slots_;
  std::vector<Vocabulary::Added> added_;
  size_t count_ = 0;
  bool has_twins_ = false;
};

IdSet build_id_set(Image& image, const Ids& ids);
// The ids of <0x00> to <0xFF>.
ByteIds byte_fallback_ids(const Vocabulary& vocabulary);

// Each token covers as many characters as it has, but for the unknown one.
std::vector<Extent> char_extents(const ModelTables& model);

ModelTables build_model(Image& image, const Vocabulary& vocabulary, const Ids& control,
                        std::optional<Id> unknown);
ModelTables build_word_level(Image& image, const Vocabulary& vocabulary, const Ids& control,
                             std::optional<Id> unknown);
WordPieceTables build_word_piece(Image& image, const Vocabulary& vocabulary, const Ids& control,
                                 std::optional<Id> unknown, const String& prefix, size_t max_chars);
UnigramTables build_unigram(Image& image, const Vocabulary& vocabulary, const Ids& control,
                            std::vector<double> scores, std::optional<Id> unknown,
                            double unknown_score, bool byte_fallback, bool scores_whole_text,
                            const Ids& reserved);
// `merges` are in order of rank. Those that a file lists are kept, to write it again.
BpeTables build_bpe(Image& image, const BpeOptions& options, std::vector<Merge> merges,
                    bool are_listed);
// `merges` are the effective ones, in order. No cut will fall inside a text of `uncut`.
CutTable build_cut_table(Image& image, const BpeTables& bpe, const std::vector<Merge>& merges,
                         const TrieEntries& uncut);

// Resolves the next entry of a merge list. `joined` is working memory.
void add_merge(const Vocabulary& vocabulary, Chars left, Chars right, size_t prefix_size,
               String& joined, std::vector<Merge>& merges);

// Every way to join two tokens into a third, ranked by its score or, without scores, by its id.
std::vector<Merge> merges_by_concatenation(const Vocabulary& vocabulary,
                                           const std::vector<double>& scores,
                                           const IdSet& reserved);

// The id of each one-character token of the first plane, or kNone.
std::vector<Id> single_char_ids(const Vocabulary& vocabulary, const IdSet& reserved);

// Where a token forms, no merge has crossed its edges, so it forms just as it does when its text is
// encoded alone. Each token therefore has at most one merge that ever makes it. Returns those, in
// their order; leaving the others out changes no result. With the merges (a b), (b c), (a bc) and
// (ab c), "abc" becomes "ab c" and then "abc", so (a bc) is left out.
std::vector<Merge> effective_merges(const Vocabulary& vocabulary, const std::vector<Merge>& merges,
                                    const IdSet& reserved);

}  // namespace isotok

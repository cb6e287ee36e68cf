#pragma once

#include "base/trie.hpp"
#include "models/model.hpp"

namespace isotok {

class Unigram final : public Model {
 public:
  struct Options {
    Id unknown;
    double unknown_score;
    bool byte_fallback;
    // Sum as sentencepiece does, in 32-bit floats, rather than as tokenizers does.
    bool sentencepiece;
    std::vector<Id> reserved;
  };

  Unigram(std::shared_ptr<Vocabulary> vocabulary, const std::vector<Id>& control,
          std::vector<double> scores, const Options& options);
  void encode(Request& request, ModelWork& work) const override;
  void encode_many(std::span<Request> requests, ModelWork& work) const override;

 private:
  void find_edges(const u32* codes, u32 first, u32 end, ModelWork& work) const;
  template <class Score>
  void relax_edges(std::span<Request> requests, const Char* chars, ModelWork& work) const;
  void emit_path(Request& request, u32 base, ModelWork& work) const;
  void emit_unknown(Request& request, size_t start, size_t end, ModelWork& work) const;

  std::vector<double> scores_;
  Options options_;
  std::array<Id, 256> byte_ids_;
  size_t longest_ = 1;
  Trie trie_;
};

}  // namespace isotok

// Unigram: of all paths through a piece's lattice, the one whose scores sum highest (Viterbi). With
// a = -2, b = -3, c = -2, ab = -4 and bc = -6, "abc" is ab c (-6), not a b c (-7) or a bc (-8).
#pragma once

#include "models/model.hpp"

namespace isotok {

class Unigram final : public Model {
 public:
  explicit Unigram(const UnigramTables& tables) : Model(tables.control), tables_(tables) {}
  void encode(Request& request, ModelWork& work) const override {
    encode_many({&request, 1}, work);
  }
  void encode_many(std::span<Request> requests, ModelWork& work) const override;

 private:
  void find_edges(const u32* codes, u32 first, u32 end, ModelWork& work) const;
  template <class Score>
  void relax_edges(std::span<Request> requests, const Char* chars, ModelWork& work) const;
  void emit_path(Request& request, u32 base, ModelWork& work) const;
  void emit_unknown(Request& request, size_t start, size_t end, ModelWork& work) const;

  const UnigramTables tables_;
};

}  // namespace isotok

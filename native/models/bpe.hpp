// Byte-pair encoding: a piece starts as characters or bytes, and the pair of the lowest rank merges
// until none is left. With the merges (l o), (e r), (lo w): l o w e r, lo w e r, lo w er, low er.
#pragma once

#include "models/model.hpp"

namespace isotok {

class Bpe final : public Model {
 public:
  explicit Bpe(const BpeTables& tables) : Model(tables.control), tables_(tables) {}
  void encode(Request& request, ModelWork& work) const override;
  void encode_many(std::span<Request> requests, ModelWork& work) const override;
  const CutTable* cut_table() const override { return tables_.is_plain ? &tables_.cuts : nullptr; }
  const WholeTokens* whole_tokens() const override {
    return tables_.whole_tokens.buckets.empty() ? nullptr : &tables_.whole_tokens;
  }
  bool separates(Char left, Char right) const override;

 private:
  bool encode_unreachable(Request& request, ModelWork& work) const;
  bool can_fall_back(std::string_view bytes) const;
  void spell(Chars text, ModelWork& work) const;
  void merge_around_control(Request& request, ModelWork& work) const;
  void emit_stand_in(Id id, u32 place, ModelWork& work) const;
  bool encode_in_windows(Chars text, ModelWork& work) const;
  size_t spell_quickly(Chars text, u32* symbols) const;

  const BpeTables tables_;
};

}  // namespace isotok

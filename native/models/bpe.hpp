#pragma once

#include "base/trie.hpp"
#include "models/bpe_chars.hpp"

namespace isotok {

class Bpe final : public Model {
 public:
  struct Options {
    // Tokens are spelled in the byte alphabet, and pieces are not yet.
    bool byte_level;
    Id unknown;
    // Without an unknown token: leave out what has no token, as tokenizers does, or raise an error.
    bool drop_unknown;
    bool fuse_unknown, byte_fallback, ignore_merges;
    String prefix, suffix;
    std::vector<Id> reserved;
  };

  // `merges` are in order of rank.
  Bpe(std::shared_ptr<Vocabulary> vocabulary, const std::vector<Id>& control,
      std::vector<Merge> merges, Options options);

  void encode(Request& request, ModelWork& work) const override;
  void encode_many(std::span<Request> requests, ModelWork& work) const override;
  const Junctions* junctions() const override { return is_plain_ ? &junctions_ : nullptr; }
  const WholeTokens* whole_tokens() const override { return whole_tokens_.get(); }
  bool separates(Char left, Char right) const override;

 private:
  bool merges_depend_on_text_alone(const std::vector<Merge>& merges) const;
  void find_unreachable(const std::vector<Merge>& merges);
  void list_whole_tokens(const std::vector<Merge>& merges);
  bool encode_unreachable(Request& request, ModelWork& work) const;
  bool can_fall_back(std::string_view bytes) const;
  void spell(Chars text, ModelWork& work) const;
  void merge_around_control(Request& request, ModelWork& work) const;
  void emit_stand_in(Id id, u32 place, ModelWork& work) const;
  bool encode_in_windows(Chars text, ModelWork& work) const;
  size_t spell_quickly(Chars text, u32* symbols) const;

  Options options_;
  IdSet reserved_;
  std::array<Id, 256> fallback_ids_;
  // What `spell_quickly` makes of a byte: its own symbol or its fallback token.
  std::array<Id, 256> byte_ids_;
  // No prefix or suffix, and no merge uses a token that stands in for other text.
  bool is_plain_;
  bool may_yield_control_ = false;
  PairTable pairs_;
  BpeChars chars_;
  const Junctions junctions_ = chars_.junctions();
  // With `ignore_merges`, the tokens that a piece may equal but that merging would not give.
  Trie unreachable_;
  bool has_unreachable_ = false;
  std::unique_ptr<WholeTokens> whole_tokens_;
};

}  // namespace isotok

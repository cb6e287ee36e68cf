#pragma once

#include "engine/added_tokens.hpp"
#include "models/model.hpp"

namespace isotok {

// A compiled tokenizer. Nothing in it changes, so threads share it.
struct Pipeline {
  std::shared_ptr<AddedTokens> raw_tokens;
  Normalizers normalizers;
  std::shared_ptr<AddedTokens> normalized_tokens;
  std::vector<std::shared_ptr<SplitStep>> splits;
  std::shared_ptr<Model> model;
  // What the template puts around a single text.
  std::vector<Id> before, after;
  Shortcuts shortcuts;
};

}  // namespace isotok

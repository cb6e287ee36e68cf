#pragma once

#include "engine/added_tokens.hpp"
#include "models/model.hpp"
#include "normalize/normalizer.hpp"
#include "postprocess/layout.hpp"
#include "split/pre_tokenizers.hpp"

namespace isotok {

// A compiled tokenizer. Nothing in it changes, so threads share it. Its steps hold views, and
// whoever made them keeps their images alive with them.
struct Pipeline {
  std::shared_ptr<AddedTokens> raw_tokens;
  Normalizers normalizers;
  std::shared_ptr<AddedTokens> normalized_tokens;
  std::vector<std::shared_ptr<PreTokenizer>> pre_tokenizers;
  std::shared_ptr<Model> model;
  PostProcessor post_processor;
  // What the post-processor puts around a single text.
  std::vector<Id> before, after;
  Shortcuts shortcuts;
};

}  // namespace isotok

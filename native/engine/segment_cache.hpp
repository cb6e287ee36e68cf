// One thread's memory of what the segments between a prompt's added tokens encode to, so that a
// conversation which grows pays for its new turn. No step after the normaliser looks past an added
// token, so a segment's ids depend on its own characters and on the policy alone.
// After the prompt "<user>Hi<bot>", the prompt "<user>Hi<bot>Yes<user>" encodes only "Yes".
#pragma once

#include "engine/added_tokens.hpp"
#include "engine/piece_encoder.hpp"

namespace isotok {

class SegmentCache {
 public:
  // Starts a prompt, whose tokens and segments are then added in order.
  void begin(const ControlPolicy& policy) {
    if (!std::ranges::equal(policy.tags(), tags_)) {
      tags_.assign(policy.tags().begin(), policy.tags().end());
      ++tag_changes_;
    }
    policy_ = 2 * tag_changes_ + policy.admits_all();
    known_.clear();
    keys_.clear();
    gaps_.clear();
  }

  void add(Id token) { known_.push_back(token); }

  // False if the caller has to encode the segment.
  bool add(Chars segment, bool may_keep) {
    const size_t key = keys_.size();
    if (may_keep && segment.size() <= kLongestSegment) {
      keys_.push_back(policy_);
      keys_.append(segment.data(), segment.size());
      if (const auto ids = kept_.find({&keys_[key], keys_.size() - key}); !ids.empty()) {
        known_.append(ids.data(), ids.size());
        keys_.resize(key);
        return true;
      }
    }
    gaps_.push_back({known_.size(), keys_.size()});
    return false;
  }

  // Appends the prompt's ids. `encoded` has a document for each segment that was not known.
  void finish(const Output& encoded, Buffer<Id>& out) {
    Gap last{};
    for (size_t i = 0, start = 0; i < gaps_.size(); start = encoded.document_ends[i++]) {
      const Gap gap = gaps_[i];
      const std::span ids(encoded.ids.data() + start, encoded.document_ends[i] - start);
      out.append(known_.data() + last.place, gap.place - last.place);
      out.append(ids.data(), ids.size());
      if (const Chars key(keys_.data() + last.key_end, gap.key_end - last.key_end); !key.empty())
        kept_.add(key, LongCache::hash_of(key), ids);
      last = gap;
    }
    out.append(known_.data() + last.place, known_.size() - last.place);
  }

  // Lets go of the memory that one huge prompt needed.
  void shrink() {
    known_ = {};
    keys_ = {};
    gaps_ = {};
  }

 private:
  // At most 10 MB.
  static constexpr size_t kCapacity = 2'000'000, kLongestSegment = kCapacity / 16;

  // Where an unknown segment stands among the known ids, and where its key ends if it has one.
  struct Gap {
    size_t place, key_end;
  };

  LongCache kept_{kCapacity};
  std::vector<Id> tags_;
  Char tag_changes_ = 0, policy_ = 0;
  Buffer<Id> known_;
  Buffer<Char> keys_;
  Buffer<Gap> gaps_;
};

}  // namespace isotok

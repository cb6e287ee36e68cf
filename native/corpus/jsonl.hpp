// Takes one string field out of each line of JSONL. Input comes in blocks that may end anywhere,
// so memory does not grow with the size of a record. The blocks `{"text": "a` and `b"}` give one
// text, "ab": the first leaves it open, and the second goes on with it.
#pragma once

#include <vector>

#include "base/buffer.hpp"
#include "base/chars.hpp"

namespace isotok {

class JsonlScanner {
 public:
  struct BadRecord {
    size_t line;  // From 0.
    std::string reason;
    bool lacks_field;  // It is sound JSON otherwise.
  };

  // Stored as CPython does, with as few bytes a character as the widest needs.
  struct Text {
    size_t offset, size = 0;
    Char bits = 0;  // Above ASCII's, the union of its characters' bits.

    size_t width() const { return bits < 0x100 ? 1 : bits < kPlaneSize ? 2 : 4; }
    size_t end() const { return offset + size * width(); }
  };

  struct Found {
    Buffer<u8> storage;
    std::vector<Text> texts;  // The first goes on with an open text.
    bool is_open = false;     // The last text's record has not ended.
    bool drops_open = false;  // The record that the previous block left open is bad.
    std::vector<BadRecord> bad;
  };

  explicit JsonlScanner(const String& field) : field_(field) {}

  // An empty block ends the input. The result holds until the next call.
  const Found& feed(std::string_view block);
  size_t lines() const { return lines_; }

 private:
  enum class State {
    kLineStart,
    kValue,
    kFirstValue,
    kKey,
    kFirstKey,
    kColon,
    kAfterValue,
    kString,
    kScalar,
    kBadLine,
  };
  enum class Target { kKey, kText, kOther };

  const u8* scan(const u8* at, const u8* end);
  const u8* step(const u8* at);
  const u8* start_line(const u8* at);
  const u8* start_value(const u8* at);
  const u8* read_scalar(const u8* at);
  const u8* read_string(const u8* at, const u8* end);
  void start_text();
  template <class CodeUnit>
  const u8* read_text(const u8* at, const u8* end, const char*& fault);
  void end_key();
  void end_line();
  void fail(const std::string& reason, bool lacks_field = false);

  const String field_;
  Buffer<u8> held_;       // The end of the last block.
  Buffer<u8> unwidened_;  // A text while it is widened.
  Found found_;
  size_t lines_ = 0;

  State state_ = State::kLineStart;
  Target target_ = Target::kOther;
  Buffer<Char> other_;   // The key, or the string of another field, that is being read.
  std::string closers_;  // The bracket that each enclosing object or array ends with.
  std::string scalar_;   // The number or word that is being read.
  String keys_;          // The record's first keys, for the message when the field is missing.
  bool at_field_ = false, has_text_ = false, was_open_ = false;
};

}  // namespace isotok

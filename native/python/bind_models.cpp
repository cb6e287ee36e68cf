// Vocabularies and models. Their entries come straight from a parsed file, so all are checked.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/vector.h>

#include "models/bpe.hpp"
#include "models/bpe_merges.hpp"
#include "models/unigram.hpp"
#include "models/words.hpp"
#include "python/convert.hpp"

namespace isotok {
namespace {

using namespace nb::literals;
using Ids = std::vector<Id>;
using Shared = std::shared_ptr<Vocabulary>;

void read_token(nb::handle token, String& out) {
  if (!read_string(token, out))
    throw format_error("the vocabulary has a token of type " + class_name(token));
}

u64 read_id(nb::handle id, Chars token) {
  u64 value = 0;
  if (!PyLong_CheckExact(id.ptr()) || !nb::try_cast(id, value))
    throw format_error("the id of token " + quoted(token) + " is not a whole number from 0 up");
  return value;
}

// The two items of a list or tuple, or null.
PyObject** pair_of(nb::handle entry) {
  const bool is_sequence = PyList_Check(entry.ptr()) || PyTuple_Check(entry.ptr());
  return is_sequence && PySequence_Fast_GET_SIZE(entry.ptr()) == 2
             ? PySequence_Fast_ITEMS(entry.ptr())
             : nullptr;
}

// `tokens` is a dict from text to id, or a sequence of (text, score) by id.
void make_vocabulary(Vocabulary* self, nb::handle tokens, const nb::dict& added) {
  Vocabulary vocabulary(nb::len(tokens));
  String text;
  if (PyDict_Check(tokens.ptr())) {
    for (auto [token, id] : nb::borrow<nb::dict>(tokens)) {
      read_token(token, text);
      vocabulary.add(text, read_id(id, text));
    }
  } else {
    for (nb::handle entry : tokens) {
      PyObject** pair = pair_of(entry);
      if (!pair || !(PyFloat_Check(pair[1]) || PyLong_CheckExact(pair[1])))
        throw format_error("piece " + std::to_string(vocabulary.size()) +
                           " is not a pair of a text and a score");
      read_token(pair[0], text);
      vocabulary.add(text, vocabulary.size());
    }
  }
  for (auto [id, token] : added) {
    read_token(token, text);
    vocabulary.overlay(text, read_id(id, text));
  }
  new (self) Vocabulary(std::move(vocabulary));
}

nb::object decoded_token(const Vocabulary& vocabulary, Id id) {
  const auto token = vocabulary.decoded(id);
  return token ? to_str(*token) : nb::none();
}

std::vector<Merge> read_merges(const Vocabulary& vocabulary, nb::handle entries, size_t prefix) {
  MergeList list(vocabulary, prefix);
  list.merges.reserve(nb::len(entries));
  String left, right;
  for (nb::handle entry : entries) {
    if (PyObject** pair = pair_of(entry);
        pair && read_string(pair[0], left) && read_string(pair[1], right)) {
      list.add(left, right);
    } else if (read_string(entry, left) && std::ranges::count(left, ' ') == 1) {
      const size_t space = left.find(' ');
      list.add(Chars(left).substr(0, space), Chars(left).substr(space + 1));
    } else {
      throw format_error("merge " + std::to_string(list.merges.size() + 1) + " is not two tokens");
    }
  }
  return std::move(list.merges);
}

void make_bpe(Bpe* self, Shared vocabulary, const Ids& control, nb::handle merges,
              const std::vector<double>& scores, bool byte_level, std::optional<Id> unknown,
              bool drop_unknown, bool fuse_unknown, bool byte_fallback, bool ignore_merges,
              const String& prefix, const String& suffix, const Ids& reserved) {
  auto list = merges.is_none() ? merges_by_concatenation(*vocabulary, scores, IdSet(reserved))
                               : read_merges(*vocabulary, merges, prefix.size());
  // Building the tables of a large model leaves some 10 MB of working memory behind.
  const bool is_large = list.size() > 50'000;
  new (self) Bpe(std::move(vocabulary), control, std::move(list),
                 {byte_level, unknown.value_or(kNone), drop_unknown, fuse_unknown, byte_fallback,
                  ignore_merges, prefix, suffix, reserved});
  if (is_large) return_freed_memory();
}

}  // namespace

void bind_models(nb::module_& module) {
  nb::class_<Vocabulary>(module, "Vocabulary")
      .def("__init__", make_vocabulary)
      .def_prop_ro("size", &Vocabulary::decoded_size)
      .def("find",
           [](const Vocabulary& self, const String& token) {
             const Id id = self.find(token);
             return id == kNone ? std::nullopt : std::optional(id);
           })
      .def("token", decoded_token)
      .def("tokens", [](const Vocabulary& self) {
        nb::list tokens;
        for (Id id = 0; id < self.decoded_size(); ++id) tokens.append(decoded_token(self, id));
        return tokens;
      });

  nb::class_<Model>(module, "Model");
  nb::class_<Bpe, Model>(module, "Bpe")
      .def("__init__", make_bpe, "vocabulary"_a, "control"_a, "merges"_a.none(), "scores"_a,
           "byte_level"_a, "unknown"_a.none(), "drop_unknown"_a, "fuse_unknown"_a,
           "byte_fallback"_a, "ignore_merges"_a, "prefix"_a, "suffix"_a, "reserved"_a);
  nb::class_<Unigram, Model>(module, "Unigram")
      .def(
          "__init__",
          [](Unigram* self, Shared vocabulary, const Ids& control, std::vector<double> scores,
             std::optional<Id> unknown, double unknown_score, bool byte_fallback,
             bool sentencepiece, const Ids& reserved) {
            new (self) Unigram(
                std::move(vocabulary), control, std::move(scores),
                {unknown.value_or(kNone), unknown_score, byte_fallback, sentencepiece, reserved});
          },
          "vocabulary"_a, "control"_a, "scores"_a, "unknown"_a.none(), "unknown_score"_a,
          "byte_fallback"_a, "sentencepiece"_a, "reserved"_a);
  nb::class_<WordPiece, Model>(module, "WordPiece")
      .def(
          "__init__",
          [](WordPiece* self, Shared vocabulary, const Ids& control, std::optional<Id> unknown,
             const String& prefix, size_t max_chars) {
            new (self) WordPiece(std::move(vocabulary), control, unknown.value_or(kNone), prefix,
                                 max_chars);
          },
          "vocabulary"_a, "control"_a, "unknown"_a.none(), "prefix"_a, "max_chars"_a);
  nb::class_<WordLevel, Model>(module, "WordLevel")
      .def(
          "__init__",
          [](WordLevel* self, Shared vocabulary, const Ids& control, std::optional<Id> unknown) {
            new (self) WordLevel(std::move(vocabulary), control, unknown.value_or(kNone));
          },
          "vocabulary"_a, "control"_a, "unknown"_a.none());
}

}  // namespace isotok

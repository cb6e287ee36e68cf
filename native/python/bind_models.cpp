// Vocabularies and models. Their entries come straight from a parsed file, so all are checked.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include "build/models.hpp"
#include "models/bpe.hpp"
#include "models/unigram.hpp"
#include "models/words.hpp"
#include "python/built.hpp"

namespace isotok {
namespace {

using namespace nb::literals;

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
Vocabulary read_vocabulary(Image& image, nb::handle tokens, const nb::dict& added) {
  VocabularyBuilder vocabulary(nb::len(tokens));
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
        throw format_error("token " + std::to_string(vocabulary.view().size()) +
                           " is not a pair of a text and a score");
      read_token(pair[0], text);
      vocabulary.add(text, vocabulary.view().size());
    }
  }
  for (auto [id, token] : added) {
    read_token(token, text);
    vocabulary.overlay(text, read_id(id, text));
  }
  return vocabulary.finish(image);
}

std::optional<Id> find_token(const Vocabulary& vocabulary, nb::handle token) {
  const Id id = vocabulary.find(argument<String>(token, "a token"));
  return id == kNone ? std::nullopt : std::optional(id);
}

nb::object decoded_token(const Vocabulary& vocabulary, Id id) {
  const auto token = vocabulary.decoded(id);
  return token ? to_str(*token) : nb::none();
}

std::vector<Merge> read_merges(const Vocabulary& vocabulary, nb::handle entries, size_t prefix) {
  std::vector<Merge> merges;
  merges.reserve(nb::len(entries));
  String left, right, joined;
  for (nb::handle entry : entries) {
    if (PyObject** pair = pair_of(entry);
        pair && read_string(pair[0], left) && read_string(pair[1], right)) {
      add_merge(vocabulary, left, right, prefix, joined, merges);
    } else if (read_string(entry, left) && std::ranges::count(left, ' ') == 1) {
      const size_t space = left.find(' ');
      add_merge(vocabulary, Chars(left).substr(0, space), Chars(left).substr(space + 1), prefix,
                joined, merges);
    } else {
      throw format_error("merge " + std::to_string(merges.size() + 1) + " is not two tokens");
    }
  }
  return merges;
}

BpeTables read_bpe(Image& image, const Vocabulary& vocabulary, const Ids& control,
                   nb::handle merges, const std::vector<double>& scores, bool byte_level,
                   std::optional<Id> unknown, bool drop_unknown, bool keep_gaps, bool fuse_unknown,
                   bool byte_fallback, bool ignore_merges, const String& prefix,
                   const String& suffix, const Ids& reserved) {
  const BpeOptions options{build_model(image, vocabulary, control, unknown),
                           byte_level,
                           drop_unknown,
                           keep_gaps,
                           fuse_unknown,
                           byte_fallback,
                           ignore_merges,
                           image.keep_text(prefix),
                           image.keep_text(suffix),
                           build_id_set(image, reserved)};
  auto list = merges.is_none() ? merges_by_concatenation(vocabulary, scores, options.reserved)
                               : read_merges(vocabulary, merges, prefix.size());
  return build_bpe(image, options, std::move(list), !merges.is_none());
}

}  // namespace

void bind_models(nb::module_& module) {
  bind_built<Vocabulary>(module, "Vocabulary", read_vocabulary)
      .def_prop_ro("size", &Vocabulary::decoded_size)
      .def("find", find_token, nb::arg().none())
      .def("token", decoded_token)
      .def("model_tokens",
           [](const Vocabulary& self) {
             nb::list tokens;
             for (Id id = 0; id < self.size(); ++id)
               tokens.append(self.has(id) ? to_str(self[id]) : nb::none());
             return tokens;
           })
      .def("tokens", [](const Vocabulary& self) {
        nb::list tokens;
        for (Id id = 0; id < self.decoded_size(); ++id) tokens.append(decoded_token(self, id));
        return tokens;
      });

  nb::class_<Model>(module, "Model");
  const auto vocabulary = "vocabulary"_a, control = "control"_a;
  const auto unknown = "unknown"_a.none();
  bind_built<Bpe, Model>(module, "Bpe", read_bpe, vocabulary, control, "merges"_a.none(),
                         "scores"_a, "byte_level"_a, unknown, "drop_unknown"_a, "keep_gaps"_a,
                         "fuse_unknown"_a, "byte_fallback"_a, "ignore_merges"_a, "prefix"_a,
                         "suffix"_a, "reserved"_a)
      .def("listed_merges", [](const Bpe& self) {
        return nb::bytes(self.listed_merges().data(), self.listed_merges().size_bytes());
      });
  bind_built<Unigram, Model>(module, "Unigram", build_unigram, vocabulary, control, "scores"_a,
                             unknown, "unknown_score"_a, "byte_fallback"_a, "scores_whole_text"_a,
                             "reserved"_a);
  bind_built<WordPiece, Model>(module, "WordPiece", build_word_piece, vocabulary, control, unknown,
                               "prefix"_a, "max_chars"_a);
  bind_built<WordLevel, Model>(module, "WordLevel", build_word_level, vocabulary, control, unknown);
}

}  // namespace isotok

// Normalisers and split steps.
#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "engine/worker.hpp"
#include "normalize/precompiled.hpp"
#include "normalize/unicode_form.hpp"
#include "python/convert.hpp"

namespace isotok {
namespace {

using namespace nb::literals;

nb::object normalize_text(const Normalizers& steps, nb::handle text) {
  const Source source = source_of(text);
  Scratch scratch;
  TextBuffer raw, buffers[2];
  read_source(source, 0, source.size, *scratch.kernels, raw);
  const Text result = normalize(steps, raw.text(), buffers, scratch);
  return result.chars == raw.chars.data() ? nb::borrow(text) : to_str(result.view());
}

void bind_normalizers(nb::module_& module) {
  using Strings = std::vector<String>;
  nb::class_<Normalizer>(module, "Normalizer");
  nb::class_<CharMap, Normalizer>(module, "CharMap")
      .def(nb::init<CharRanges, std::vector<std::vector<u32>>>());
  nb::class_<Substitute, Normalizer>(module, "Substitute").def(nb::init<u32, u32>());
  nb::class_<SpellBytes, Normalizer>(module, "SpellBytes").def(nb::init<>());
  nb::class_<Prepend, Normalizer>(module, "Prepend").def(nb::init<String>());
  nb::class_<Replace, Normalizer>(module, "Replace")
      .def(nb::init<std::shared_ptr<Splitter>, String>());
  nb::class_<Rewrite, Normalizer>(module, "Rewrite").def(nb::init<Strings, Strings>());
  nb::class_<UnicodeForm, Normalizer>(module, "UnicodeForm")
      .def(nb::init<std::map<u32, u32>, std::map<u32, String>, std::map<String, u32>>());
  nb::class_<Precompiled, Normalizer>(module, "Precompiled")
      .def("__init__", [](Precompiled* self, nb::bytes charsmap, const CharRanges& graphemes) {
        new (self) Precompiled(view_of(charsmap), graphemes);
      });
  nb::class_<SentencePieceNormalizer, Normalizer>(module, "SentencePieceNormalizer")
      .def("__init__", [](SentencePieceNormalizer* self, nb::bytes charsmap, const Strings& kept,
                          bool prefix, bool squeeze, bool escape, bool as_suffix) {
        new (self)
            SentencePieceNormalizer(view_of(charsmap), kept, {prefix, squeeze, escape, as_suffix});
      });
  module.def("normalize", normalize_text, nb::arg(), nb::arg().none());
}

using PerClass = std::array<u8, WordRules::kClasses>;

void make_word_rules(WordRules* self, PerClass roles, PerClass letters, bool knows_lines,
                     bool groups_digits, bool joins_contractions, bool keeps_last_spaces) {
  new (self) WordRules{{}, {}, knows_lines, groups_digits, joins_contractions, keeps_last_spaces};
  std::ranges::copy(roles, self->roles);
  std::ranges::copy(letters, self->letters);
}

void bind_splits(nb::module_& module) {
  using Table = Automaton::Table;
  const nb::arg any;
  nb::class_<WordRules>(module, "WordRules")
      .def("__init__", make_word_rules, "roles"_a, "letters"_a, "knows_lines"_a, "groups_digits"_a,
           "joins_contractions"_a, "keeps_last_spaces"_a);
  nb::class_<Automaton>(module, "Automaton")
      .def(nb::init<u32, u32, Table, Table, Table, std::optional<WordRules>>(), any, any, any, any,
           any, nb::arg().none());
  nb::class_<SplitStep>(module, "SplitStep");
  nb::class_<Splitter, SplitStep>(module, "Splitter")
      .def(nb::init<CharRanges, std::vector<Automaton>>());
  nb::class_<WordMark, SplitStep>(module, "WordMark")
      .def("__init__", [](WordMark* self, u32 mark, const String& scheme) {
        using enum WordMark::Scheme;
        new (self) WordMark(mark, scheme == U"always"  ? kAlways
                                  : scheme == U"first" ? kFirst
                                                       : kNever);
      });
  nb::class_<ByteSpelling, SplitStep>(module, "ByteSpelling").def(nb::init<>());
}

}  // namespace

void bind_steps(nb::module_& module) {
  bind_splits(module);
  bind_normalizers(module);
}

}  // namespace isotok

// Normalisers and pre-tokenizers.
#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "build/steps.hpp"
#include "engine/worker.hpp"
#include "normalize/precompiled.hpp"
#include "normalize/replacing.hpp"
#include "normalize/unicode_form.hpp"
#include "python/built.hpp"

namespace isotok {
namespace {

using namespace nb::literals;

nb::object normalize_text(const Normalizers& steps, nb::handle text, bool continues) {
  const Source source = source_of(text);
  Scratch scratch;
  TextBuffer raw, buffers[2];
  read_source(source, 0, source.size, *scratch.kernels, raw);
  const Text result = normalize(steps, raw.text(!continues), buffers, scratch);
  return result.chars == raw.chars.data() ? nb::borrow(text) : to_str(result.view());
}

Chars make_prepend(Image& image, const String& prefix) { return image.keep_text(prefix); }

ReplaceTables make_replace(Image& image, const Splitter* matcher, const String& content) {
  return {matcher->tables(), image.keep_text(content)};
}

RewriteTables make_rewrite(Image& image, const std::vector<String>& keys,
                           const std::vector<String>& values) {
  if (keys.size() != values.size()) throw format_error("a rewrite needs one value for each key");
  return {build_key_set(image, keys), build_strings(image, values)};
}

PrecompiledTables make_precompiled(Image& image, const nb::bytes& charsmap,
                                   const CharRanges& graphemes) {
  return {build_charsmap(image, view_of(charsmap)), build_char_table<u8>(image, graphemes)};
}

SentencePieceTables make_sentencepiece(Image& image, const nb::bytes& charsmap,
                                       const std::vector<String>& kept, bool prefix, bool squeeze,
                                       bool escape, bool as_suffix) {
  return {build_charsmap(image, view_of(charsmap)),
          build_key_set(image, kept),
          {prefix, squeeze, escape, as_suffix}};
}

Substitution make_substitution(Image&, u32 from, u32 to) { return {from, to}; }

MetaspaceRule make_metaspace(Image&, u32 metaspace, const String& scheme) {
  using enum MetaspaceRule::Scheme;
  if (scheme == U"every") return {metaspace, kEvery};
  return {metaspace, scheme == U"always" ? kAlways : scheme == U"first" ? kFirst : kNever};
}

template <class T, class Base>
void bind_stateless(nb::module_& module, const char* name) {
  nb::class_<T, Base>(module, name).def(nb::init<>()).def("__reduce__", [](const T&) {
    return nb::make_tuple(nb::type<T>(), nb::tuple());
  });
}

using PerClass = std::array<u8, WordRules::kClasses>;

void make_word_rules(WordRules* self, PerClass kinds, PerClass letters, bool knows_lines,
                     bool groups_digits, bool joins_contractions, bool keeps_last_spaces) {
  new (self) WordRules{{}, {}, knows_lines, groups_digits, joins_contractions, keeps_last_spaces};
  std::ranges::copy(kinds, self->kinds);
  std::ranges::copy(letters, self->letters);
}

}  // namespace

void bind_steps(nb::module_& module) {
  nb::class_<Normalizer>(module, "Normalizer");
  bind_built<Substitute, Normalizer>(module, "Substitute", make_substitution);
  bind_stateless<ByteLevelNormalizer, Normalizer>(module, "ByteLevelNormalizer");
  bind_built<CharMap, Normalizer>(module, "CharMap", build_char_map);
  bind_built<UnicodeForm, Normalizer>(module, "UnicodeForm", build_unicode_form);
  bind_built<Prepend, Normalizer>(module, "Prepend", make_prepend);
  bind_built<Replace, Normalizer>(module, "Replace", make_replace);
  bind_built<Rewrite, Normalizer>(module, "Rewrite", make_rewrite);
  bind_built<Precompiled, Normalizer>(module, "Precompiled", make_precompiled);
  bind_built<SentencePieceNormalizer, Normalizer>(module, "SentencePieceNormalizer",
                                                  make_sentencepiece);
  module.def("normalize", normalize_text, "steps"_a, "text"_a.none(), "continues"_a = false);

  using Table = std::vector<u32>;
  const nb::arg any;
  nb::class_<WordRules>(module, "WordRules")
      .def("__init__", make_word_rules, "kinds"_a, "letters"_a, "knows_lines"_a, "groups_digits"_a,
           "joins_contractions"_a, "keeps_last_spaces"_a);
  nb::class_<AutomatonSource>(module, "Automaton")
      .def(nb::init<u32, u32, Table, Table, Table, std::optional<WordRules>>(), any, any, any, any,
           any, nb::arg().none());
  nb::class_<PreTokenizer>(module, "PreTokenizer");
  bind_built<Splitter, PreTokenizer>(module, "Splitter", build_splitter);
  bind_built<Metaspace, PreTokenizer>(module, "Metaspace", make_metaspace);
  bind_stateless<ByteLevelPreTokenizer, PreTokenizer>(module, "ByteLevelPreTokenizer");
}

}  // namespace isotok

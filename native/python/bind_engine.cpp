#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "build/steps.hpp"
#include "platform/threads.hpp"
#include "python/built.hpp"
#include "python/engine.hpp"

namespace isotok {
namespace {

using namespace nb::literals;
using Guards = std::forward_list<Guard>;
// Each part is its text's number, its own ids and its type id.
using Parts = std::vector<std::tuple<u32, std::vector<Id>, std::int64_t>>;

// From this many characters on, one text goes the way of a batch, which Ctrl-C can end.
constexpr size_t kLongText = size_t{1} << 18;

Output run_batch(const Engine& engine, std::span<const Document> documents, size_t chars,
                 const EncodeOptions& options, bool keep_ids, size_t threads) {
  const auto released = release_gil(chars);
  return engine.encode_batch(documents, options, keep_ids, threads, SignalPoll());
}

template <bool KeepIds>
nb::object encode(PythonEngine& self, nb::handle text, Switch add_special_tokens,
                  Switch parse_special) {
  const EncodeOptions options{add_special_tokens, parse_special};
  Guards guards;
  const Document document = self.document_of(text, guards);
  const size_t chars = document.source.size;
  if (chars >= kLongText) {
    const auto batch = run_batch(self.engine, {&document, 1}, chars, options, KeepIds, 1);
    return KeepIds ? self.lists.ids(batch.ids) : nb::int_(batch.document_ends[1]);
  }
  const Engine::Lease worker(self.engine);
  std::span<const Id> ids;
  {
    const auto released = release_gil(chars);
    ids = worker->encode(document, options);
  }
  return KeepIds ? self.lists.ids(ids) : nb::int_(ids.size());
}

nb::object encode_batch(const PythonEngine& self, nb::handle texts, Switch add_special_tokens,
                        Switch parse_special, nb::handle thread_count, nb::handle switches,
                        bool keep_ids, bool pieces_only) {
  const nb::tuple held = held_items(texts, "texts must be a list of str");
  const size_t threads = threads_of(thread_count);
  const auto continues = argument<std::vector<Switch>>(switches, "continues");
  if (!continues.empty() && continues.size() != held.size())
    throw input_error("continues has " + std::to_string(continues.size()) + " entries for " +
                      std::to_string(held.size()) + " texts; give one for each text");
  Documents documents;
  documents.list.reserve(held.size());
  for (nb::handle text : held) {
    const size_t index = documents.list.size();
    self.add(text, index, documents, !continues.empty() && continues[index]);
  }
  auto batch = run_batch(self.engine, documents.list, documents.chars,
                         {add_special_tokens, parse_special, pieces_only}, keep_ids, threads);
  return nb::make_tuple(to_array<u32>(std::move(batch.ids)),
                        to_array<std::int64_t>(std::move(batch.document_ends)));
}

std::vector<String> split(const PythonEngine& self, nb::handle text, Switch parse_special,
                          bool continues) {
  Guards guards;
  const Document document = self.document_of(text, guards, continues);
  const auto released = release_gil(document.source.size);
  return Engine::Lease(self.engine)->split(document, parse_special);
}

size_t next_cut(const PythonEngine& self, nb::handle text, nb::handle start, bool between_pieces) {
  const Source source = source_of(text);
  return Engine::Lease(self.engine)
      ->next_cut(source, argument<size_t>(start, "start"), source.size, between_pieces);
}

Template read_template(nb::handle parts) {
  Template result;
  Parts read;
  if (!nb::try_cast(parts, read))
    throw format_error("the post-processor has a number out of range");
  for (const auto& [text, ids, type_id] : read) {
    for (Id id : ids)
      if (id >= kNoSymbol)
        throw format_error("the post-processor's id " + std::to_string(id) + " is out of range");
    result.push_back({std::min(text, TemplatePart::kOwn), ids, type_id});
  }
  return result;
}

void construct(PythonEngine* self, std::shared_ptr<AddedTokens> raw_tokens, Normalizers normalizers,
               std::shared_ptr<AddedTokens> normalized_tokens,
               std::vector<std::shared_ptr<PreTokenizer>> pre_tokenizers,
               std::shared_ptr<Model> model, nb::handle single, nb::handle pair,
               const std::vector<bool>& trims, const std::vector<Id>& before,
               const std::vector<Id>& after, const Shortcuts& shortcuts, nb::callable guard_of) {
  const PostProcessor post_processor{read_template(single), read_template(pair), trims};
  new (self) PythonEngine({raw_tokens, normalizers, normalized_tokens, pre_tokenizers, model,
                           post_processor, before, after, shortcuts},
                          std::move(guard_of));
}

void choose_kernels(Shortcuts& shortcuts, const char* name) {
  const auto sets = kernel_sets();
  const auto found = std::ranges::find(sets, std::string_view(name), &Kernels::name);
  if (found == sets.end())
    throw input_error(std::string("this processor cannot run the kernels named ") + name);
  shortcuts.kernels = *found;
}

std::vector<const char*> kernel_names() {
  std::vector<const char*> names;
  for (const Kernels* kernels : kernel_sets()) names.push_back(kernels->name);
  return names;
}

}  // namespace

const Guard* PythonEngine::read_guard(nb::handle text, Guards& guards) const {
  const nb::object fields = guard_of_(text);
  if (fields.is_none()) return nullptr;
  Guard& guard = guards.emplace_front();
  for (auto [start, end] : argument<std::vector<std::pair<u32, u32>>>(fields[0], "literal"))
    guard.literal.push_back({start, end});
  guard.tags = nb::cast<std::vector<Id>>(fields[1]);
  return &guard;
}

void bind_engine(nb::module_& module) {
  bind_built<AddedTokens>(module, "AddedTokens", build_added_tokens);
  nb::class_<Shortcuts>(module, "Shortcuts")
      .def(nb::init<>())
      .def_prop_rw(
          "kernels", [](const Shortcuts& self) { return self.kernels->name; }, choose_kernels)
      .def_rw("compact", &Shortcuts::compact)
      .def_rw("interleave", &Shortcuts::interleave)
      .def_rw("word_rules", &Shortcuts::word_rules)
      .def_rw("cache", &Shortcuts::cache)
      .def_rw("vocabulary_cuts", &Shortcuts::vocabulary_cuts)
      .def_rw("fast_merges", &Shortcuts::fast_merges)
      .def_rw("extents", &Shortcuts::extents)
      .def_rw("block", &Shortcuts::block);
  const auto text = "text"_a.none(), add_special_tokens = "add_special_tokens"_a.none(),
             parse_special = "parse_special"_a.none();
  nb::class_<PythonEngine> engine(module, "Engine");
  engine.def("__init__", construct)
      .def("encode", encode<true>, text, add_special_tokens, parse_special)
      .def("count", encode<false>, text, add_special_tokens, parse_special)
      .def("encode_batch", encode_batch, "texts"_a.none(), add_special_tokens, parse_special,
           "threads"_a.none(), "continues"_a.none(), "keep_ids"_a = true, "pieces_only"_a = false)
      .def("split", split, text, parse_special, "continues"_a)
      .def("pipeline", [](const PythonEngine& self) { return self.engine.pipeline(); })
      .def("next_cut", next_cut, text, "start"_a.none(), "between_pieces"_a);
  bind_rows(module, engine);
  module.def("usable_cores", usable_cores);
  module.def("kernel_sets", kernel_names);
}

}  // namespace isotok

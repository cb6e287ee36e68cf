#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <forward_list>
#include <optional>

#include "build/steps.hpp"
#include "engine/engine.hpp"
#include "python/convert.hpp"

namespace isotok {
namespace {

using namespace nb::literals;

// Below this many characters a call is over sooner than another thread could take the GIL and
// give it back.
constexpr size_t kKeepGilBelow = 1024;
// From this many on, one text goes the way of a batch, which Ctrl-C can end.
constexpr size_t kLongText = size_t{1} << 18;

constexpr size_t kListBlock = 128;

std::optional<nb::gil_scoped_release> release_gil(size_t chars) {
  return chars < kKeepGilBelow ? std::nullopt
                               : std::optional<nb::gil_scoped_release>(std::in_place);
}

class PythonEngine {
 public:
  PythonEngine(Pipeline pipeline, nb::callable guard_of)
      : engine_(std::move(pipeline)), guard_of_(std::move(guard_of)) {}

  template <bool KeepIds>
  nb::object encode(nb::handle text, Flag add_special_tokens, Flag parse_special) {
    const EncodeOptions options{add_special_tokens, parse_special};
    Guards guards;
    const Document document = document_of(text, guards);
    const size_t chars = document.source.size;
    if (chars >= kLongText) {
      const auto batch = run_batch({&document, 1}, chars, options, KeepIds, 1);
      return KeepIds ? to_list(batch.ids) : nb::int_(batch.document_ends[1]);
    }
    const Engine::Lease worker(engine_);
    std::span<const Id> ids;
    {
      const auto released = release_gil(chars);
      ids = worker->encode(document, options);
    }
    return KeepIds ? to_list(ids) : nb::int_(ids.size());
  }

  nb::object encode_batch(nb::handle texts, Flag add_special_tokens, Flag parse_special,
                          nb::handle thread_count, nb::handle switches, bool keep_ids,
                          bool pieces_only) const {
    const nb::object items = PyList_CheckExact(texts.ptr())
                                 ? nb::borrow(texts)
                                 : iterator_of(texts, "texts must be a list of str");
    const auto threads = argument<size_t>(thread_count, "threads");
    const auto continues = argument<std::vector<Flag>>(switches, "continues");
    // The tuple keeps the strings alive even if another thread changes the caller's list.
    const auto held = nb::borrow<nb::tuple>(checked(PySequence_Tuple(items.ptr())));
    if (!continues.empty() && continues.size() != held.size())
      throw input_error("continues has " + std::to_string(continues.size()) + " entries for " +
                        std::to_string(held.size()) + " texts; give one for each text");
    std::vector<Document> documents;
    Guards guards;
    documents.reserve(held.size());
    size_t chars = 0;
    for (nb::handle text : held) {
      const size_t index = documents.size();
      if (!PyUnicode_Check(text.ptr()))
        throw type_error("text " + std::to_string(index) + " must be a str, not " +
                         class_name(text));
      documents.push_back(document_of(text, guards, !continues.empty() && continues[index]));
      chars += documents.back().source.size;
    }
    auto batch = run_batch(documents, chars, {add_special_tokens, parse_special, pieces_only},
                           keep_ids, threads);
    return nb::make_tuple(to_array<u32>(std::move(batch.ids)),
                          to_array<std::int64_t>(std::move(batch.document_ends)));
  }

  nb::object encode_with_spans(nb::handle text, Flag parse_special) {
    Guards guards;
    const Document document = document_of(text, guards);
    Buffer<Id> ids;
    Buffer<Span> spans;
    {
      const auto released = release_gil(document.source.size);
      Engine::Lease(engine_)->encode_with_spans(document, parse_special, ids, spans);
    }
    nb::list pairs;
    for (Span span : spans) pairs.append(nb::make_tuple(span.start, span.end));
    return nb::make_tuple(to_list(ids), pairs);
  }

  std::vector<String> split(nb::handle text, Flag parse_special) const {
    Guards guards;
    const Document document = document_of(text, guards);
    const auto released = release_gil(document.source.size);
    return Engine::Lease(engine_)->split(document, parse_special);
  }

  Pipeline pipeline() const { return engine_.pipeline(); }

  size_t next_cut(nb::handle text, nb::handle start) const {
    const Source source = source_of(text);
    return Engine::Lease(engine_)->next_cut(source, argument<size_t>(start, "start"), source.size,
                                            false);
  }

 private:
  using Guards = std::forward_list<Guard>;

  // Only an instance of a subclass of str can carry a guard. `guards` keeps it alive.
  Document document_of(nb::handle text, Guards& guards, bool continues = false) const {
    const Source source = source_of(text);
    if (!PyUnicode_CheckExact(text.ptr())) [[unlikely]]
      if (const Guard* guard = read_guard(text, guards)) return {source, false, guard};
    return {source, continues};
  }

  [[gnu::noinline]] const Guard* read_guard(nb::handle text, Guards& guards) const {
    const nb::object fields = guard_of_(text);
    if (fields.is_none()) return nullptr;
    Guard& guard = guards.emplace_front();
    for (auto [start, end] : argument<std::vector<std::pair<u32, u32>>>(fields[0], "literal"))
      guard.literal.push_back({start, end});
    guard.tags = nb::cast<std::vector<Id>>(fields[1]);
    return &guard;
  }

  Output run_batch(std::span<const Document> documents, size_t chars, const EncodeOptions& options,
                   bool keep_ids, size_t threads) const {
    const auto released = release_gil(chars);
    return engine_.encode_batch(documents, options, keep_ids, threads, SignalPoll());
  }

  nb::object to_list(std::span<const Id> ids) {
    Id highest = 0;
    for (Id id : ids) highest = std::max(highest, id);
    if (highest >= ints_.size()) ints_.resize(highest + 1);
    nb::object list = checked(PyList_New(static_cast<Py_ssize_t>(ids.size())));
    PyObject** items = PySequence_Fast_ITEMS(list.ptr());
    // The table and the objects are mostly out of cache, so a block of each is asked for at once.
    for (size_t first = 0; first < ids.size(); first += kListBlock) {
      const size_t end = std::min(first + kListBlock, ids.size());
      for (size_t i = first; i < end; ++i) __builtin_prefetch(ints_.data() + ids[i]);
      for (size_t i = first; i < end; ++i) __builtin_prefetch(ints_[ids[i]].ptr(), 1);
      for (size_t i = first; i < end; ++i) {
        nb::object& number = ints_[ids[i]];
        if (!number.is_valid()) [[unlikely]]
          number = nb::int_(ids[i]);
        items[i] = number.inc_ref().ptr();
      }
    }
    return list;
  }

  Engine engine_;
  nb::callable guard_of_;
  // One int object for each id that has been in a list. The GIL guards it.
  std::vector<nb::object> ints_;
};

}  // namespace

void bind_engine(nb::module_& module) {
  bind_built<AddedTokens>(module, "AddedTokens", build_added_tokens);
  nb::class_<Shortcuts>(module, "Shortcuts")
      .def(nb::init<>())
      .def_rw("vectors", &Shortcuts::vectors)
      .def_rw("interleave", &Shortcuts::interleave)
      .def_rw("word_rules", &Shortcuts::word_rules)
      .def_rw("cache", &Shortcuts::cache)
      .def_rw("vocabulary_cuts", &Shortcuts::vocabulary_cuts)
      .def_rw("fast_merges", &Shortcuts::fast_merges)
      .def_rw("chunk", &Shortcuts::chunk);
  const auto text = "text"_a.none(), add_special_tokens = "add_special_tokens"_a.none(),
             parse_special = "parse_special"_a.none();
  nb::class_<PythonEngine>(module, "Engine")
      .def("__init__",
           [](PythonEngine* self, std::shared_ptr<AddedTokens> raw_tokens, Normalizers normalizers,
              std::shared_ptr<AddedTokens> normalized_tokens,
              std::vector<std::shared_ptr<PreTokenizer>> pre_tokenizers,
              std::shared_ptr<Model> model, std::vector<Id> before, std::vector<Id> after,
              const Shortcuts& shortcuts, nb::callable guard_of) {
             for (const auto& ids : {before, after})
               for (Id id : ids)
                 if (id >= kNoSymbol)
                   throw format_error("the post-processor's id " + std::to_string(id) +
                                      " is out of range");
             new (self) PythonEngine({raw_tokens, normalizers, normalized_tokens, pre_tokenizers,
                                      model, before, after, shortcuts},
                                     std::move(guard_of));
           })
      .def("encode", &PythonEngine::encode<true>, text, add_special_tokens, parse_special)
      .def("count", &PythonEngine::encode<false>, text, add_special_tokens, parse_special)
      .def("encode_batch", &PythonEngine::encode_batch, "texts"_a.none(), add_special_tokens,
           parse_special, "threads"_a.none(), "continues"_a.none(), "keep_ids"_a = true,
           "pieces_only"_a = false)
      .def("encode_with_spans", &PythonEngine::encode_with_spans, text, parse_special)
      .def("split", &PythonEngine::split, text, parse_special)
      .def("pipeline", &PythonEngine::pipeline)
      .def("next_cut", &PythonEngine::next_cut, text, "start"_a.none());
}

}  // namespace isotok

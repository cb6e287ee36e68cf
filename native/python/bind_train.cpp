#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>

#include "python/convert.hpp"
#include "train/merger.hpp"
#include "train/piece_counts.hpp"

namespace isotok {
namespace {

using namespace nb::literals;

// All words in one array of UTF-8, where each starts, and their counts.
nb::object count_texts(const PieceCounter& counter, const nb::iterable& texts) {
  const nb::iterator iterator = nb::iter(texts);
  std::vector<nb::object> held(counter.seats());
  const auto read = [&](size_t seat) -> std::optional<Document> {
    const nb::gil_scoped_acquire gil;
    const nb::object item = nb::steal(PyIter_Next(iterator.ptr()));
    if (PyErr_Occurred()) throw nb::python_error();
    if (!item) return std::nullopt;
    const auto [text, continues] = nb::cast<std::pair<nb::str, bool>>(item);
    return Document{source_of(held[seat] = text), continues};
  };
  CountedWords words;
  {
    const nb::gil_scoped_release release;
    words = counter.count(read, SignalPoll());
  }
  return nb::make_tuple(to_array<u8>(std::move(words.text)),
                        to_array<std::int64_t>(std::move(words.starts)),
                        to_array<u64>(std::move(words.counts)));
}

void make_merger(Merger* self, Id first_new, Merger::Score inside, Merger::Score joining,
                 Merger::Score crossing) {
  new (self) Merger(first_new, {inside, joining, crossing}, SignalPoll());
}

void add_words(Merger& merger, const Array<Id>& symbols, const Array<std::int64_t>& starts,
               const Array<u64>& counts, const Array<bool>& opens) {
  merger.add({span_of(symbols), span_of(starts), span_of(counts), span_of(opens)});
}

}  // namespace

void bind_train(nb::module_& module) {
  nb::class_<Pipeline>(module, "Pipeline");
  nb::class_<PieceCounter>(module, "PieceCounter")
      .def(nb::init<Pipeline, size_t>())
      .def("next_cut", [](PieceCounter& counter, nb::handle text,
                          size_t start) { return counter.next_cut(source_of(text), start); })
      .def("count", count_texts);
  nb::class_<Merger>(module, "Merger")
      .def("__init__", make_merger, "first_new"_a, "inside"_a, "joining"_a, "crossing"_a)
      .def("add", add_words)
      .def("index", &Merger::index, nb::call_guard<nb::gil_scoped_release>())
      .def("take_best", &Merger::take_best)
      .def("merge", &Merger::merge)
      .def_prop_ro("tokens", &Merger::tokens);
}

}  // namespace isotok

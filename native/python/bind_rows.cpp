// Texts laid out as a model takes them, and each field of those rows as lists or arrays.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "engine/offsets.hpp"
#include "python/engine.hpp"

namespace isotok {
namespace {

using i64 = std::int64_t;

// Those from kSequenceIds on have None in a list where an array has -1. The last two are spans.
enum Field {
  kIds,
  kTypeIds,
  kAttention,
  kSpecial,
  kSequenceIds,
  kTokenIndices,
  kWordIds,
  kOffsets,
  kBytes
};
constexpr std::string_view kFieldNames[] = {
    "input_ids",     "token_type_ids", "attention_mask", "special_tokens_mask", "sequence_ids",
    "token_indices", "word_ids",       "offset_mapping", "byte_offsets"};
constexpr std::string_view kTruncationNames[] = {"", "longest_first", "only_first", "only_second"};

template <class Choice, size_t Count>
Choice named(const std::string_view (&names)[Count], std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (found == std::end(names)) throw input_error("'" + std::string(name) + "' is no known name");
  return static_cast<Choice>(found - names);
}

Field field_named(std::string_view name) { return named<Field>(kFieldNames, name); }

size_t values_per_token(Field field) { return field >= kOffsets ? 2 : 1; }

Plan read_plan(const nb::tuple& plan) {
  if (plan.size() != 15) throw type_error("plan must be a Plan");
  const auto at = [&](int i) { return nb::handle(PyTuple_GET_ITEM(plan.ptr(), i)); };
  const auto flag = [&](int i) -> bool { return nb::cast<Switch>(at(i)); };
  const std::string_view truncation =
      at(3).is_none() ? "" : argument<std::string_view>(at(3), "truncation");
  return {flag(0),
          flag(1),
          flag(2),
          named<Truncation>(kTruncationNames, truncation),
          argument<size_t>(at(4), "max_length"),
          argument<size_t>(at(5), "stride"),
          flag(6),
          flag(7),
          flag(8),
          argument<size_t>(at(9), "max_length"),
          argument<size_t>(at(10), "pad_to_multiple_of"),
          flag(11),
          argument<i64>(at(12), "pad_id"),
          argument<i64>(at(13), "pad_type_id"),
          flag(14)};
}

// Calls `fill(values)` on a new array. NumPy's own constructor is several times as quick as handing
// it memory of ours.
nb::object new_array(const nb::tuple& shape, auto fill) {
  // Not in an initialiser, whose lock would be held while the import lets go of the GIL.
  static nb::handle empty, int64;
  if (!empty.is_valid()) {
    const nb::object numpy = nb::module_::import_("numpy");
    int64 = numpy.attr("dtype")("int64").release();
    empty = nb::object(numpy.attr("empty")).release();
  }
  nb::object array = empty(shape, int64);
  Py_buffer view;
  if (PyObject_GetBuffer(array.ptr(), &view, PyBUF_WRITABLE) != 0) throw nb::python_error();
  i64* const values = static_cast<i64*>(view.buf);
  PyBuffer_Release(&view);
  fill(values);
  return array;
}

class Rows {
 public:
  Rows(nb::pointer_and_handle<PythonEngine> engine, nb::handle firsts, nb::handle seconds,
       const Plan& plan, size_t threads, bool aligned)
      : engine_(*engine.p), held_engine_(nb::borrow(engine.h)), threads_(threads) {
    std::vector<Row> samples = gather(firsts, seconds, plan);
    if (aligned) {
      align(plan);
    } else {
      const auto released = release_gil(documents_.chars);
      Output output = engine_.engine.encode_batch(documents_.list, {false, plan.parse_special},
                                                  true, threads, SignalPoll());
      tokens_.ids = std::move(output.ids);
      tokens_.document_ends.append(&output.document_ends[1], documents_.list.size());
    }
    const auto tokens_before = [&](size_t document) {
      return document ? tokens_.document_ends[document - 1] : 0;
    };
    for (Row& sample : samples)
      for (Window& text : sample.windows)
        text = {tokens_before(text.first),
                tokens_before(text.first + text.size) - tokens_before(text.first)};
    layout_.emplace(pipeline().post_processor, plan, std::move(samples));
  }

  // For texts that are encoded already. Their ids count as 0.
  Rows(nb::pointer_and_handle<PythonEngine> engine, const std::vector<u32>& firsts,
       const std::optional<std::vector<u32>>& seconds, const Plan& plan)
      : engine_(*engine.p), held_engine_(nb::borrow(engine.h)), is_aligned_(true) {
    if (seconds) check_pairs(firsts.size(), seconds->size());
    std::vector<Row> samples;
    size_t count = 0;
    for (size_t i = 0; i < firsts.size(); ++i) {
      const Window first{count, firsts[i]}, second{count + firsts[i], seconds ? (*seconds)[i] : 0};
      samples.push_back({i, seconds.has_value(), plan.add_special_tokens, {first, second}});
      count = second.first + second.size;
    }
    tokens_.ids = Buffer<Id>::zeros(count);
    layout_.emplace(pipeline().post_processor, plan, std::move(samples));
  }

  std::span<const Row> rows() const { return layout_->rows(); }

  // The same tokens, cut and padded by `plan`. So far, each row must hold its whole texts.
  void rearrange(const Plan& plan) {
    std::vector<Row> samples(rows().begin(), rows().end());
    Layout layout(pipeline().post_processor, plan, std::move(samples));
    layout_.emplace(std::move(layout));
  }

  std::optional<size_t> width() const {
    const size_t width = rows().empty() ? 0 : rows()[0].width;
    const bool is_even = std::ranges::all_of(rows(), [&](auto& row) { return row.width == width; });
    return is_even ? std::optional(width) : std::nullopt;
  }

  nb::object list(Field field, const Row& row) {
    prepare(field);
    // Most rows are just a text's ids.
    if (const Window& text = row.windows[0];
        field == kIds && !row.is_pair && row.width == text.size)
      return engine_.lists.ids({tokens_.ids.data() + text.first, text.size});
    // Its own, since making a Python object can run a finaliser, and so any other thread.
    Buffer<i64> values;
    fill(field, row, values.resize(row.width * values_per_token(field)));
    return field >= kOffsets ? engine_.lists.spans(values)
                             : engine_.lists.numbers(values, field >= kSequenceIds);
  }

  nb::object lists(Field field) {
    nb::list lists;
    for (const Row& row : rows()) lists.append(list(field, row));
    return lists;
  }

  nb::object array(Field field, bool is_flat) {
    prepare(field);
    const std::optional<size_t> even_width = width();
    if (!is_flat && !even_width) throw input_error("rows of unequal length make no array");
    size_t total = 0;
    for (const Row& row : rows()) total += row.width;
    const auto shape = [&](auto... sizes) {
      return field >= kOffsets ? nb::make_tuple(sizes..., 2) : nb::make_tuple(sizes...);
    };
    return new_array(is_flat ? shape(total) : shape(rows().size(), *even_width), [&](i64* values) {
      for (const Row& row : rows()) values = fill(field, row, values);
    });
  }

  // Sets an entry for each (name, field), unless the rows are of unequal length. All but spans are
  // parts of one array, since a part takes a fifth as long to make.
  bool put_arrays(const nb::dict& entries, const nb::tuple& named_fields) {
    const std::optional<size_t> even_width = width();
    if (!even_width) return false;
    const auto part_of = [&](size_t i, int part) {
      return nb::handle(PyTuple_GET_ITEM(nb::tuple(named_fields[i]).ptr(), part));
    };
    Field fields[std::size(kFieldNames)];
    const size_t count = std::min(named_fields.size(), std::size(fields));
    for (size_t i = 0; i < count; ++i)
      prepare(fields[i] = field_named(nb::cast<std::string_view>(part_of(i, 1))));
    const size_t plain = static_cast<size_t>(
        std::find_if(fields, fields + count, [](Field f) { return f >= kOffsets; }) - fields);
    const nb::object all =
        new_array(nb::make_tuple(plain, rows().size(), *even_width), [&](i64* values) {
          for (Field field : std::span(fields, plain))
            for (const Row& row : rows()) values = fill(field, row, values);
        });
    for (size_t i = 0; i < count; ++i)
      entries[part_of(i, 0)] =
          i < plain ? checked(PySequence_GetItem(all.ptr(), static_cast<Py_ssize_t>(i)))
                    : array(fields[i], false);
    return true;
  }

 private:
  const Pipeline& pipeline() const { return engine_.engine.pipeline(); }

  static void check_pairs(size_t firsts, size_t seconds) {
    if (firsts != seconds)
      throw input_error("there are " + std::to_string(firsts) + " texts but " +
                        std::to_string(seconds) + " pairs; give one for each text");
  }

  // The samples' windows count documents, since there are no tokens yet.
  std::vector<Row> gather(nb::handle firsts, nb::handle seconds, const Plan& plan) {
    columns_[0] = held_items(firsts, "texts must be a str or a list of str");
    if (!seconds.is_none()) {
      columns_[1] = held_items(seconds, "pairs must be a str or a list of str");
      check_pairs(columns_[0].size(), columns_[1].size());
    }
    std::vector<Row> samples(columns_[0].size());
    documents_.list.reserve(columns_[0].size() + columns_[1].size());
    for (size_t i = 0; i < samples.size(); ++i) {
      Row& sample = samples[i];
      sample = {i, columns_[1].size() && !columns_[1][i].is_none(), plan.add_special_tokens, {}};
      for (size_t k = 0; k < 1u + sample.is_pair; ++k) {
        const size_t first = documents_.list.size();
        const nb::handle text = PyTuple_GET_ITEM(columns_[k].ptr(), static_cast<Py_ssize_t>(i));
        if (plan.is_split_into_words)
          add_words(text, i);
        else
          engine_.add(text, i, documents_);
        sample.windows[k] = {first, documents_.list.size() - first};
        // A rendered chat is a whole prompt, which has its own BOS.
        if (sample.windows[k].size && documents_.list[first].guard) sample.takes_template = false;
      }
    }
    return samples;
  }

  void add_words(nb::handle text, size_t number) {
    held_words_.push_back(
        held_items(text, "with is_split_into_words, a text must be a list of str"));
    u32 word_number = 0;
    for (nb::handle word : held_words_.back()) {
      engine_.add(word, number, documents_);
      word_numbers_.push_back(word_number++);
    }
  }

  void align(const Plan& plan) {
    Alignment alignment;
    {
      const auto released = release_gil(documents_.chars);
      alignment =
          engine_.engine.align_batch(documents_.list, plan.parse_special, threads_, SignalPoll());
    }
    // Another thread may have done the same meanwhile, and be reading its result.
    if (std::exchange(is_aligned_, true)) return;
    // The ids are the same, and another thread may be making a list of the old ones.
    if (!tokens_.ids.empty()) alignment.ids.swap(tokens_.ids);
    tokens_ = std::move(alignment);
    for (size_t word = 0, i = 0; word < word_numbers_.size(); ++word)
      for (; i < tokens_.document_ends[word]; ++i) tokens_.words[i] = word_numbers_[word];
  }

  void prepare(Field field) {
    if (field < kWordIds) return;
    if (!is_aligned_) align(layout_->plan());
    if (tokens_.spans.size() != tokens_.ids.size())
      throw input_error("rows that were made from lengths have no offsets or word ids");
    if (field == kBytes && !bytes_) bytes_.emplace(documents_.list, tokens_);
  }

  // Writes the row's values, and returns their end.
  i64* fill(Field field, const Row& row, i64* out) const {
    const Plan& plan = layout_->plan();
    const auto repeat = [&](size_t count, i64 value) {
      out = std::fill_n(out, count * values_per_token(field), value);
    };
    const auto of_no_text = [&](i64 id, i64 type_id, i64 attention) {
      const i64 values[] = {id, type_id, attention, 1, -1, -1, -1, 0, 0};
      return values[field];
    };
    const auto on_padding = [&](size_t count) {
      repeat(count, of_no_text(plan.pad_id, plan.pad_type_id, 0));
    };
    const auto on_own = [&](const TemplatePart& part) {
      for (Id id : part.ids) repeat(1, of_no_text(id, part.type_id, 1));
    };
    const auto on_text = [&](const TemplatePart& part, const Window& window) {
      const auto [first, size, is_overflow] = window;
      if (field == kIds || field == kWordIds) {
        out = std::copy_n((field == kIds ? tokens_.ids : tokens_.words).data() + first, size, out);
      } else if (field == kTokenIndices) {
        for (size_t i = first; i < first + size; ++i) *out++ = static_cast<i64>(i);
      } else if (field >= kOffsets) {
        out = fill_spans(field, window, out);
      } else {
        const i64 type_id = is_overflow && plan.windows_keep_type_ids ? part.text : part.type_id;
        const i64 values[] = {0, type_id, 1, 0, part.text};
        repeat(size, values[field]);
      }
    };
    layout_->visit(row, on_padding, on_own, on_text);
    return out;
  }

  i64* fill_spans(Field field, const Window& window, i64* out) const {
    for (size_t i = window.first; i < window.first + window.size; ++i) {
      Span span = tokens_.spans[i];
      if (!tokens_.spaces.empty())
        span = trimmed(pipeline().post_processor, span, tokens_.spaces[i], i == window.first);
      if (field == kBytes) span = bytes_->of(i, span);
      *out++ = span.start;
      *out++ = span.end;
    }
    return out;
  }

  PythonEngine& engine_;
  const nb::object held_engine_;
  const size_t threads_ = 0;
  nb::tuple columns_[2];
  std::vector<nb::tuple> held_words_;
  std::vector<u32> word_numbers_;  // Of each document in its text, if those are words.
  Documents documents_;
  // Spans and words are missing until someone asks for them.
  Alignment tokens_;
  bool is_aligned_ = false;
  std::optional<BytePlaces> bytes_;
  std::optional<Layout> layout_;
};

// Options that are the very objects of the last call need no second check.
bool are_same_objects(const nb::tuple& one, const nb::tuple& other) {
  PyObject** items = PySequence_Fast_ITEMS(one.ptr());
  return one.size() == other.size() &&
         std::equal(items, items + one.size(), PySequence_Fast_ITEMS(other.ptr()));
}

nb::list each_row(const Rows& self, size_t Row::* member) {
  nb::list values;
  for (const Row& row : self.rows()) values.append(row.*member);
  return values;
}

// For tokens that did not come from this engine.
std::vector<std::pair<u32, u32>> trim_spans(const PythonEngine& self,
                                            const std::vector<String>& tokens,
                                            std::vector<std::pair<u32, u32>> spans) {
  const Pipeline& pipeline = self.engine.pipeline();
  for (size_t i = 0; i < std::min(tokens.size(), spans.size()); ++i) {
    const Span span = trimmed(pipeline.post_processor, {spans[i].first, spans[i].second},
                              outer_spaces(pipeline, tokens[i]), i == 0);
    spans[i] = {span.start, span.end};
  }
  return spans;
}

}  // namespace

void bind_rows(nb::module_& module, nb::class_<PythonEngine>& engine) {
  using Name = std::string_view;
  nb::class_<Rows>(module, "Rows")
      .def("__len__", [](const Rows& self) { return self.rows().size(); })
      .def_prop_ro("width", &Rows::width)
      .def("widths", [](const Rows& self) { return each_row(self, &Row::width); })
      .def("samples", [](const Rows& self) { return each_row(self, &Row::sample); })
      .def("lists", [](Rows& self, Name name) { return self.lists(field_named(name)); })
      .def("array", [](Rows& self, Name name) { return self.array(field_named(name), false); })
      .def("flat", [](Rows& self, Name name) { return self.array(field_named(name), true); })
      .def("rearrange", [](Rows& self, const nb::tuple& plan) { self.rearrange(read_plan(plan)); })
      .def("put_arrays", &Rows::put_arrays)
      .def("row", [](Rows& self, Name name, size_t index) {
        if (index >= self.rows().size()) throw nb::index_error("no such row");
        return self.list(field_named(name), self.rows()[index]);
      });
  module.def("are_same_objects", are_same_objects);
  engine.def("trim_spans", trim_spans)
      .def(
          "lay_out",
          [](nb::pointer_and_handle<PythonEngine> self, nb::handle firsts, nb::handle seconds,
             const nb::tuple& plan, nb::handle threads, bool aligned) {
            return new Rows(self, firsts, seconds, read_plan(plan), threads_of(threads), aligned);
          },
          nb::arg().none(), nb::arg().none(), nb::arg(), nb::arg().none(), nb::arg())
      .def(
          "lay_out_lengths",
          [](nb::pointer_and_handle<PythonEngine> self, const std::vector<u32>& firsts,
             const std::optional<std::vector<u32>>& seconds,
             const nb::tuple& plan) { return new Rows(self, firsts, seconds, read_plan(plan)); },
          nb::arg(), nb::arg().none(), nb::arg());
}

}  // namespace isotok

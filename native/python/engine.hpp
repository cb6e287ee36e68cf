// The engine as Python's strings reach it.
#pragma once

#include <forward_list>
#include <optional>

#include "engine/engine.hpp"
#include "python/lists.hpp"

namespace isotok {

// Below this many characters a call is over sooner than another thread could take the GIL and
// give it back.
constexpr size_t kKeepGilBelow = 1024;

inline std::optional<nb::gil_scoped_release> release_gil(size_t chars) {
  return chars < kKeepGilBelow ? std::nullopt
                               : std::optional<nb::gil_scoped_release>(std::in_place);
}

// Texts to encode. Whoever holds these keeps their strings alive.
struct Documents {
  std::vector<Document> list;
  std::forward_list<Guard> guards;
  size_t chars = 0;
};

class PythonEngine {
 public:
  PythonEngine(Pipeline pipeline, nb::callable guard_of)
      : engine(std::move(pipeline)), guard_of_(std::move(guard_of)) {}

  // Only an instance of a subclass of str can carry a guard. `guards` keeps it alive.
  Document document_of(nb::handle text, std::forward_list<Guard>& guards,
                       bool continues = false) const {
    const Source source = source_of(text);
    if (!PyUnicode_CheckExact(text.ptr())) [[unlikely]]
      if (const Guard* guard = read_guard(text, guards)) return {source, false, guard};
    return {source, continues};
  }
  // `number` names the text in an error.
  void add(nb::handle text, size_t number, Documents& documents, bool continues = false) const {
    if (!PyUnicode_Check(text.ptr()))
      throw type_error("text " + std::to_string(number) + " must be a str, not " +
                       class_name(text));
    documents.list.push_back(document_of(text, documents.guards, continues));
    documents.chars += documents.list.back().source.size;
  }

  Engine engine;
  Lists lists;

 private:
  const Guard* read_guard(nb::handle text, std::forward_list<Guard>& guards) const;

  nb::callable guard_of_;
};

// The tuple keeps the strings alive even if another thread changes the caller's list.
inline nb::tuple held_items(nb::handle texts, const char* wanted) {
  const nb::object items = is_list_or_tuple(texts) ? nb::borrow(texts) : iterator_of(texts, wanted);
  return nb::borrow<nb::tuple>(checked(PySequence_Tuple(items.ptr())));
}

// 0 stands for each usable core.
inline size_t threads_of(nb::handle count) {
  return count.is_none() ? 0 : argument<size_t>(count, "threads");
}

void bind_rows(nb::module_& module, nb::class_<PythonEngine>& engine);

}  // namespace isotok

#include "corpus/jsonl.hpp"
#include "python/convert.hpp"

namespace isotok {
namespace {

nb::object feed(JsonlScanner& scanner, const nb::bytes& block) {
  const std::string_view bytes = view_of(block);
  const JsonlScanner::Found* found;
  {
    const nb::gil_scoped_release release;
    found = &scanner.feed(bytes);
  }
  nb::list texts, bad;
  for (const JsonlScanner::Text& text : found->texts) {
    const nb::object made = checked(
        PyUnicode_New(static_cast<Py_ssize_t>(text.size), std::min<Char>(text.bits, 0x10FFFF)));
    if (text.size)
      std::memcpy(PyUnicode_DATA(made.ptr()), &found->storage[text.offset],
                  text.end() - text.offset);
    texts.append(made);
  }
  for (const auto& [line, reason, lacks_field] : found->bad)
    bad.append(nb::make_tuple(line, checked(decode_utf8(reason, "replace")), lacks_field));
  return nb::make_tuple(texts, found->is_open, found->drops_open, bad);
}

}  // namespace

void bind_corpus(nb::module_& module) {
  nb::class_<JsonlScanner>(module, "JsonlScanner")
      .def(nb::init<const String&>())
      .def("feed", feed)
      .def_prop_ro("lines", &JsonlScanner::lines);
}

}  // namespace isotok

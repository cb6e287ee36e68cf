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
  size_t start = 0;
  for (size_t end : found->ends) {
    texts.append(to_str({found->chars.data() + start, end - start}));
    start = end;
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

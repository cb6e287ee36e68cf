// Joins a chat template's texts with their provenance, and pays for them. isotok/chat/ has the
// rules.
#include <cstring>

#include "python/chat_data.hpp"

namespace isotok {
namespace {

using namespace nb::literals;
using Clock = std::chrono::steady_clock;

constexpr Py_ssize_t kLongText = 10'000;

nb::handle provenance_slot() {
  static const nb::handle name = PyUnicode_InternFromString("_provenance");
  return name;
}

// The counter in a `Budget`, whose methods it calls for all that is not routine.
class Meter {
 public:
  Meter(Py_ssize_t largest, Py_ssize_t total) : largest(largest), chars_left(total) {}

  bool spend(Py_ssize_t chars) {
    chars_left -= std::min(chars, largest + 1);
    if (chars > largest || chars_left < 0) [[unlikely]]
      nb::find(this).attr("refuse")(chars);
    if (const auto now = Clock::now(); now > next_look_) [[unlikely]] {
      next_look_ = now + kBetweenLooks;
      nb::find(this).attr("look_at_clock")();
    }
    return true;
  }

  nb::handle read(nb::handle value) {
    spend(PyUnicode_Check(value.ptr()) ? length_of(value) : 0);
    return value;
  }

  nb::object made(nb::handle value) {
    int overflows = 0;
    if (PyLong_Check(value.ptr())) {
      PyLong_AsLongLongAndOverflow(value.ptr(), &overflows);
    } else if (!PyUnicode_Check(value.ptr()) && !value.is_none()) {
      overflows = 1;
    }
    return nb::borrow(read(overflows ? nb::find(this).attr("measured")(value) : nb::borrow(value)));
  }

  // `parts` holds texts, and tuples of texts. `tracked` is the class of a text with provenance.
  nb::object concat(nb::handle parts, nb::handle tracked) {
    const auto [text, provenance, is_tracked] = join(parts, tracked);
    if (!is_tracked) return text;
    const nb::object result = tracked(text);
    nb::setattr(result, provenance_slot(), provenance);
    if (length_of(text) > kLongText) nb::find(this).attr("refund_when_freed")(result);
    return result;
  }

  struct Joined {
    nb::object text, provenance;
    bool is_tracked;
  };

  Joined join(nb::handle parts, nb::handle tracked) {
    const nb::object held = checked(PySequence_Fast(parts.ptr(), "only texts can be joined"));
    const auto each_text = [&](auto visit) {
      for (PyObject* const& part : items_of(held))
        for (PyObject* text : PyTuple_CheckExact(part) ? items_of(part) : Items(&part, 1))
          visit(text, length_of_text(text));
    };
    Py_ssize_t size = 0, done = 0;
    Py_UCS4 widest = 0;
    each_text([&](PyObject* text, Py_ssize_t length) {
      size += length;
      widest = std::max<Py_UCS4>(widest, PyUnicode_MAX_CHAR_VALUE(text));
    });
    spend(size);

    const nb::object joined = checked(PyUnicode_New(size, widest));
    const nb::object provenance = checked(PyBytes_FromStringAndSize(nullptr, size));
    bool is_tracked = false;
    each_text([&](PyObject* text, Py_ssize_t length) {
      if (length == 0) return;
      if (PyUnicode_CopyCharacters(joined.ptr(), done, text, 0, length) < 0)
        throw nb::python_error();
      char* bytes = PyBytes_AS_STRING(provenance.ptr()) + std::exchange(done, done + length);
      const bool may_have = !PyUnicode_CheckExact(text) && nb::isinstance(text, tracked);
      const nb::object own =
          may_have ? nb::getattr(text, provenance_slot(), nb::none()) : nb::none();
      if (PyBytes_Check(own.ptr()) && PyBytes_GET_SIZE(own.ptr()) == length) {
        std::memcpy(bytes, PyBytes_AS_STRING(own.ptr()), static_cast<size_t>(length));
        is_tracked = true;
      } else {
        std::memset(bytes, 0, static_cast<size_t>(length));
      }
    });
    return {joined, provenance, is_tracked};
  }

  Py_ssize_t largest, chars_left;

 private:
  static constexpr std::chrono::milliseconds kBetweenLooks{100};

  static Py_ssize_t length_of_text(PyObject* text) {
    if (!PyUnicode_Check(text))
      throw nb::type_error(("expected a str, not " + class_name(text)).c_str());
    return length_of(text);
  }

  Clock::time_point next_look_ = Clock::now() + kBetweenLooks;
};

// Subclasses other than `tracked`, such as Markup, give `+` another meaning.
bool are_texts(nb::tuple terms, nb::handle tracked) {
  return std::ranges::all_of(items_of(terms), [&](nb::handle term) {
    return PyUnicode_CheckExact(term.ptr()) || term.type().is(tracked);
  });
}

// The runs of bytes whose lowest bit is clear.
nb::object untrusted_spans(nb::bytes provenance) {
  const std::string_view bytes = view_of(provenance);
  const auto run_end = [&](size_t at, u64 bit) {
    constexpr u64 kLowest = 0x0101010101010101;
    for (u64 word; at + 8 <= bytes.size(); at += 8) {
      std::memcpy(&word, &bytes[at], 8);
      if ((word & kLowest) != bit * kLowest) break;
    }
    while (at < bytes.size() && (bytes[at] & 1u) == bit) ++at;
    return at;
  };
  nb::list spans;
  for (size_t start, end = 0; (start = run_end(end, 1)) < bytes.size();) {
    const nb::tuple span = nb::make_tuple(start, end = run_end(start, 0));
    // Two integers are in no cycle, so the collector need not look at them.
    PyObject_GC_UnTrack(span.ptr());
    spans.append(span);
  }
  return checked(PyList_AsTuple(spans.ptr()));
}

}  // namespace

void bind_chat(nb::module_& module) {
  nb::class_<Meter>(module, "Meter")
      .def(nb::init<Py_ssize_t, Py_ssize_t>())
      .def_ro("largest", &Meter::largest)
      .def_rw("chars_left", &Meter::chars_left)
      .def("spend", &Meter::spend)
      .def("read", &Meter::read, "value"_a.none())
      .def("made", &Meter::made, "value"_a.none())
      .def("concat", &Meter::concat)
      .def("join", [](Meter& self, nb::handle parts, nb::handle tracked) {
        const Meter::Joined joined = self.join(parts, tracked);
        return nb::make_tuple(joined.text, joined.provenance);
      });
  module.def("are_texts", are_texts).def("untrusted_spans", untrusted_spans);
}

}  // namespace isotok

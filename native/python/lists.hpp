// Numbers as Python's lists. Making an object takes longer than encoding a token, so those that
// come again are kept. The GIL guards them.
#pragma once

#include "python/convert.hpp"

namespace isotok {

// Kept objects by a number. The table and the objects are mostly out of the processor's cache, so a
// block of each is asked for at once.
class KeptObjects {
 public:
  // Item `i` is `make(i)`, which is kept as `number(i)` unless that is `limit` or more.
  nb::object list(size_t size, size_t limit, auto number, auto make) {
    size_t needed = 0;
    for (size_t i = 0; i < size; ++i)
      needed = std::max(needed, std::min<size_t>(number(i), limit) + 1);
    if (needed > kept_.size()) kept_.resize(needed);
    nb::object list = checked(PyList_New(static_cast<Py_ssize_t>(size)));
    PyObject** items = PySequence_Fast_ITEMS(list.ptr());
    const auto slot = [&](size_t i) { return &kept_[std::min<size_t>(number(i), limit)]; };
    for (size_t first = 0; first < size; first += kBlock) {
      const size_t end = std::min(first + kBlock, size);
      if (first % kBetweenSignals == kBetweenSignals - kBlock && PyErr_CheckSignals() != 0)
        throw nb::python_error();
      for (size_t i = first; i < end; ++i) prefetch(slot(i));
      for (size_t i = first; i < end; ++i) prefetch(slot(i)->ptr());
      for (size_t i = first; i < end; ++i) {
        if (slot(i)->is_valid()) [[likely]] {
          items[i] = slot(i)->inc_ref().ptr();
          continue;
        }
        // This can run a finaliser, and so another thread that moves the table.
        items[i] = make(i).release().ptr();
        if (number(i) < limit) *slot(i) = nb::borrow(items[i]);
      }
    }
    return list;
  }

 private:
  static constexpr size_t kBlock = 128, kBetweenSignals = size_t{1} << 18;

  std::vector<nb::object> kept_;
};

class Lists {
 public:
  nb::object ids(std::span<const Id> ids) {
    return integers_.list(
        ids.size(), kKeptNumbers, [=](size_t i) { return ids[i]; },
        [=](size_t i) { return nb::int_(ids[i]); });
  }

  nb::object numbers(std::span<const std::int64_t> values, bool negative_is_none) {
    const auto make = [=](size_t i) -> nb::object {
      if (negative_is_none && values[i] < 0) return nb::none();
      return nb::int_(values[i]);
    };
    return integers_.list(
        values.size(), kKeptNumbers, [=](size_t i) { return static_cast<size_t>(values[i]); },
        make);
  }

  // `places` has a start and an end for each span.
  nb::object spans(std::span<const std::int64_t> places) {
    const auto number = [=](size_t i) {
      const size_t start = static_cast<size_t>(places[2 * i]),
                   size = static_cast<size_t>(places[2 * i + 1]) - start;
      return start < kKeptStarts && size < kKeptSizes ? size * kKeptStarts + start
                                                      : kKeptSizes * kKeptStarts;
    };
    nb::object last_end;
    size_t last = 0;
    const auto make = [&](size_t i) {
      const bool follows = last_end.is_valid() && places[2 * i] == places[2 * last + 1];
      const nb::object start = follows ? last_end : nb::int_(places[2 * i]);
      last_end = nb::int_(places[2 * (last = i) + 1]);
      nb::object span = checked(PyTuple_Pack(2, start.ptr(), last_end.ptr()));
      // Two integers are in no cycle, so the collector need not look at them.
      PyObject_GC_UnTrack(span.ptr());
      return span;
    };
    return spans_.list(places.size() / 2, kKeptSizes * kKeptStarts, number, make);
  }

 private:
  // The spans take 8 MB if all of them occur.
  static constexpr size_t kKeptNumbers = size_t{1} << 19, kKeptStarts = 4096, kKeptSizes = 16;

  KeptObjects integers_, spans_;
};

}  // namespace isotok

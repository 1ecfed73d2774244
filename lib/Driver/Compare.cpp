// Compares a buffer with an array, element by element.

#include "Compare.h"

#include "Elements.h"

#include <cmath>

using namespace llvm;

namespace hivm {

/// Leaves room for another order of summation, and for a few roundings of the narrow types.
static double defaultTolerance(rt::ElementType type) {
  using enum rt::ElementType;
  return type == F64 || type == F32 ? 1e-4 : type == F16 ? 2e-3 : type == BF16 ? 2e-2 : 0;
}

static std::string describeIndex(int64_t flat, ArrayRef<int64_t> shape) {
  SmallVector<int64_t> index(shape.size());
  for (size_t d = shape.size(); d-- > 0; flat /= shape[d])
    index[d] = flat % shape[d];
  return formatv("[{0}]", make_range(index.begin(), index.end()));
}

std::vector<std::string> compare(const rt::Buffer &buffer, rt::ElementType type,
                                 const NpyArray &expected, std::optional<double> rtol,
                                 std::optional<double> atol) {
  // Packed elements are compared as the bytes that the file holds.
  if (rt::bitWidth(type) < 8)
    type = rt::ElementType::U8;
  int64_t size = buffer.contents().size() / expected.itemBytes();
  if (size > expected.size() || (size < expected.size() && !buffer.grows()))
    return {formatv("in size: it has {0} elements, and the file {1}", size, expected.size())};

  double relative = rtol.value_or(defaultTolerance(type));
  double absolute = atol.value_or(defaultTolerance(type));
  // A buffer that grows is zero beyond what the kernel touched.
  auto actual = [&](int64_t at) {
    return at < size ? readElement(buffer.contents().data(), at, type) : 0;
  };
  auto wanted = [&](int64_t at) { return readElement(expected.data.data(), at, type); };

  int64_t count = 0, first = 0, last = 0, worst = 0;
  long double largest = -1;
  for (int64_t at = 0; at < expected.size(); ++at) {
    long double a = actual(at), b = wanted(at), error = std::abs(a - b);
    if (a == b || (std::isnan(a) && std::isnan(b)) ||
        (std::isfinite(error) && error <= absolute + relative * std::abs(b)))
      continue;
    first = count++ ? first : at;
    last = at;
    if (!std::isnan(largest) && !(error <= largest)) {
      largest = error;
      worst = at;
    }
  }
  if (!count)
    return {};

  auto number = [&](long double value) {
    std::string text;
    raw_string_ostream(text) << format(rt::isFloat(type) ? "%.9Lg" : "%.0Lf", value);
    return text;
  };
  auto describe = [&](int64_t at) {
    return formatv("at {0}: got {1}, expected {2}", describeIndex(at, expected.shape),
                   number(actual(at)), number(wanted(at)))
        .str();
  };
  return {formatv("in {0} of {1} elements, from {2} to {3} (rtol {4}, atol {5})", count,
                  expected.size(), describeIndex(first, expected.shape),
                  describeIndex(last, expected.shape), formatv("{0:e1}", relative),
                  formatv("{0:e1}", absolute)),
          "the first difference is " + describe(first),
          "the largest is " + number(largest) + ", " + describe(worst)};
}

} // namespace hivm

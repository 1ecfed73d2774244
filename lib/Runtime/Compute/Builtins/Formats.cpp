// HiFloat8, and the float of 4 bits that has one for its exponent.

#include "Formats.h"

#include <algorithm>
#include <cmath>
#include <numeric>

using namespace hivm;
using sem::cce::Format;

constexpr uint8_t kHiSign = 0x80, kHiNaN = 0x80, kHiInfinity = 0x6f;

/// A prefix says how many bits the exponent has, and the fraction gets the rest. The exponent has a
/// sign and a hidden leading one. Infinity has the bits of the largest magnitude.
static double hiMagnitude(unsigned bits) {
  if (bits < 8)
    return bits ? std::ldexp(1, int(bits) - 23) : 0;
  int width = bits >= 0x60 ? 4 : bits >= 0x40 ? 3 : bits >= 0x20 ? 2 : bits >= 0x10 ? 1 : 0;
  int fractionBits = std::min(3, 5 - width), exponent = 0;
  if (width) {
    unsigned field = bits >> fractionBits & ((1u << width) - 1), top = 1u << (width - 1);
    exponent = field & top ? -int(field) : int(field | top);
  }
  unsigned one = 1u << fractionBits;
  return std::ldexp(one | (bits & (one - 1)), exponent - fractionBits);
}

static uint64_t encodeHi(double value, bool saturates) {
  static const auto kAscending = [] {
    std::array<std::pair<double, uint8_t>, kHiSign> all;
    for (uint8_t bits = 0; bits < kHiSign; ++bits)
      all[bits] = {hiMagnitude(bits), bits};
    std::ranges::sort(all);
    return all;
  }();
  if (std::isnan(value))
    return kHiNaN;
  double magnitude = std::abs(value);
  const auto *above = std::lower_bound(kAscending.begin() + 1, kAscending.end() - 1 - saturates,
                                       std::pair(magnitude, uint8_t(0)));
  uint8_t bits = above[magnitude < std::midpoint(above[-1].first, above->first) ? -1 : 0].second;
  return bits && value < 0 ? bits | kHiSign : bits;
}

double rt::decodeFloat(Format format, uint64_t bits) {
  if (format.isInIR())
    return decodeFloat(ElementType(format.code), bits);
  if (format.code == Format::kF4E1M2)
    return double(bits & 7) / (bits & 8 ? -4 : 4);
  unsigned rest = bits % kHiSign;
  double magnitude = bits == kHiNaN ? NAN : rest == kHiInfinity ? HUGE_VAL : hiMagnitude(rest);
  return bits & kHiSign ? -magnitude : magnitude;
}

uint64_t rt::encodeFloat(Format format, double value, Conversion how) {
  if (format.isInIR())
    return encodeFloat(ElementType(format.code), value, how);
  if (format.code == Format::kHiFloat8)
    return encodeHi(value, how.saturates);
  if (std::isnan(value))
    return 0;
  double quarters = std::abs(roundToInteger(4 * value, how.rounding));
  return uint64_t(std::min(quarters, 7.0)) | (std::signbit(value) ? 8 : 0);
}

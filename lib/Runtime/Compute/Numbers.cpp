// Single elements: their bits in memory, their values, and conversions with every rounding mode.

#include "Numbers.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

using namespace hivm;
using namespace hivm::rt;

namespace {

struct Format {
  int fractionBits;
  int minExponent;
  /// The bits of the largest finite value, of what an overflow becomes, and of a NaN.
  uint64_t largest, overflow, nan;
};

Format formatOf(ElementType type) {
  switch (type) {
  case ElementType::F4E2M1:
    return {1, 0, 0x7, 0x7, 0};
  case ElementType::F8E4M3:
    return {3, -6, 0x7e, 0x7f, 0x7f};
  case ElementType::F8E5M2:
    return {2, -14, 0x7b, 0x7c, 0x7e};
  case ElementType::F16:
    return {10, -14, 0x7bff, 0x7c00, 0x7e00};
  case ElementType::BF16:
    return {7, -126, 0x7f7f, 0x7f80, 0x7fc0};
  default:
    return {23, -126, 0x7f7fffff, 0x7f800000, 0x7fc00000};
  }
}

/// f8E8M0FNU is a bare exponent, with no sign and no zero.
constexpr int kScaleBias = 127;
constexpr uint64_t kScaleNaN = 0xff;

uint64_t encodeScale(double value, Conversion how) {
  if (std::isnan(value) || value < 0)
    return kScaleNaN;
  int exponent = std::clamp(std::ilogb(value), -kScaleBias, kScaleBias + 1);
  exponent += roundToInteger(std::ldexp(value, -exponent), how.rounding) >= 2;
  return std::min<uint64_t>(exponent + kScaleBias, kScaleNaN - how.saturates);
}

/// Rounds to odd, so that a second rounding to a narrower type is still correct.
double toDouble(__int128 value) {
  auto magnitude = uint64_t(value < 0 ? -value : value);
  uint64_t lost = (uint64_t(1) << std::max(int(std::bit_width(magnitude)) - 53, 0)) - 1;
  if (magnitude & lost)
    magnitude = (magnitude & ~lost) | (lost + 1);
  return value < 0 ? -double(magnitude) : double(magnitude);
}

uint64_t encodeInteger(ElementType type, __int128 value, bool saturates) {
  unsigned width = bitWidth(type);
  if (saturates && type == ElementType::I1)
    return value != 0;
  if (saturates) {
    __int128 lowest = isSignedInteger(type) ? -(__int128(1) << (width - 1)) : 0;
    value = std::clamp(value, lowest, lowest + (__int128(1) << width) - 1);
  }
  return uint64_t(value) << (64 - width) >> (64 - width);
}

} // namespace

double rt::roundToInteger(double value, Rounding rounding) {
  switch (rounding) {
  case Rounding::NearestEven:
    return std::rint(value);
  case Rounding::NearestAway:
    return std::round(value);
  case Rounding::Down:
    return std::floor(value);
  case Rounding::Up:
    return std::ceil(value);
  case Rounding::TowardZero:
    return std::trunc(value);
  case Rounding::Odd:
    break;
  }
  return std::fmod(std::floor(value), 2) != 0 ? std::floor(value) : std::ceil(value);
}

double rt::decodeFloat(ElementType type, uint64_t bits) {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  if (type == ElementType::F32)
    return std::bit_cast<float>(uint32_t(bits));
  if (type == ElementType::F64)
    return std::bit_cast<double>(bits);
  if (type == ElementType::F8E8M0)
    return uint8_t(bits) == kScaleNaN ? nan : std::ldexp(1.0, uint8_t(bits) - kScaleBias);
  Format format = formatOf(type);
  uint64_t sign = uint64_t(1) << (bitWidth(type) - 1), magnitude = bits & (sign - 1);
  int exponent = std::max(int(magnitude >> format.fractionBits) - 1, 0);
  double value = std::ldexp(double(magnitude - (uint64_t(exponent) << format.fractionBits)),
                            exponent + format.minExponent - format.fractionBits);
  if (magnitude > format.largest)
    value = magnitude == format.overflow && magnitude != format.nan ? HUGE_VAL : nan;
  return bits & sign ? -value : value;
}

uint64_t rt::encodeFloat(ElementType type, double value, Conversion how) {
  if (type == ElementType::F64)
    return std::bit_cast<uint64_t>(value);
  if (type == ElementType::F32 && how.rounding == Rounding::NearestEven && !how.saturates)
    return std::bit_cast<uint32_t>(float(value));
  if (type == ElementType::F8E8M0)
    return encodeScale(value, how);
  Format format = formatOf(type);
  if (std::isnan(value))
    return format.nan;
  bool negative = std::signbit(value);
  uint64_t sign = uint64_t(negative) << (bitWidth(type) - 1);
  if (std::isinf(value))
    return sign | (how.saturates ? format.largest : format.overflow);

  // The leading one of the significand carries into the exponent field.
  int exponent = std::max(std::ilogb(value), format.minExponent);
  double scaled = roundToInteger(std::ldexp(value, format.fractionBits - exponent), how.rounding);
  uint64_t magnitude =
      (uint64_t(exponent - format.minExponent) << format.fractionBits) + uint64_t(std::abs(scaled));
  if (magnitude <= format.largest)
    return sign | magnitude;
  bool staysFinite = how.saturates || how.rounding == Rounding::TowardZero ||
                     how.rounding == Rounding::Odd ||
                     how.rounding == (negative ? Rounding::Up : Rounding::Down);
  return sign | (staysFinite ? format.largest : format.overflow);
}

uint64_t rt::convert(uint64_t bits, ElementType from, ElementType to, Conversion how) {
  if (!isFloat(from)) {
    __int128 value = from == ElementType::U64 ? __int128(bits) : decodeInteger(from, bits);
    if (!isFloat(to))
      return encodeInteger(to, value, how.saturates);
    return encodeFloat(to, to == ElementType::F64 ? double(value) : toDouble(value), how);
  }
  double value = decodeFloat(from, bits);
  if (isFloat(to))
    return encodeFloat(to, value, how);
  if (to == ElementType::I1)
    return value != 0;
  value = std::isnan(value) ? 0 : roundToInteger(value, how.rounding);
  __int128 integer =
      std::abs(value) < 0x1p62 ? int64_t(value) : __int128(std::clamp(value, -0x1p126, 0x1p126));
  return encodeInteger(to, integer, how.saturates);
}

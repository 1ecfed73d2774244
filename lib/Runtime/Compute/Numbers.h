// Single elements: their bits in memory, their values, and conversions with every rounding mode.

#pragma once

#include "hivm/Runtime/View.h"

#include <cstddef>
#include <cstring>

namespace hivm::rt {

using hivm::isSignedInteger, hivm::unsignedOf, hivm::bitsOf;
using hivm::Rounding, hivm::roundingNamed;

/// The `width` bits from bit `at` of `memory`, where `at` is a multiple of `width` or of 8.
inline uint64_t loadBits(const std::byte *memory, int64_t at, unsigned width) {
  auto load = [&](auto value) {
    std::memcpy(&value, memory + (at >> 3), sizeof value);
    return uint64_t(value);
  };
  switch (width) {
  case 64:
    return load(uint64_t());
  case 32:
    return load(uint32_t());
  case 16:
    return load(uint16_t());
  default:
    return load(uint8_t()) >> (at & 7) & ((1u << width) - 1);
  }
}

inline void storeBits(std::byte *memory, int64_t at, unsigned width, uint64_t bits) {
  auto store = [&](auto value) { std::memcpy(memory + (at >> 3), &value, sizeof value); };
  switch (width) {
  case 64:
    return store(bits);
  case 32:
    return store(uint32_t(bits));
  case 16:
    return store(uint16_t(bits));
  default:
    unsigned mask = ((1u << width) - 1) << (at & 7);
    return store(uint8_t((unsigned(memory[at >> 3]) & ~mask) | (bits << (at & 7) & mask)));
  }
}

double roundToInteger(double value, Rounding rounding);

/// An integer's bits, extended by its signedness. `i1` is 0 or 1.
constexpr int64_t decodeInteger(ElementType type, uint64_t bits) {
  unsigned unused = 64 - bitWidth(type);
  return isSignedInteger(type) ? int64_t(bits << unused) >> unused
                               : int64_t(bits << unused >> unused);
}

/// The value of a float, exactly.
double decodeFloat(ElementType type, uint64_t bits);

struct Conversion {
  Rounding rounding = Rounding::NearestEven;
  /// A value out of range becomes the nearest finite one. Otherwise an integer wraps, and a float
  /// overflows as IEEE 754 says.
  bool saturates = false;
};

uint64_t encodeFloat(ElementType type, double value, Conversion how = {});

/// Converts between any two types. NaN becomes the integer 0. As `i1`, a float or a saturating
/// integer is whether it is not zero.
uint64_t convert(uint64_t bits, ElementType from, ElementType to, Conversion how = {});

} // namespace hivm::rt

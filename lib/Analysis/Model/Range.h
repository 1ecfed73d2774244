// A set of integers: those in an interval that leave one remainder.

#pragma once

#include "llvm/ADT/Hashing.h"

#include <cstdint>

namespace hivm::model {

/// A bound this large means that there is none.
inline constexpr int64_t kInfinity = int64_t(1) << 62;

/// Every operation returns a superset of the exact result.
struct Range {
  int64_t low = -kInfinity;
  int64_t high = kInfinity;
  /// 0 for a single value, which `residue` then holds.
  int64_t modulus = 1;
  int64_t residue = 0;

  static Range of(__int128 low, __int128 high, __int128 modulus = 1, __int128 residue = 0);
  static Range exactly(__int128 value) { return of(value, value); }
  static Range atLeast(int64_t low) { return of(low, kInfinity); }
  static Range atMost(int64_t high) { return of(-kInfinity, high); }
  static Range congruent(int64_t residue, int64_t modulus) {
    return of(-kInfinity, kInfinity, modulus, residue);
  }
  static Range none() { return {1, 0, 1, 0}; }

  bool isEmpty() const { return low > high; }
  bool isConstant() const { return low == high; }
  bool isBounded() const { return low > -kInfinity && high < kInfinity; }
  bool contains(int64_t value) const { return !meet(exactly(value)).isEmpty(); }
  bool within(int64_t first, int64_t last) const { return low >= first && high <= last; }
  /// Whether all members are signed integers of `width` bits, which is less than 63.
  bool fits(unsigned width) const {
    return within(-(int64_t(1) << (width - 1)), (int64_t(1) << (width - 1)) - 1);
  }
  bool hasAtMost(int64_t count) const {
    return isConstant() || (isBounded() && (high - low) / modulus < count);
  }
  /// Whether all members leave the same remainder when divided by `divisor`.
  bool fixesResidue(int64_t divisor) const { return modulus % divisor == 0; }

  Range meet(const Range &other) const;
  Range join(const Range &other) const;
  Range operator+(const Range &other) const;
  Range operator*(const Range &other) const;
  Range floorDiv(const Range &divisor) const;
  Range mod(const Range &divisor) const;
  Range min(const Range &other) const;
  Range max(const Range &other) const;
  Range wrap(unsigned width) const;
  /// The values `x` for which `factor * x` is a member.
  Range divideExactly(int64_t factor) const;
  /// One of finitely many ranges: no bound beyond `limit`, and no residue but that by `period`.
  Range widen(int64_t limit, int64_t period) const;

  bool operator==(const Range &) const = default;
  friend llvm::hash_code hash_value(const Range &range) {
    return llvm::hash_combine(range.low, range.high, range.modulus, range.residue);
  }
};

} // namespace hivm::model

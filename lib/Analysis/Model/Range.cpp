// Arithmetic on ranges.

#include "Range.h"

#include <algorithm>
#include <numeric>

namespace hivm::model {
namespace {

using Int128 = __int128;

Int128 floorMod(Int128 value, Int128 divisor) {
  Int128 rest = value % divisor;
  return rest < 0 ? rest + divisor : rest;
}

Int128 gcd(Int128 a, Int128 b) {
  while (b != 0)
    a = std::exchange(b, a % b);
  return a < 0 ? -a : a;
}

bool isInfinite(int64_t bound) { return bound <= -kInfinity || bound >= kInfinity; }

Int128 addBounds(int64_t a, int64_t b) {
  return isInfinite(a) ? a : isInfinite(b) ? b : Int128(a) + b;
}

Int128 divideBound(int64_t bound, int64_t divisor) {
  return isInfinite(bound) ? bound : (bound - floorMod(bound, divisor)) / divisor;
}

} // namespace

Range Range::of(Int128 low, Int128 high, Int128 modulus, Int128 residue) {
  if (low > high)
    return none();
  if (modulus == 0)
    return residue < low || residue > high ? none() : of(residue, residue);
  low = std::clamp<Int128>(low, -kInfinity, kInfinity - 1);
  high = std::clamp<Int128>(high, 1 - kInfinity, kInfinity);
  if (modulus >= kInfinity)
    modulus = 1;
  if (modulus == 1) {
    residue = 0;
  } else {
    residue = floorMod(residue, modulus);
    if (low > -kInfinity)
      low = std::min<Int128>(low + floorMod(residue - low, modulus), kInfinity - 1);
    if (high < kInfinity)
      high = std::max<Int128>(high - floorMod(high - residue, modulus), 1 - kInfinity);
  }
  if (low > high)
    return none();
  if (low == high)
    return {int64_t(low), int64_t(low), 0, int64_t(low)};
  return {int64_t(low), int64_t(high), int64_t(modulus), int64_t(residue)};
}

Range Range::meet(const Range &other) const {
  int64_t first = std::max(low, other.low), last = std::min(high, other.high);
  if (first > last)
    return none();
  const Range &coarse = modulus > other.modulus ? *this : other;
  const Range &fine = modulus > other.modulus ? other : *this;
  if (fine.modulus <= 1)
    return of(first, last, std::max<int64_t>(coarse.modulus, 1), coarse.residue);
  int64_t common = std::gcd(modulus, other.modulus);
  if ((residue - other.residue) % common != 0)
    return none();
  // The Chinese remainder, by search: the moduli that matter are small.
  int64_t steps = fine.modulus / common;
  for (int64_t step = 0; steps <= 64 && step < steps; ++step) {
    Int128 candidate = coarse.residue + Int128(step) * coarse.modulus;
    if (candidate % fine.modulus == fine.residue)
      return of(first, last, Int128(coarse.modulus) * steps, candidate);
  }
  return of(first, last, coarse.modulus, coarse.residue);
}

Range Range::join(const Range &other) const {
  if (isEmpty() || other.isEmpty())
    return isEmpty() ? other : *this;
  return of(std::min(low, other.low), std::max(high, other.high),
            gcd(gcd(modulus, other.modulus), Int128(residue) - other.residue), residue);
}

Range Range::operator+(const Range &other) const {
  if (isEmpty() || other.isEmpty())
    return none();
  return of(addBounds(low, other.low), addBounds(high, other.high),
            std::gcd(modulus, other.modulus), Int128(residue) + other.residue);
}

Range Range::operator*(const Range &other) const {
  if (isEmpty() || other.isEmpty())
    return none();
  auto [first, last] = std::minmax({Int128(low) * other.low, Int128(low) * other.high,
                                    Int128(high) * other.low, Int128(high) * other.high});
  Int128 period = gcd(gcd(Int128(modulus) * other.modulus, Int128(modulus) * other.residue),
                      Int128(other.modulus) * residue);
  return of(first, last, period, Int128(residue) * other.residue);
}

Range Range::floorDiv(const Range &divisor) const {
  if (isEmpty() || divisor.isEmpty())
    return none();
  if (divisor.low < 0 || divisor.high == 0)
    return {};
  if (!divisor.isConstant())
    return of(std::min<int64_t>(low, 0), std::max<int64_t>(high, 0));
  int64_t by = divisor.low;
  if (!fixesResidue(by))
    return of(divideBound(low, by), divideBound(high, by));
  return of(divideBound(low, by), divideBound(high, by), modulus / by, divideBound(residue, by));
}

Range Range::mod(const Range &divisor) const {
  if (isEmpty() || divisor.isEmpty())
    return none();
  if (divisor.low < 0 || divisor.high == 0)
    return {};
  if (!divisor.isConstant())
    return of(0, divisor.high == kInfinity ? kInfinity : divisor.high - 1);
  int64_t by = divisor.low;
  if (isBounded() && divideBound(low, by) == divideBound(high, by))
    return *this + exactly(floorMod(low, by) - low);
  return of(0, by - 1, std::gcd(modulus, by), residue);
}

Range Range::min(const Range &other) const {
  if (isEmpty() || other.isEmpty())
    return none();
  if (high <= other.low || other.high <= low)
    return high <= other.low ? *this : other;
  return join(other).meet(atMost(std::min(high, other.high)));
}

Range Range::max(const Range &other) const {
  Range minusOne = exactly(-1);
  return (*this * minusOne).min(other * minusOne) * minusOne;
}

Range Range::wrap(unsigned width) const {
  int64_t half = int64_t(1) << (width - 1);
  return (*this + exactly(half)).mod(exactly(2 * half)) + exactly(-half);
}

Range Range::divideExactly(int64_t factor) const {
  if (factor < 0)
    return (*this * exactly(-1)).divideExactly(-factor);
  return factor == 1 ? *this : meet(congruent(0, factor)).floorDiv(exactly(factor));
}

Range Range::widen(int64_t limit, int64_t period) const {
  int64_t first = low < -limit ? -kInfinity : std::min(low, limit);
  int64_t last = high >= limit ? kInfinity : std::max(high, -limit);
  return first == last ? *this : of(first, last, std::gcd(modulus, period), residue);
}

} // namespace hivm::model

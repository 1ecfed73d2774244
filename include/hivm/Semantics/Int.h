// The integer in which instructions are described: a number in a run, perhaps a term in a proof.

#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

namespace hivm::sem {

class Int;

/// Makes the terms of an engine that does not know every number. Some operand is always a term.
class Algebra {
public:
  /// Division rounds down, and the remainder is never negative. Divisors are positive.
  enum class Operator : uint8_t { Add, Multiply, Divide, Remainder, Min, Max, Equal, Less };

  virtual Int apply(Operator op, Int a, Int b) = 0;
  /// `condition` is 0 or 1.
  virtual Int select(Int condition, Int a, Int b) = 0;

protected:
  ~Algebra() = default;
};

/// Arithmetic on numbers wraps. A comparison gives 0 or 1, on which `&`, `|` and `!` work. It does
/// not convert to `bool`, so a description cannot branch on what a proof does not know.
class Int {
public:
  constexpr Int(int64_t number = 0) : value(number) {}
  /// The term that `algebra` knows by `id`.
  Int(Algebra &algebra, int64_t id) : value(id), algebra(&algebra) {}

  bool isNumber() const { return !algebra; }
  /// The number, or else the term's id.
  int64_t raw() const { return value; }
  /// Whether it is known to equal `other`.
  bool is(Int other) const { return value == other.value && algebra == other.algebra; }

  friend Int operator+(Int a, Int b) {
    return areNumbers(a, b) ? int64_t(uint64_t(a.value) + uint64_t(b.value)) : make(Op::Add, a, b);
  }
  friend Int operator*(Int a, Int b) {
    return areNumbers(a, b) ? int64_t(uint64_t(a.value) * uint64_t(b.value))
                            : make(Op::Multiply, a, b);
  }
  /// These two give 0 unless `b` is positive.
  friend Int operator/(Int a, Int b) {
    return !areNumbers(a, b) ? make(Op::Divide, a, b)
           : b.value <= 0    ? 0
                             : a.value / b.value - (a.value % b.value < 0);
  }
  friend Int operator%(Int a, Int b) {
    return !areNumbers(a, b) ? make(Op::Remainder, a, b)
           : b.value <= 0    ? 0
                             : a.value % b.value + (a.value % b.value < 0 ? b.value : 0);
  }
  friend Int min(Int a, Int b) {
    return areNumbers(a, b) ? std::min(a.value, b.value) : make(Op::Min, a, b);
  }
  friend Int max(Int a, Int b) {
    return areNumbers(a, b) ? std::max(a.value, b.value) : make(Op::Max, a, b);
  }
  friend Int operator==(Int a, Int b) {
    return areNumbers(a, b) ? a.value == b.value : make(Op::Equal, a, b);
  }
  friend Int operator<(Int a, Int b) {
    return areNumbers(a, b) ? a.value < b.value : make(Op::Less, a, b);
  }
  friend Int select(Int condition, Int a, Int b) {
    return condition.isNumber() ? (condition.value ? a : b)
           : a.is(b)            ? a
                                : condition.algebra->select(condition, a, b);
  }

  friend Int operator-(Int a) { return a * -1; }
  friend Int operator-(Int a, Int b) { return a.is(b) ? 0 : a + -b; }
  friend Int operator!(Int a) { return a == 0; }
  friend Int operator&(Int a, Int b) { return b.isNumber() ? select(b, a, 0) : select(a, b, 0); }
  friend Int operator|(Int a, Int b) { return b.isNumber() ? select(b, 1, a) : select(a, 1, b); }
  friend Int operator!=(Int a, Int b) { return !(a == b); }
  friend Int operator>(Int a, Int b) { return b < a; }
  friend Int operator<=(Int a, Int b) { return !(b < a); }
  friend Int operator>=(Int a, Int b) { return !(a < b); }
  Int &operator+=(Int other) { return *this = *this + other; }
  Int &operator*=(Int other) { return *this = *this * other; }
  Int &operator&=(Int other) { return *this = *this & other; }
  Int &operator|=(Int other) { return *this = *this | other; }

private:
  using Op = Algebra::Operator;

  static bool areNumbers(Int a, Int b) { return !a.algebra && !b.algebra; }
  static Int make(Op op, Int a, Int b);

  int64_t value;
  Algebra *algebra = nullptr;
};

inline Int clamp(Int value, Int low, Int high) { return min(max(value, low), high); }
inline Int ceilDiv(Int value, Int unit) { return (value + unit - 1) / unit; }
inline Int roundUp(Int value, Int unit) { return ceilDiv(value, unit) * unit; }
inline Int roundDown(Int value, Int unit) { return value / unit * unit; }

} // namespace hivm::sem

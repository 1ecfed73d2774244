// The scalars of a kernel as expressions over its inputs, in a normal form that makes equal values
// equal terms however they were spelled.

#pragma once

#include "Range.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <deque>
#include <optional>
#include <unordered_map>

namespace hivm::model {

using TermId = uint32_t;
using AtomId = uint32_t;
inline constexpr TermId kZero = 0;
inline constexpr TermId kOne = 1;
inline constexpr TermId kNoTerm = ~TermId(0);

/// What a value depends on.
struct Support {
  /// The leaves, sorted, and a bit for each of them modulo 64.
  llvm::SmallVector<AtomId, 4> leaves;
  uint64_t filter = 0;
  /// The value is invariant in loops nested deeper than this.
  unsigned depth = 0;
  /// The longest chain of operands.
  unsigned height = 0;
  /// Some leaf is data in memory.
  bool fromData = false;
  /// Some leaf is a `Carried` or a `VectorCounter`, so the value can differ within one iteration.
  bool variesInIteration = false;

  void add(const Support &other);
  bool has(AtomId leaf) const;
};

/// A value that is not a sum.
struct Atom {
  enum Kind : uint8_t {
    /// An argument, or the block index. `payload` says which.
    Input,
    /// The number of earlier iterations of a loop.
    Counter,
    /// Stands for all iterations of a loop at once, in the footprint of a vector function.
    VectorCounter,
    /// A variable with one assignment.
    Local,
    /// A variable with several.
    Carried,
    /// The `operands[1]` bits at bit `operands[0]` of the argument `payload`, which nothing writes.
    Load,
    Mul,
    FloorDiv,
    Mod,
    /// These two round towards zero, and never have a constant divisor.
    TruncDiv,
    TruncRem,
    Min,
    Max,
    And,
    Or,
    Xor,
    Select,
    NonNegative,
    IsZero,
    /// The operand as a signed integer of `payload` bits.
    Wrap,
    /// Some function of the operands. `payload` tells functions apart.
    Opaque,
  };
  Kind kind;
  int64_t payload = 0;
  llvm::SmallVector<TermId, 3> operands;
  /// The term that is just this atom.
  TermId term = kNoTerm;
  Range range;
  Support support;

  bool isVariable() const { return kind == Local || kind == Carried; }
};

struct Addend {
  AtomId atom;
  int64_t factor;

  bool operator==(const Addend &) const = default;
};

/// A constant plus multiples of atoms, sorted by atom.
struct Sum {
  int64_t constant = 0;
  llvm::SmallVector<Addend, 3> addends;

  int64_t factorOf(AtomId atom) const;
  bool operator==(const Sum &) const = default;
};

struct Term : Sum {
  /// Every value that it can take.
  Range range;
  Support support;
};

/// The result of an atom that has operands, given theirs.
Range apply(const Atom &atom, llvm::ArrayRef<Range> operands);

/// Owns terms. Integers are unbounded here, and a truth value is 0 or 1.
class Terms {
public:
  Terms();

  const Term &operator[](TermId term) const { return terms[term]; }
  const Atom &atom(AtomId atom) const { return atoms[atom]; }
  size_t numAtoms() const { return atoms.size(); }
  std::optional<int64_t> asConstant(TermId term) const;
  std::optional<AtomId> asAtom(TermId term) const;

  /// A new input, counter or variable.
  AtomId leaf(Atom::Kind kind, Range range, unsigned depth, int64_t payload = 0,
              bool fromData = false);
  TermId of(AtomId atom) const { return atoms[atom].term; }
  TermId constant(int64_t value);
  TermId sum(Sum sum);
  /// An atom, with no attempt to simplify it.
  TermId make(Atom::Kind kind, llvm::ArrayRef<TermId> operands, int64_t payload = 0);

  /// `a + factor * b`.
  TermId add(TermId a, TermId b, int64_t factor = 1);
  TermId sub(TermId a, TermId b) { return add(a, b, -1); }
  TermId offset(TermId a, int64_t by) { return add(a, kOne, by); }
  TermId scale(TermId a, int64_t by) { return add(kZero, a, by); }
  TermId mul(TermId a, TermId b);
  TermId floorDiv(TermId a, TermId b);
  TermId ceilDiv(TermId a, TermId b);
  TermId mod(TermId a, TermId b);
  TermId truncDiv(TermId a, TermId b);
  TermId truncRem(TermId a, TermId b);
  TermId min(TermId a, TermId b);
  TermId max(TermId a, TermId b);
  TermId bitwise(Atom::Kind kind, TermId a, TermId b);
  TermId select(TermId condition, TermId a, TermId b);
  TermId negate(TermId condition) { return sub(kOne, condition); }
  TermId both(TermId a, TermId b) { return select(a, b, kZero); }
  TermId nonNegative(TermId a);
  TermId positive(TermId a) { return nonNegative(offset(a, -1)); }
  TermId isZero(TermId a);
  TermId wrap(TermId a, unsigned width);
  /// Truth values that all hold just if `condition` does, in the order in which they were joined.
  llvm::SmallVector<TermId, 4> conjunctsOf(TermId condition);
  /// What a sum or a product would be if nothing in it overflowed.
  TermId unwrapped(TermId a);

  /// A term as `factor * form + constant`. All terms that differ only so share their form.
  struct Scaled {
    TermId form;
    int64_t factor;
    int64_t constant;
  };
  Scaled factorize(TermId term);

  /// A sum with one quotient in it, as `floor(dividend / divisor)`.
  struct Quotient {
    TermId dividend;
    int64_t divisor;
  };
  std::optional<Quotient> asQuotient(TermId term);

private:
  Range rangeOf(const Sum &sum, unsigned effort) const;

  std::deque<Term> terms;
  std::deque<Atom> atoms;
  std::unordered_multimap<size_t, TermId> termsByHash;
  std::unordered_multimap<size_t, AtomId> atomsByHash;
  std::unordered_map<TermId, TermId> unwrappedTerms;
  std::unordered_map<TermId, std::optional<Quotient>> quotients;
};

} // namespace hivm::model

// What one path through a kernel knows about its scalars, and the case splits that add to it.

#pragma once

#include "Terms.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace hivm::model {

/// A form (see `Terms::factorize`) has one of these values.
struct Fact {
  TermId form;
  Range range;

  bool operator==(const Fact &) const = default;
  friend llvm::hash_code hash_value(const Fact &fact) {
    return llvm::hash_combine(fact.form, fact.range);
  }
};

/// Sorted by form, so that paths that know the same compare equal.
using Facts = llvm::SmallVector<Fact, 0>;

/// Cases that together cover every value of `term`.
struct Split {
  TermId term;
  llvm::SmallVector<Range, 4> cases;
};

/// Reads and updates one set of facts.
class FactSolver {
public:
  FactSolver(Terms &terms, Facts &facts);

  /// Every value that the facts allow. Empty if they contradict each other.
  Range evaluate(TermId term);
  Range evaluateAtom(AtomId atom);

  /// False if the facts rule it out.
  [[nodiscard]] bool assume(TermId term, Range range);
  /// Records the value of a leaf that no fact mentions.
  void define(AtomId leaf, Range range);
  /// Adds a constant to a leaf.
  void advance(AtomId leaf, int64_t by);
  /// Drops the facts that have such an atom, but keeps what they imply for the other atoms.
  void forget(llvm::function_ref<bool(AtomId)> isGone);
  void forgetLeaf(AtomId leaf);

  /// A step towards the one value of `term`. Absent if it has one, or too many to list.
  std::optional<Split> splitValue(TermId term);
  /// A step towards the remainder of `term`.
  std::optional<Split> splitResidue(TermId term, int64_t modulus);
  /// A step towards the choices in an address: its remainders and conditions, not its indices.
  std::optional<Split> splitChoices(TermId term, llvm::function_ref<bool(const Atom &)> mayChoose);

private:
  std::optional<Split> splitChoice(AtomId atom, llvm::function_ref<bool(const Atom &)> mayChoose);
  bool assumeOfOperands(const Atom &atom, Range range);
  void record(TermId form, Range range);
  void changed();

  Terms &terms;
  Facts &facts;
  uint64_t filter = 0;
  llvm::SmallDenseMap<TermId, Range, 16> termValues;
  llvm::SmallDenseMap<AtomId, Range, 16> atomValues;
};

} // namespace hivm::model

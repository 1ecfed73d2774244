// Decides which facts an exploration keeps, and for how long. No choice here affects soundness:
// keeping less only merges paths, and keeping more only costs time.

#pragma once

#include "Model/Model.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/DenseMap.h"

namespace hivm::model {

enum class Precision : uint8_t {
  /// Keeps what ids and slots depend on, and the conditions that flags could depend on.
  Quick,
  /// Keeps those things in every loop, as for a kernel whose sync is yet to be placed.
  Slots,
  /// Keeps every condition and trip count as well.
  Thorough,
};

using Positions = std::array<unsigned, kMaxCores>;

class FactPolicy {
public:
  FactPolicy(const Model &model, Precision precision);

  /// Whether a core at one of these statements can still use a fact about the atom.
  bool isLive(AtomId atom, const Positions &positions) const;
  /// Whether facts are kept about a counter or a variable.
  bool tracks(AtomId leaf) const { return tracked[leaf]; }
  /// Whether a variable could take ever new values, so that its facts must be widened.
  bool grows(AtomId leaf) const { return growing[leaf]; }
  /// The modulus by which the remainder of a leaf matters.
  int64_t period(AtomId leaf) const { return periods[leaf]; }
  /// Below this, the exact value of a form matters.
  int64_t limit(TermId form) const { return limits.lookup(form); }
  /// Whether paths can meet at a statement.
  bool isJoin(unsigned statement) const { return joins[statement]; }
  /// Whether to split cases on a choice in the address of `access`.
  bool mayChoose(const SymbolicAccess &access, const Atom &atom) const;

private:
  bool changesFlags(unsigned begin, unsigned end) const;
  bool mayPickSlot(TermId condition) const;
  bool assignsTracked(unsigned begin, unsigned end) const;
  void demand(unsigned at);
  void demandLoop(unsigned at);
  void use(TermId term, unsigned at);
  void usePeriod(TermId term, int64_t period);
  void useValue(TermId term, int64_t limit);
  void raiseLimit(TermId form, int64_t limit);
  bool mayGrow(TermId term) const;

  const Model &model;
  Terms &terms;
  Precision precision;
  bool changed = false;
  llvm::BitVector tracked, growing, joins;
  std::vector<int64_t> periods;
  llvm::DenseMap<TermId, int64_t> limits;
  /// For each atom and core, the statement after its last use.
  std::vector<Positions> ends;
};

} // namespace hivm::model

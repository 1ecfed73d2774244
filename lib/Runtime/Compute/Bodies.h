// The makers of kernels, one for each family of ops, and what they share.

#pragma once

#include "Execution.h"

#include <functional>

namespace hivm::rt {

/// What an op does each time that it runs. Scratch operands are touched for it.
using Body = std::function<void(Execution &)>;

// Each returns null for a form of its op that is not modelled.
Body makeElementwise(const Site &site);
Body makeCast(const Site &site);
Body makeWideProduct(const Site &site);

Body makeTransfer(const Site &site);
Body makeStrideLoad(const Site &site);
Body makeStrideStore(const Site &site);

Body makeBroadcast(const Site &site);
Body makeTranspose(const Site &site);
Body makeFlip(const Site &site);
Body makeInterleave(const Site &site);
Body makeDeinterleave(const Site &site);
Body makeConcat(const Site &site);
Body makePad(const Site &site);
Body makeRange(const Site &site);

Body makeReduce(const Site &site);
Body makeScan(const Site &site);
Body makeSort(const Site &site);

Body makeGather(const Site &site);
Body makeGatherMask(const Site &site);
Body makeHistogram(const Site &site);

Body makeIndirectLoad(const Site &site);
Body makeIndirectStore(const Site &site);
Body makeIndirectAtomic(const Site &site);
Body makeAxisGather(const Site &site);
Body makeAxisScatter(const Site &site);
Body makeEmbeddingGather(const Site &site);
Body makeIndexSelect(const Site &site);

Body makeND2NZ(const Site &site);
Body makeNZ2ND(const Site &site);
Body makeLoadScale(const Site &site);
Body makeFixpipe(const Site &site);
Body makeProduct(const Site &site);

Body makeDebug(const Site &site);

/// The op's name without its dialect.
std::string_view mnemonicOf(const Site &site);
/// The indices of the operands called `name`.
std::vector<unsigned> operandsNamed(const Site &site, std::string_view name);
/// The index of an operand that the op always has.
unsigned operandNamed(const Site &site, std::string_view name);
/// 0 for a scalar.
unsigned rankOf(const Site &site, unsigned operand);
/// Whether all of `operands` are views of one rank and one element type.
bool areAlike(const Site &site, std::span<const unsigned> operands);
/// An axis that may count from the end; absent if it is out of range.
std::optional<unsigned> axisOf(int64_t axis, unsigned rank);
bool isPermutation(std::span<const int64_t> order, unsigned rank);

/// `init_out_buffer` fills the allocation behind the destination, whose extent a view does not
/// tell.
class InitialFill {
public:
  explicit InitialFill(const Site &site)
      : requested(site.attribute<int64_t>("init_out_buffer")),
        condition(site.findOperand("init_condition")) {}

  /// Makes the run incomplete if the fill would happen.
  void check(Execution &run) const;

private:
  bool requested;
  std::optional<unsigned> condition;
};

/// How a write combines with what is in memory.
struct Atomic {
  /// A name for `findArithmetic`.
  std::string_view op;
  bool isUnsigned = false;

  /// From "add", "umax" and so on. Its `op` is empty for a name that we do not know.
  static Atomic named(std::string_view kind);
  /// The mode that the control register gives to writes of `to`.
  static std::optional<Atomic> fromControl(uint64_t control, const Array &to);

  bool appliesTo(ElementType type) const { return loopFor(findArithmetic(op), type); }
  /// to = op(to, from), with `marks` as those of `from` if the run is mixed.
  void update(Execution &run, const Array &to, const Array &from, const Array &marks) const;
};

} // namespace hivm::rt

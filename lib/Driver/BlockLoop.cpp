// Finds the loop over the grid, and its step.

#include "BlockLoop.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace hivm {

/// From the block's index to the product of the grid, which is the last three parameters.
static bool runsOverGrid(scf::ForOp loop, func::FuncOp function) {
  using matchers::m_Val;
  if (function.getNumArguments() < 3)
    return false;
  auto grid = function.getArguments().take_back(3);
  auto programs =
      m_Op<arith::MulIOp>(m_Op<arith::MulIOp>(m_Val(grid[0]), m_Val(grid[1])), m_Val(grid[2]));
  return matchPattern(loop.getLowerBound(), m_Op<arith::TruncIOp>(m_Op<GetBlockIdxOp>())) &&
         matchPattern(loop.getStep(), m_Constant()) && matchPattern(loop.getUpperBound(), programs);
}

static bool isBlockIndex(OpFoldResult bound) {
  auto value = dyn_cast<Value>(bound);
  while (value && isa_and_nonnull<CastOpInterface>(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return value && value.getDefiningOp<GetBlockIdxOp>();
}

std::optional<BlockLoop> findBlockLoop(const Kernel &kernel) {
  constexpr int64_t kMaxCores = 1024;
  std::optional<BlockLoop> found;
  func::FuncOp function = kernel.aiv ? kernel.aiv : kernel.aic;
  function.walk([&](LoopLikeOpInterface loop) {
    // The compiler marks the loop, but drops the mark when it pipelines it.
    auto counted = dyn_cast<scf::ForOp>(*loop);
    if (!loop->hasAttr("autoblockify.subloop") && !(counted && runsOverGrid(counted, function)))
      return;
    found = found.value_or(BlockLoop());
    std::optional<OpFoldResult> first = loop.getSingleLowerBound(), step = loop.getSingleStep();
    if (!first || !step || !isBlockIndex(*first))
      return;
    if (int64_t cores = getConstantIntValue(*step).value_or(0); cores > 0 && cores <= kMaxCores)
      found->cores = int(cores);
  });
  return found;
}

} // namespace hivm

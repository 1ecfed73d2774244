// A loop polls if it counts nothing and leaves nothing behind, so that each turn is like the last.

#include "Polling.h"

#include "hivm/Dialect/HIVM/HIVM.h"
#include "hivm/Dialect/HIVM/TransferOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;

namespace hivm::lowering {

/// Only a load is sure to leave the same behind each time.
static bool leavesTrace(Operation *op) {
  return isa<memref::StoreOp, memref::CopyOp, CallOpInterface>(op) || isCrossCoreSync(op) ||
         (isa<DataOp>(op) && !isa<LoadOp>(op));
}

/// Whether anything is computed from the value, other than a test or a choice.
static bool feedsArithmetic(Value carried) {
  return !carried.getType().isInteger(1) && llvm::any_of(carried.getUsers(), [](Operation *user) {
    return !isa<scf::ConditionOp, scf::YieldOp, arith::CmpIOp, arith::CmpFOp, arith::SelectOp>(
        user);
  });
}

bool hasOpenEndedLoop(Operation *root) {
  return root
      ->walk([](Operation *op) {
        return isa<scf::WhileOp>(op) || op->hasSuccessors() ? WalkResult::interrupt()
                                                            : WalkResult::advance();
      })
      .wasInterrupted();
}

bool onlyWaits(scf::WhileOp loop) {
  if (llvm::any_of(loop.getBeforeArguments(), feedsArithmetic) ||
      llvm::any_of(loop.getAfterArguments(), feedsArithmetic))
    return false;
  WalkResult walk = loop.walk([](Operation *op) {
    return leavesTrace(op) ? WalkResult::interrupt() : WalkResult::advance();
  });
  return !walk.wasInterrupted();
}

} // namespace hivm::lowering

// A loop polls if it counts nothing and leaves nothing behind, so that each turn is like the last.

#include "Polling.h"

#include "hivm/Dialect/HIVM/HIVM.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;

namespace hivm::lowering {

static bool leavesTrace(Operation *op) {
  if (isa<memref::StoreOp, memref::CopyOp, CallOpInterface>(op) || isCrossCoreSync(op))
    return true;
  auto data = dyn_cast<DataOp>(op);
  if (!data)
    return false;
  FailureOr<Phases> phases = data.getPhases();
  return failed(phases) || llvm::any_of(*phases, [](const Phase &phase) {
           return llvm::any_of(phase.accesses, [](const Access &access) {
             return access.kind != AccessKind::Read &&
                    getSpace(access.operand->get().getType()) != Space::UB;
           });
         });
}

/// Whether anything is computed from the value, other than a test or a choice.
static bool feedsArithmetic(Value carried) {
  return !carried.getType().isInteger(1) && llvm::any_of(carried.getUsers(), [](Operation *user) {
    return !isa<scf::ConditionOp, scf::YieldOp, arith::CmpIOp, arith::CmpFOp, arith::SelectOp>(
        user);
  });
}

scf::WhileOp getPollingLoop(Operation *read) {
  auto loop = read->getParentOfType<scf::WhileOp>();
  if (!loop || llvm::any_of(loop.getBeforeArguments(), feedsArithmetic) ||
      llvm::any_of(loop.getAfterArguments(), feedsArithmetic))
    return nullptr;
  WalkResult walk = loop.walk([](Operation *op) {
    return leavesTrace(op) ? WalkResult::interrupt() : WalkResult::advance();
  });
  return walk.wasInterrupted() ? nullptr : loop;
}

} // namespace hivm::lowering

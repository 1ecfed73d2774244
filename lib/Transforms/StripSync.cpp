// Removes synchronisation, which gives the inserter its problem back.

#include "KeptSync.h"
#include "hivm/Dialect/HIVM/HIVM.h"
#include "hivm/Transforms/Passes.h"
#include "hivm/Transforms/Sync.h"
#include "mlir/IR/Iterators.h"

using namespace mlir;

namespace hivm {

#define GEN_PASS_DEF_STRIPSYNCPASS
#include "hivm/Transforms/Passes.h.inc"

static bool isLocalBarrier(Operation *op) {
  auto barrier = dyn_cast<SyncBlockOp>(op);
  return barrier && (barrier.getSyncBlockMode() == SyncBlockMode::BARRIER_CUBE ||
                     barrier.getSyncBlockMode() == SyncBlockMode::BARRIER_VECTOR);
}

unsigned stripSync(Operation *root, bool crossCore) {
  DenseSet<Operation *> kept = findKeptSync(root, crossCore);
  // The ops that lost a user. Other dead code is not ours to remove.
  DenseSet<Operation *> orphans;
  auto release = [&](MutableArrayRef<OpOperand> operands) {
    for (OpOperand &operand : operands)
      if (Operation *definition = operand.get().getDefiningOp())
        orphans.insert(definition);
  };

  unsigned numRemoved = 0;
  // Backwards, so that every user comes before its definition.
  root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (kept.contains(op))
      return;
    bool isSync = isPipeSync(op) || isLocalBarrier(op) || (crossCore && isCrossCoreSync(op));
    if (isSync || (orphans.contains(op) && isOpTriviallyDead(op))) {
      op->walk([&](Operation *nested) { release(nested->getOpOperands()); });
      op->erase();
      numRemoved += isSync;
    } else if (auto data = dyn_cast<DataOp>(op); data && !data.getOperandGroup(kSyncArgs).empty()) {
      release(data.getOperandGroup(kSyncArgs));
      data.setOperandGroup(kSyncArgs, {});
    }
  });
  return numRemoved;
}

namespace {
struct StripSyncPass : impl::StripSyncPassBase<StripSyncPass> {
  using Base::Base;

  void runOnOperation() override { numRemoved += stripSync(getOperation(), crossCore); }
};
} // namespace

} // namespace hivm

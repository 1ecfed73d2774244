// The vendor's gather of 256 bytes has 128 indices, for its even lanes, and those of the odd lanes
// in an attribute. MLIR wants an index for each lane.

#include "Differences.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace hivm::syntax {

static DenseIntElementsAttr oddIndices(vector::GatherOp gather) {
  return gather->getAttrOfType<DenseIntElementsAttr>("secondary_index");
}

/// They come before the mask and the values to pass through.
static OpOperand &indices(vector::GatherOp gather) {
  return gather->getOpOperand(gather->getNumOperands() - 3);
}

void upgradeGathers(ModuleOp module) {
  module.walk([](vector::GatherOp gather) {
    DenseIntElementsAttr odd = oddIndices(gather);
    if (!odd || gather->getNumOperands() < 4 || !isa<VectorType>(odd.getType()) ||
        indices(gather).get().getType() != odd.getType())
      return;
    OpBuilder builder(gather);
    Value constant = arith::ConstantOp::create(builder, gather.getLoc(), odd);
    indices(gather).set(
        vector::InterleaveOp::create(builder, gather.getLoc(), indices(gather).get(), constant));
  });
}

void downgradeGathers(ModuleOp module) {
  module.walk([](vector::GatherOp gather) {
    auto both = indices(gather).get().getDefiningOp<vector::InterleaveOp>();
    if (!oddIndices(gather) || !both)
      return;
    indices(gather).set(both.getLhs());
    for (Operation *added : {both.getOperation(), both.getRhs().getDefiningOp()})
      if (added && isOpTriviallyDead(added))
        added->erase();
  });
}

} // namespace hivm::syntax

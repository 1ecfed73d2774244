// Follows a multi-buffer out through the loops and branches that yield it.

#include "hivm/Analysis/OwningLoop.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

Operation *hivm::getOwningLoop(Value buffer) {
  Operation *owner = nullptr, *outermost = nullptr;
  while (buffer) {
    Operation *loop = buffer.getDefiningOp()->getParentOfType<LoopLikeOpInterface>();
    if (!loop)
      return owner;
    outermost = loop;
    Value yielded;
    for (OpOperand &use : buffer.getUses()) {
      Operation *user = use.getOwner();
      if (isa<scf::YieldOp>(user) && isa<scf::ForOp, scf::IfOp>(user->getParentOp()) &&
          user->getParentOp()->isAncestor(buffer.getDefiningOp()))
        yielded = user->getParentOp()->getResult(use.getOperandNumber());
      else if (!user->hasTrait<OpTrait::IsTerminator>() &&
               user->getName().getStringRef() != "annotation.mark" &&
               user->getParentOfType<LoopLikeOpInterface>() == loop)
        owner = loop;
    }
    buffer = yielded;
  }
  return owner ? owner : outermost;
}

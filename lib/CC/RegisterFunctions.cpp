// What the runtime has to know of a register function, and only the compiler sees.

#include "RegisterFunctions.h"

#include "Marks.h"
#include "Tables.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace hivm::cc {

static void delimit(Function &function) {
  BasicBlock &first = function.getEntryBlock();
  IRBuilder<> builder(&first, first.getFirstNonPHIOrDbgOrAlloca());
  if (DISubprogram *scope = function.getSubprogram())
    builder.SetCurrentDebugLocation(
        DILocation::get(scope->getContext(), scope->getLine(), 0, scope));
  DebugLoc start = builder.getCurrentDebugLocation();
  callRuntime(builder, "__hivm_enter_registers", {});
  for (BasicBlock &block : function) {
    if (!isa<ReturnInst>(block.getTerminator()))
      continue;
    builder.SetInsertPoint(block.getTerminator());
    builder.SetCurrentDebugLocation(start);
    callRuntime(builder, "__hivm_leave_registers", {});
  }
}

/// The iterations that a loop has finished.
static Value *addCounter(const Loop &loop) {
  BasicBlock *header = loop.getHeader();
  IRBuilder<> builder(header, header->begin());
  PHINode *counter = builder.CreatePHI(builder.getInt64Ty(), 2);
  builder.SetInsertPoint(header, header->getFirstInsertionPt());
  Value *next = builder.CreateAdd(counter, builder.getInt64(1));
  for (BasicBlock *from : predecessors(header))
    counter->addIncoming(loop.contains(from) ? next : builder.getInt64(0), from);
  return counter;
}

static void announceLoops(Function &function, ArrayRef<CallBase *> calls) {
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  DenseMap<const Loop *, Value *> counters;
  for (CallBase *call : calls) {
    SmallVector<const Loop *> around;
    for (const Loop *loop = loops.getLoopFor(call->getParent()); loop; loop = loop->getParentLoop())
      around.push_back(loop);
    Instruction *next = call->getNextNode();
    if (auto *invoke = dyn_cast<InvokeInst>(call))
      next = &*SplitEdge(call->getParent(), invoke->getNormalDest(), &dominators, &loops)
                   ->getFirstInsertionPt();
    IRBuilder<> before(call), after(next);
    for (const Loop *loop : reverse(around)) {
      Value *&counter = counters[loop];
      callRuntime(before, "__hivm_push_iteration",
                  {counter = counter ? counter : addCounter(*loop)});
      callRuntime(after, "__hivm_pop_iteration", {});
    }
  }
}

void delimitRegisterFunctions(Module &module) {
  // `vag` takes only strides: the hardware multiplies them by the counters of its loops.
  SetVector<Function *> leadToAddresses;
  MapVector<Function *, SmallVector<CallBase *>> calls;
  for (Function &function : module)
    if (function.getName().starts_with("__hivm_vag_"))
      leadToAddresses.insert(&function);
  for (size_t index = 0; index < leadToAddresses.size(); ++index) {
    if (leadToAddresses[index]->hasFnAttribute(marks::kRegisterFunction))
      continue;
    for (User *user : leadToAddresses[index]->users()) {
      if (auto *call = dyn_cast<CallBase>(user)) {
        calls[call->getFunction()].push_back(call);
        leadToAddresses.insert(call->getFunction());
      }
    }
  }
  for (auto &[function, inside] : calls)
    announceLoops(*function, inside);

  for (Function &function : module)
    if (function.hasFnAttribute(marks::kRegisterFunction) && !function.isDeclaration())
      delimit(function);
}

} // namespace hivm::cc

// Loops, branches and calls keep their shape; only the values that they pass along are flattened.

#include "FunctionLowering.h"

#include "hivm/Dialect/Companions/Companions.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/PostOrderIterator.h"

#include "mlir/IR/RegionGraphTraits.h"

using namespace mlir;

namespace hivm::lowering {

/// Each level of calls takes stack, here and on the core's fiber.
constexpr size_t kMaxCallDepth = 64;

bool FunctionLowering::lowerControlFlow(Operation *op) {
  if (isa<scf::ForOp, scf::WhileOp, scf::IfOp, scf::IndexSwitchOp>(op)) {
    lowerStructured(op);
  } else if (isa<scf::ExecuteRegionOp, scope::ScopeOp>(op) && op->getRegion(0).hasOneBlock()) {
    Block &body = op->getRegion(0).front();
    lowerBlock(body);
    unflattenValues(op->getResults(), flattenValues(body.getTerminator()->getOperands()));
  } else if (isa<func::CallOp>(op)) {
    lowerCall(op);
  } else {
    return false;
  }
  return true;
}

void FunctionLowering::lowerBlock(Block &block) {
  for (Operation &op : block.without_terminator()) {
    builder.setLoc(op.getLoc());
    lowerOp(&op);
  }
  finishBlock(block);
}

void FunctionLowering::lowerRegion(Region &from, Region &to) {
  if (from.empty())
    return;
  OpBuilder::InsertionGuard guard(builder);
  // This order puts each definition before its uses, and leaves out what cannot be reached.
  llvm::ReversePostOrderTraversal<Block *> order(&from.front());
  for (Block *block : order) {
    if (blocks.lookup(block) == entryBlock)
      continue;
    SmallVector<Type> types = flattenTypes(block->getArgumentTypes());
    blocks[block] = builder.createBlock(&to, to.end(), types,
                                        SmallVector<Location>(types.size(), from.getLoc()));
  }
  Operation *parent = from.getParentOp();
  for (Block *block : order) {
    Block *lowered = blocks[block];
    builder.setInsertionPointToEnd(lowered);
    if (lowered != entryBlock)
      unflattenValues(block->getArguments(), lowered->getArguments());

    // Every cycle takes a step, so that no kernel runs for ever.
    if (auto loop = dyn_cast<scf::ForOp>(parent))
      startIteration(loop, word(loop.getInductionVar()));
    else if (isa<scf::WhileOp>(parent) && from.getRegionNumber() == 0)
      startIteration(parent, countIterations(parent));
    else if (!block->isEntryBlock())
      startIteration(block->getTerminator(), 0);

    lowerBlock(*block);
    lowerTerminator(block->getTerminator());
  }
}

void FunctionLowering::startIteration(Operation *loop, Word value) {
  call(Runtime::iterate, {Word(module.siteOf(loop)), value});
}

void FunctionLowering::checkStep(scf::ForOp loop) {
  if (Word step = word(loop.getStep()); step.isConstant() && step.constant > 0)
    return;
  using enum arith::CmpIPredicate;
  Value step = scalar(loop.getStep()), zero = constant(builder.getZeroAttr(step.getType()));
  bool isUnsigned = loop->hasAttr("unsignedCmp");
  Value runs = arith::CmpIOp::create(builder, isUnsigned ? ult : slt, scalar(loop.getLowerBound()),
                                     scalar(loop.getUpperBound()));
  Value stalls = arith::CmpIOp::create(builder, isUnsigned ? eq : sle, step, zero);
  giveUpIf(arith::AndIOp::create(builder, runs, stalls), loop,
           "its step is not positive, so it never ends");
}

void FunctionLowering::lowerStructured(Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op))
    checkStep(loop);
  OperationState state(op->getLoc(), op->getName());
  state.operands = flattenValues(op->getOperands());
  if (isa<scf::IndexSwitchOp>(op))
    state.operands[0] =
        arith::IndexCastOp::create(builder, builder.getIndexType(), state.operands[0]);
  state.types = flattenTypes(op->getResultTypes());
  state.propertiesAttr = op->getPropertiesAsAttribute();
  for (unsigned index = 0; index < op->getNumRegions(); ++index)
    state.addRegion();
  Operation *lowered = builder.create(state);
  for (auto [from, to] : llvm::zip(op->getRegions(), lowered->getRegions()))
    lowerRegion(from, to);
  unflattenValues(op->getResults(), lowered->getResults());
}

void FunctionLowering::lowerTerminator(Operation *op) {
  builder.setLoc(op->getLoc());
  if (auto branch = dyn_cast<cf::BranchOp>(op)) {
    cf::BranchOp::create(builder, blocks[branch.getDest()], flattenValues(branch.getOperands()));
  } else if (auto branch = dyn_cast<cf::CondBranchOp>(op)) {
    cf::CondBranchOp::create(builder, scalar(branch.getCondition()), blocks[branch.getTrueDest()],
                             flattenValues(branch.getTrueOperands()), blocks[branch.getFalseDest()],
                             flattenValues(branch.getFalseOperands()));
  } else if (isa<func::ReturnOp, scf::YieldOp, scf::ConditionOp>(op)) {
    builder.create(
        OperationState(op->getLoc(), op->getName(), flattenValues(op->getOperands()), {}));
  } else {
    giveUp(op, "the op is not modelled");
    LLVM::UnreachableOp::create(builder);
  }
}

void FunctionLowering::issueWithoutBody(Operation *op,
                                        ArrayRef<std::pair<StringRef, Value>> operands) {
  std::string name = ("@" + cast<func::CallOp>(op).getCallee()).str();
  // It may index global memory as it likes.
  if (llvm::any_of(op->getOperandTypes(), [](Type type) { return getSpace(type) == Space::GM; }))
    return giveUp(op, name + " has no body, and is given global memory");
  issue(op, operands, [&](rt::SiteId id) {
    rt::Site &site = module.sites[id];
    site.op = name;
    site.attributes[std::string(kMissingBodyAttribute)] = int64_t(1);
    rt::Phase &phase = site.phases.emplace_back(Pipe::V);
    // Apart, the two do not carry a result's old garbage over to its new contents.
    for (AccessKind kind : {AccessKind::Read, AccessKind::Write})
      for (auto [index, operand] : llvm::enumerate(site.operands))
        if (operand.rank)
          phase.accesses.push_back({unsigned(index), kind});
  });
}

void FunctionLowering::lowerCall(Operation *op) {
  auto callee = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
      op, cast<func::CallOp>(op).getCalleeAttr());
  if (callee.isExternal() && !isVectorFunction(callee))
    return giveUp(op, "@" + callee.getName() + " has no body");
  if (llvm::is_contained(module.callStack, callee))
    return giveUp(op, "@" + callee.getName() + " calls itself, and recursion is not modelled");
  if (module.callStack.size() >= kMaxCallDepth)
    return giveUp(op, "calls nest more than " + Twine(kMaxCallDepth) + " deep");

  if (isVectorFunction(callee)) {
    if (op->getNumResults())
      return giveUp(op, "a vector function that returns values is not modelled");
    SmallVector<std::pair<StringRef, Value>> operands;
    for (Value operand : op->getOperands())
      operands.emplace_back("operands", operand);
    if (callee.isExternal())
      return issueWithoutBody(op, operands);
    return issue(op, operands, [&](rt::SiteId id) {
      module.bodies.emplace_back(id, module.lower(callee).getName());
      int64_t function = module.siteOf(callee);
      rt::Site &site = module.sites[id];
      site.op = ("@" + callee.getName()).str();
      site.attributes["function"] = function;
      rt::Phase &phase = site.phases.emplace_back(Pipe::V);
      for (auto [index, operand] : llvm::enumerate(site.operands))
        if (operand.rank)
          phase.accesses.push_back({unsigned(index), AccessKind::ReadWrite});
    });
  }

  SmallVector<Word> words;
  for (Value operand : op->getOperands()) {
    if (isa<MemRefType>(operand.getType()))
      words.append(descriptor(operand).words());
    else
      words.push_back(word(operand));
  }
  // A tree of calls can be exponentially large, so each takes a step.
  startIteration(op, 0);
  auto lowered = func::CallOp::create(builder, module.lower(callee, op), spill(words));
  unflattenValues(op->getResults(), lowered.getResults());
}

Word FunctionLowering::countIterations(Operation *loop) {
  Value &counter = counters[loop];
  auto load = [&] { return Value(LLVM::LoadOp::create(builder, builder.getI64Type(), counter)); };
  if (!counter) {
    // The first use may come late in the body, so the counting is put in afterwards.
    OpBuilder::InsertionGuard guard(builder);
    counter = allocateStack(1);
    builder.setInsertionPointAfterValue(counter);
    LLVM::StoreOp::create(
        builder, arith::ConstantOp::create(builder, builder.getI64IntegerAttr(-1)), counter);
    builder.setInsertionPointToStart(blocks[&loop->getRegion(0).front()]);
    LLVM::StoreOp::create(builder, materialize(add(load(), 1)), counter);
  }
  return load();
}

} // namespace hivm::lowering

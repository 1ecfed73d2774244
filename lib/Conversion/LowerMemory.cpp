// Ops that make a buffer, and the scalar unit's loads and stores.

#include "FunctionLowering.h"

#include "hivm/Analysis/OwningLoop.h"
#include "hivm/Analysis/Slices.h"
#include "hivm/Dialect/Companions/Companions.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace hivm::lowering {

Word FunctionLowering::selectSlot(Value multiBuffer, ValueRange choices) {
  Operation *owner = choices.size() > 1 ? getOwningLoop(multiBuffer) : nullptr;
  if (!owner)
    return word(choices.front());

  Word iteration = 0, innerCount = 1;
  if (module.target.chip().library.countsBufferSlots || !isa<scf::ForOp>(owner)) {
    iteration = countIterations(owner);
  } else {
    for (auto loop = cast<scf::ForOp>(owner); loop; loop = loop->getParentOfType<scf::ForOp>()) {
      Value lower = materialize(word(loop.getLowerBound()));
      Value step =
          arith::MaxSIOp::create(builder, materialize(word(loop.getStep())), materialize(1));
      auto distanceTo = [&](Value bound) {
        return arith::SubIOp::create(builder, materialize(word(bound)), lower);
      };
      Value index = arith::DivSIOp::create(builder, distanceTo(loop.getInductionVar()), step);
      Value count = arith::CeilDivSIOp::create(builder, distanceTo(loop.getUpperBound()), step);
      iteration = add(iteration, multiply(index, innerCount));
      innerCount = multiply(innerCount, count);
    }
  }
  Value slot =
      arith::RemUIOp::create(builder, materialize(iteration), materialize(int64_t(choices.size())));
  Word chosen = word(choices.front());
  for (int64_t index = 1; index < int64_t(choices.size()); ++index)
    chosen =
        select(arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, slot, materialize(index)),
               word(choices[index]), chosen);
  return chosen;
}

void FunctionLowering::lowerPointerCast(PointerCastOp op) {
  auto type = dyn_cast<MemRefType>(op.getType());
  if (!type || op.getAddrs().empty() || getSpace(type) == Space::Private)
    return giveUp(op, "its result needs a rank, an address and an address space");
  Word handle = int64_t(getSpace(type)), base = selectSlot(op, op.getAddrs());
  if (getSpace(type) == Space::GM) {
    Value address = materialize(base);
    handle =
        Value(arith::ShRUIOp::create(builder, address, materialize(int64_t(rt::kAddressBits))));
    base = Value(
        arith::AndIOp::create(builder, address, materialize((int64_t(1) << rt::kAddressBits) - 1)));
  }
  map(op, layOut(type, handle, base, op.getDynamicSizes()));
}

/// The bytes of workspace that each block owns: enough for every buffer that is planned there.
static std::optional<int64_t> workspacePerBlock(Operation *within) {
  uint64_t bytes = 0;
  WalkResult walk = within->walk([&](memref_ext::AllocWorkspaceOp op) {
    auto type = dyn_cast<MemRefType>(op.getType());
    std::optional<rt::ElementType> element = elementTypeOf(getElementTypeOrSelf(op.getType()));
    if (!type || !type.hasStaticShape() || !element || op.getOffset().empty())
      return WalkResult::interrupt();
    for (Value offset : op.getOffset()) {
      std::optional<int64_t> start = getConstantIntValue(offset);
      if (!start)
        return WalkResult::interrupt();
      bytes =
          std::max(bytes, *start + uint64_t(type.getNumElements()) * rt::bitWidth(*element) / 8);
    }
    return WalkResult::advance();
  });
  return walk.wasInterrupted() ? std::nullopt : std::optional<int64_t>(llvm::alignTo(bytes, 512));
}

void FunctionLowering::lowerWorkspace(Operation *op) {
  auto alloc = cast<memref_ext::AllocWorkspaceOp>(op);
  if (!module.workspacePerBlock) {
    module.workspacePerBlock = workspacePerBlock(op->getParentOfType<ModuleOp>());
    if (module.workspacePerBlock)
      module.workspacePerBlock =
          getWorkspaceBytes(module.kernel).value_or(*module.workspacePerBlock);
  }
  if (!module.workspacePerBlock || !alloc.getWorkspaceArg())
    return giveUp(op, "the workspace is not planned yet; take a dump after hivm-plan-memory");
  Descriptor pool = descriptor(alloc.getWorkspaceArg());
  Word base = add(multiply(call(Runtime::block_idx), *module.workspacePerBlock),
                  selectSlot(alloc, alloc.getOffset()));
  map(alloc, layOut(cast<MemRefType>(alloc.getType()), pool.handle, add(pool.base, base),
                    alloc.getDynamicSize()));
}

bool FunctionLowering::lowerMemory(Operation *op) {
  auto access = [&](rt::SiteId id, Value memref, ValueRange indices) -> SmallVector<Word> {
    Descriptor view = descriptor(memref);
    rt::Site &site = module.sites[id];
    site.operands = {{"memref", *elementTypeOf(getElementTypeOrSelf(memref))}};
    if (view.allocatedBytes) {
      site.operands[0].allocationWord = 0;
      site.words = {view.allocatedBytes};
    }
    site.alwaysComputes = module.slices.isNeeded(op);
    return {Word(id), view.handle, view.base, linearize(view, indices)};
  };

  if (auto load = dyn_cast<memref::LoadOp>(op); load && elementTypeOf(load.getType())) {
    rt::SiteId site = module.siteOf(op);
    module.sites[site].feedsControl = module.slices.feedsControl(load);
    module.sites[site].bypassesCache = op->hasAttr("disableDCache");
    if (Space space = getSpace(load.getMemRefType());
        module.sites[site].feedsControl && (space == Space::GM || space == Space::Private))
      notePolling(site, op);
    mapWord(load, call(Runtime::load, access(site, load.getMemRef(), load.getIndices())));
  } else if (auto store = dyn_cast<memref::StoreOp>(op);
             store && elementTypeOf(store.getValue().getType())) {
    SmallVector<Word> words = access(module.addSite(op), store.getMemRef(), store.getIndices());
    words.push_back(word(store.getValue()));
    call(Runtime::store, words);
  } else if (auto cast = dyn_cast<PointerCastOp>(op)) {
    lowerPointerCast(cast);
  } else if (isa<memref_ext::AllocWorkspaceOp>(op)) {
    lowerWorkspace(op);
  } else if (isa<memref::AllocOp, memref::AllocaOp>(op)) {
    auto type = mlir::cast<MemRefType>(op->getResultTypes()[0]);
    Descriptor buffer = layOut(type, 0, 0, op->getOperands());
    int64_t elementBytes = llvm::divideCeil(rt::bitWidth(*elementTypeOf(type.getElementType())), 8);
    buffer.handle = call(Runtime::allocate, {Word(module.siteOf(op)), int64_t(getSpace(type)),
                                             multiply(spanOf(buffer), elementBytes)});
    map(op->getResult(0), buffer);
  } else if (auto use = dyn_cast<memref::GetGlobalOp>(op)) {
    std::optional<rt::Handle> handle =
        module.handleOf(SymbolTable::lookupNearestSymbolFrom(op, use.getNameAttr()));
    if (!handle)
      giveUp(op, "the contents of @" + use.getName() + " are not known");
    else
      map(use, layOut(use.getType(), *handle, 0, {}));
  } else if (auto lock = dyn_cast<CreateSyncBlockLockOp>(op);
             lock && lock.getLockArg() && isa<MemRefType>(lock.getType())) {
    // Only a lock's identity matters, so each gets a line of its own in the argument.
    Descriptor pool = descriptor(lock.getLockArg());
    int64_t number = module.locks.try_emplace(op, module.locks.size()).first->second;
    Word base = add(pool.base, number * kScalarCacheLineBytes);
    map(lock, layOut(mlir::cast<MemRefType>(lock.getType()), pool.handle, base, {}));
  } else {
    return false;
  }
  return true;
}

} // namespace hivm::lowering

// Makes accesses of views, and finds what scalar loads and stores touch.

#include "ModelBuilder.h"

#include "hivm/Dialect/Companions/Companions.h"

using namespace mlir;

namespace hivm::model {

TermId lastBitOf(const SymbolicAccess &access, Terms &terms) {
  TermId last = access.offset;
  for (auto [count, stride] : access.dimensions) {
    if (terms[stride].range.low < 0 && count != kOne)
      return kNoTerm;
    last = terms.add(last, terms.mul(terms.offset(count, -1), stride));
  }
  return last;
}

/// A kernel's argument is in global memory even if its type does not say so.
Space CoreBuilder::spaceOf(Value memref, const SymbolicView &view) const {
  Space space = getSpace(memref.getType());
  unsigned arguments = kernel.on(model.cores[core].kind).getNumArguments();
  bool isArgument = terms[view.buffer].range.within(bufferOfArgument(0), arguments);
  return space == Space::Private && isArgument ? Space::GM : space;
}

/// All of `view`.
SymbolicAccess CoreBuilder::accessOf(OpOperand &operand, const SymbolicView &view,
                                     AccessKind kind) {
  SymbolicAccess access{view.source ? view.source : &operand, kind, spaceOf(operand.get(), view)};
  access.buffer = view.buffer;
  access.elementBits = elementBits(operand.get());
  access.offset = terms.add(view.base, view.offset, access.elementBits);
  for (auto [size, stride] : llvm::zip(view.sizes, view.strides))
    access.dimensions.push_back({size, terms.scale(stride, access.elementBits)});
  access.sureDimensions = access.dimensions.size();
  if (access.space != Space::GM)
    access.last = lastBitOf(access, terms);
  return access;
}

void CoreBuilder::addAccess(SymbolicAccess access, unsigned subBlock) {
  if (access.space == Space::GM) {
    // An address that has overflowed lies outside its buffer.
    TermId exact = std::exchange(access.offset, terms.unwrapped(access.offset));
    if (exact != access.offset)
      access.sure = terms.both(terms.isZero(terms.sub(exact, access.offset)), access.sure);
  }
  access.owner = access.space == Space::UB || access.space == Space::Private ? core : 0;
  if (access.space != Space::UB || model.cores[core].kind == CoreKind::Vector ||
      model.cores.size() == 1)
    return model.accesses.push_back(std::move(access));

  // The vector cores follow the cube core. A block may have only one.
  access.owner = 1 + subBlock;
  if (access.owner < model.cores.size())
    model.accesses.push_back(std::move(access));
}

/// Makes one statement of the accesses from `first` on.
void CoreBuilder::touch(Operation *op, Pipe pipe, unsigned first, unsigned phase) {
  if (kernel.isSplit() && !obeys(op, syncRules().pipe(mnemonicOf(op), pipe)))
    return model.accesses.resize(first);

  for (SymbolicAccess &access : llvm::drop_begin(model.accesses, first))
    access.statement = here();
  Statement &statement = emit(Statement::Access, op);
  statement.pipe = pipe;
  statement.first = first;
  statement.count = model.accesses.size() - first;
  statement.slot = phase;
}

void CoreBuilder::addScalarAccess(OpOperand &memref, ValueRange indices, AccessKind kind) {
  SymbolicView element = view(memref.get());
  bool onChip = getSpace(memref.get().getType()) != Space::GM;
  for (auto [value, size, stride] : llvm::zip(indices, element.sizes, element.strides)) {
    TermId index = onChip ? assumeInBounds(term(value), terms.offset(size, -1)) : term(value);
    element.offset = terms.add(element.offset, terms.mul(index, stride));
  }
  element.sizes.clear();
  SymbolicAccess access = accessOf(memref, element, kind);
  Operation *op = memref.getOwner();
  if (kind == AccessKind::Read) {
    // Every core reads the same from an argument that nothing writes.
    Value result = op->getResult(0);
    std::optional<int64_t> buffer = terms.asConstant(access.buffer);
    if (result.getType().isIntOrIndex() && (access.elementBits == 32 || access.elementBits == 64) &&
        buffer && isReadOnly(*buffer))
      bind(result, terms.make(Atom::Load, {access.offset, terms.constant(access.elementBits)},
                              *buffer - bufferOfArgument(0)));
    else
      bindUnknown(result);
  }
  unsigned first = model.accesses.size();
  addAccess(std::move(access));
  touch(op, Pipe::S, first);
}

static bool isOnlyRead(Value memref) {
  return llvm::all_of(memref.getUses(), [](OpOperand &use) {
    Operation *user = use.getOwner();
    if (auto data = dyn_cast<DataOp>(user)) {
      FailureOr<Phases> phases = data.getPhases();
      return succeeded(phases) && llvm::none_of(*phases, [&](const Phase &phase) {
               return llvm::any_of(phase.accesses, [&](const hivm::Access &access) {
                 return access.operand == &use && access.kind != AccessKind::Read;
               });
             });
    }
    if (isa<ViewLikeOpInterface, memref::ExtractStridedMetadataOp>(user))
      return isOnlyRead(user->getResult(0));
    return isa<memref::LoadOp, memref::DimOp, annotation::MarkOp>(user);
  });
}

bool CoreBuilder::isReadOnly(int64_t buffer) const {
  int64_t position = buffer - bufferOfArgument(0);
  return llvm::all_of(std::array{kernel.aic, kernel.aiv}, [&](func::FuncOp function) {
    return !function || (position >= 0 && position < function.getNumArguments() &&
                         isOnlyRead(function.getArgument(position)));
  });
}

bool CoreBuilder::addMemoryOp(Operation *op) {
  if (llvm::any_of(op->getOperandTypes(), llvm::IsaPred<TensorType, UnrankedMemRefType>))
    return false;
  if (auto load = dyn_cast<memref::LoadOp>(op)) {
    if (!cells.contains(load.getMemRef())) {
      addScalarAccess(load.getMemrefMutable(), load.getIndices(), AccessKind::Read);
      return true;
    }
    AtomId cell = cells[load.getMemRef()];
    AtomId copy = terms.leaf(Atom::Local, terms.atom(cell).range, depth());
    emit(Statement::Assign, op).assignments = {{copy, terms.of(cell)}};
    bind(load, terms.of(copy));
  } else if (auto store = dyn_cast<memref::StoreOp>(op)) {
    if (cells.contains(store.getMemRef())) {
      Binding assignment{cells[store.getMemRef()], term(store.getValue())};
      emit(Statement::Assign, op).assignments = {assignment};
    } else {
      addScalarAccess(store.getMemrefMutable(), store.getIndices(), AccessKind::Write);
    }
  } else {
    return addDescribed(op);
  }
  return true;
}

} // namespace hivm::model

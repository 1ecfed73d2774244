// Finds what data ops, and scalar loads and stores, touch.

#include "ModelBuilder.h"

#include "hivm/Dialect/Companions/Companions.h"

using namespace mlir;

namespace hivm::model {

constexpr unsigned kPaddingBits = 32 * 8;

/// All of `view`.
SymbolicAccess CoreBuilder::accessOf(OpOperand &operand, const SymbolicView &view,
                                     AccessKind kind) {
  SymbolicAccess access{view.source ? view.source : &operand, kind,
                        getSpace(operand.get().getType())};
  // A kernel's argument is in global memory even if its type does not say so.
  int64_t buffer = terms.asConstant(view.buffer).value_or(0);
  if (access.space == Space::Private && buffer > 0 &&
      buffer <= kernel.on(model.cores[core].kind).getNumArguments())
    access.space = Space::GM;
  access.buffer = view.buffer;
  access.elementBits = elementBits(operand.get());
  access.offset = terms.add(view.base, view.offset, access.elementBits);
  for (auto [size, stride] : llvm::zip(view.sizes, view.strides))
    access.dimensions.push_back({size, terms.scale(stride, access.elementBits)});
  access.sureDimensions = access.dimensions.size();
  if (access.space == Space::GM)
    return access;
  access.last = access.offset;
  for (auto [count, stride] : access.dimensions)
    if (access.last != kNoTerm)
      access.last = terms.asConstant(stride).value_or(-1) < 0
                        ? kNoTerm
                        : terms.add(access.last, terms.mul(terms.offset(count, -1), stride));
  return access;
}

void CoreBuilder::addAccess(SymbolicAccess access) {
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

  // The cube core writes to one vector core or to both. Only a `fixpipe` says which.
  Operation *op = access.operand->getOwner();
  std::string dual = getKeyword(op->getAttr("dual_dst_mode"));
  bool toSecond = getKeyword(op->getAttr("sub_block_idx")) == "sub_block_1";
  bool says = op->hasAttr("dma_mode") || op->getName().stripDialect() == "hir.fixpipe";
  if (!says)
    access.sure = kZero;
  for (access.owner = 1; access.owner < model.cores.size(); ++access.owner)
    if (!says || (!dual.empty() && dual != "NO_DUAL") ||
        model.cores[access.owner].subBlock == unsigned(toSecond))
      model.accesses.push_back(access);
}

/// Makes one statement of the accesses from `first` on.
void CoreBuilder::touch(Operation *op, Pipe pipe, unsigned first, unsigned phase) {
  if (kernel.isSplit() && !obeys(op, syncRules().pipe(mnemonicOf(op), pipe)))
    return model.accesses.resize(first);
  auto hasNoSpace = [&](const SymbolicAccess &access) {
    return access.space == Space::Private && access.operand->getOwner() == op;
  };
  if (pipe != Pipe::S && llvm::any_of(llvm::drop_begin(model.accesses, first), hasNoSpace))
    obstacle(op, "an operand has no address space, so the memory that it lies in is not known");
  for (SymbolicAccess &access : llvm::drop_begin(model.accesses, first))
    access.statement = here();
  Statement &statement = emit(Statement::Access, op);
  statement.pipe = pipe;
  statement.first = first;
  statement.count = model.accesses.size() - first;
  statement.slot = phase;
}

void CoreBuilder::addPhase(Operation *op, const Phase &phase, unsigned index, TermId sure) {
  if (phase.fenced)
    addBarrier(op, Pipe::All, /*inherent=*/true);
  SmallVector<SymbolicAccess> accesses;
  for (const hivm::Access &use : phase.accesses) {
    SymbolicAccess &access =
        accesses.emplace_back(accessOf(*use.operand, view(use.operand->get()), use.kind));
    access.unbounded = use.extent == Extent::Unbounded;
    if (use.extent == Extent::Padded)
      access.granule = kPaddingBits;
    if (use.extent == Extent::Part)
      access.sureDimensions = 0;
    // With one operand empty, an op may leave the others alone.
    for (auto [count, stride] : access.dimensions)
      sure = terms.both(terms.positive(count), sure);
  }
  bool usesIndices =
      llvm::any_of(accesses, [](SymbolicAccess &access) { return access.unbounded; });
  unsigned first = model.accesses.size();
  for (SymbolicAccess &access : accesses) {
    access.sure = usesIndices ? kZero : sure;
    addAccess(std::move(access));
  }
  touch(op, phase.pipe, first, index);
  if (phase.fenced)
    addBarrier(op, Pipe::All, /*inherent=*/true);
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

/// The pipe that the compiler would give a `memref.copy`.
static std::optional<Pipe> pipeOf(memref::CopyOp copy) {
  Space from = getSpace(copy.getSource().getType()), to = getSpace(copy.getTarget().getType());
  if (from == Space::GM && (to == Space::UB || to == Space::L1))
    return Pipe::MTE2;
  if (from == Space::UB && (to == Space::GM || to == Space::L1))
    return Pipe::MTE3;
  return from == Space::UB && to == Space::UB ? std::optional(Pipe::V) : std::nullopt;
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
      Assignment assignment{cells[store.getMemRef()], term(store.getValue())};
      emit(Statement::Assign, op).assignments = {assignment};
    } else {
      addScalarAccess(store.getMemrefMutable(), store.getIndices(), AccessKind::Write);
    }
  } else if (auto copy = dyn_cast<memref::CopyOp>(op); copy && pipeOf(copy)) {
    addPhase(op,
             {*pipeOf(copy),
              {{&copy.getSourceMutable(), AccessKind::Read, Extent::Whole},
               {&copy.getTargetMutable(), AccessKind::Write, Extent::Whole}}},
             0, kOne);
  } else if (auto data = dyn_cast<DataOp>(op)) {
    FailureOr<Phases> phases = data.getPhases();
    if (failed(phases) || op->getNumResults())
      return false;
    if (std::optional<L0Handshake> handshake = getL0Handshake(data, model.target.arch))
      addProduct(data, *phases, *handshake);
    else
      for (auto [index, phase] : llvm::enumerate(*phases))
        addUnitFlag(data, phase.pipe, [&] { addPhase(op, phase, index, kOne); });
  } else {
    return false;
  }
  return true;
}

} // namespace hivm::model

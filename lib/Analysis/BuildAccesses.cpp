// Finds what data ops, scalar loads and stores, and vector functions touch.

#include "ModelBuilder.h"

#include "hivm/Dialect/Companions/Companions.h"

#include "mlir/Interfaces/VectorInterfaces.h"

using namespace mlir;

namespace hivm::model {

constexpr unsigned kPaddingBits = 32 * 8;

/// All of `view`.
Access CoreBuilder::accessOf(OpOperand &operand, const View &view, AccessKind kind) {
  Access access{view.source ? view.source : &operand, kind, getSpace(operand.get().getType())};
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
  return access;
}

void CoreBuilder::addAccess(Access access) {
  if (access.space != Space::GM) {
    access.last = access.offset;
    for (auto [count, stride] : access.dimensions)
      if (access.last != kNoTerm)
        access.last = terms.asConstant(stride).value_or(-1) < 0
                          ? kNoTerm
                          : terms.add(access.last, terms.mul(terms.offset(count, -1), stride));
  }
  bool isShared = access.space == Space::GM || access.space == Space::SSBuffer;
  bool isOwn = access.space == Space::UB || access.space == Space::Private;
  access.owner = isOwn && !isShared ? core : 0;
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

/// Makes one instruction of the accesses from `first` on.
void CoreBuilder::touch(Operation *op, Pipe pipe, unsigned first, unsigned phase) {
  if (kernel.isSplit() && !model.target.hasPipe(model.cores[core].kind, pipe)) {
    model.accesses.resize(first);
    return obstacle(op, "this core cannot run this op");
  }
  for (Access &access : llvm::drop_begin(model.accesses, first))
    access.instruction = here();
  Instruction &instruction = emit(Instruction::Touch, op);
  instruction.pipe = pipe;
  instruction.first = first;
  instruction.count = model.accesses.size() - first;
  instruction.slot = phase;
}

void CoreBuilder::addPhase(Operation *op, const Phase &phase, unsigned index, TermId sure) {
  if (phase.fenced)
    addBarrier(op, Pipe::All, /*inherent=*/true);
  SmallVector<Access> accesses;
  for (const hivm::Access &use : phase.accesses) {
    Access &access =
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
  bool usesIndices = llvm::any_of(accesses, [](Access &access) { return access.unbounded; });
  unsigned first = model.accesses.size();
  for (Access &access : accesses) {
    access.sure = usesIndices ? kZero : sure;
    addAccess(std::move(access));
  }
  touch(op, phase.pipe, first, index);
  if (phase.fenced)
    addBarrier(op, Pipe::All, /*inherent=*/true);
}

void CoreBuilder::addScalarAccess(OpOperand &memref, ValueRange indices, AccessKind kind) {
  View element = view(memref.get());
  bool onChip = getSpace(memref.get().getType()) != Space::GM;
  for (auto [value, size, stride] : llvm::zip(indices, element.sizes, element.strides)) {
    TermId index = onChip ? trusted(term(value), terms.offset(size, -1)) : term(value);
    element.offset = terms.add(element.offset, terms.mul(index, stride));
  }
  element.sizes.clear();
  Access access = accessOf(memref, element, kind);
  Operation *op = memref.getOwner();
  if (kind == AccessKind::Read) {
    // Every core reads the same from an argument that nothing writes.
    Value result = op->getResult(0);
    std::optional<int64_t> buffer = terms.asConstant(access.buffer);
    if (result.getType().isIntOrIndex() && access.elementBits >= 32 && buffer &&
        isReadOnly(*buffer))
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

static bool usesUnitFlags(Operation *op) {
  auto modes = op->getAttrOfType<ArrayAttr>("unit_flag_mode");
  return modes &&
         llvm::any_of(modes, [](Attribute mode) { return getKeyword(mode) != "DISABLED"; });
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
    emit(Instruction::Assign, op).assignments = {{copy, terms.of(cell)}};
    bind(load, terms.of(copy));
  } else if (auto store = dyn_cast<memref::StoreOp>(op)) {
    if (cells.contains(store.getMemRef())) {
      Assignment assignment{cells[store.getMemRef()], term(store.getValue())};
      emit(Instruction::Assign, op).assignments = {assignment};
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
    if (usesUnitFlags(op))
      obstacle(op, "unit flags are not modelled");
    if (std::optional<L0Handshake> handshake = getL0Handshake(data, model.target.arch))
      addProduct(data, *phases, *handshake);
    else
      for (auto [index, phase] : llvm::enumerate(*phases))
        addPhase(op, phase, index, kOne);
  } else {
    return false;
  }
  return true;
}

//===----------------------------------------------------------------------===//
// Vector functions
//===----------------------------------------------------------------------===//

/// For each dimension of a constant mask, the number of leading lanes that it selects.
static std::optional<SmallVector<int64_t>> selectedLanes(Value mask) {
  Operation *op = mask.getDefiningOp();
  if (!op)
    return std::nullopt;
  if (auto sizes = op->getAttrOfType<DenseI64ArrayAttr>("mask_dim_sizes"))
    return SmallVector<int64_t>(sizes.asArrayRef());
  if (op->getName().getStringRef() != "ave.hir.pge")
    return std::nullopt;
  std::string pattern = getKeyword(op->getAttr("pattern"));
  int64_t lanes = cast<VectorType>(mask.getType()).getNumElements();
  StringRef count = pattern;
  if (pattern == "ALL" || (count.consume_front("VL") && !count.getAsInteger(10, lanes)))
    return SmallVector<int64_t>{lanes};
  return std::nullopt;
}

void CoreBuilder::sweepAccess(OpOperand &memref, AccessKind kind) {
  Operation *op = memref.getOwner();
  View part = view(memref.get());
  unsigned rank = part.sizes.size();
  auto indices = op->getOperands().drop_front(memref.getOperandNumber() + 1);
  auto isIndex = [](Value value) { return value.getType().isIndex(); };
  bool isIndexed = indices.size() >= rank && llvm::all_of(indices.take_front(rank), isIndex);
  indices = indices.take_front(isIndexed ? rank : 0);

  // Where the lanes are not worked out, they lie somewhere in the memref.
  bool isSure = false, isWhole = false;
  auto transfer = dyn_cast<VectorTransferOpInterface>(op);
  if (transfer || isa<memref::LoadOp, memref::StoreOp>(op)) {
    SmallVector<TermId, 4> counts(rank, kOne);
    isSure = true;
    if (transfer) {
      AffineMap map = transfer.getPermutationMap();
      std::optional<SmallVector<int64_t>> lanes;
      if (transfer.getMask() && map.isMinorIdentity())
        lanes = selectedLanes(transfer.getMask());
      isSure = lanes || !transfer.getMask();
      for (auto [index, result] : llvm::enumerate(map.getResults())) {
        auto dimension = dyn_cast<AffineDimExpr>(result);
        if (!dimension)
          continue;
        unsigned d = dimension.getPosition();
        counts[d] =
            terms.constant(lanes ? (*lanes)[index] : transfer.getVectorType().getDimSize(index));
        if (!transfer.isDimInBounds(index) || !isSure)
          counts[d] = terms.min(counts[d], terms.sub(part.sizes[d], term(indices[d])));
      }
    }
    for (auto [index, size, stride] : llvm::zip(indices, part.sizes, part.strides))
      part.offset =
          terms.add(part.offset, terms.mul(trusted(term(index), terms.offset(size, -1)), stride));
    part.sizes = counts;
    isWhole = isSure;
  } else if (isIndexed &&
             llvm::all_of(indices, [&](Value index) { return term(index) == kZero; })) {
    auto vectors = llvm::filter_to_vector(
        op->getOperands(), [](Value value) { return isa<VectorType>(value.getType()); });
    if (kind == AccessKind::Read) {
      isSure = vectors.empty();
    } else if (auto lanes = vectors.size() == 2 ? selectedLanes(vectors[0]) : std::nullopt) {
      isSure = lanes->front() > 0;
      // A store is not clipped to its memref.
      if (rank == 1 && getKeyword(op->getAttr("pattern")).starts_with("NORM"))
        part.sizes[0] = terms.max(part.sizes[0], terms.constant(lanes->front()));
    }
  }

  Access access = accessOf(memref, part, kind);
  access.sure = isSure ? sweepCondition : kZero;
  // A loop that moves the offset by a constant is one more dimension.
  unsigned loops = 0;
  for (auto [counter, trips] : sweeps) {
    std::optional<AtomId> atom = terms.asAtom(counter);
    int64_t stride = atom ? terms[access.offset].factorOf(*atom) : 0;
    if (stride == 0 || terms[trips].support.restless)
      continue;
    access.offset = terms.add(access.offset, counter, -stride);
    access.dimensions.insert(access.dimensions.begin(), {trips, terms.constant(stride)});
    ++loops;
  }
  auto varies = [&](TermId term) {
    return llvm::any_of(terms[term].support.leaves,
                        [&](AtomId leaf) { return terms.atom(leaf).kind == Atom::Sweep; });
  };
  access.sureDimensions = isWhole ? access.dimensions.size() : loops;
  if (varies(access.offset) || varies(access.sure) || llvm::any_of(part.sizes, varies))
    access.sureDimensions = 0;
  addAccess(std::move(access));
}

/// An op of a vector function, all of whose iterations are one instruction.
void CoreBuilder::sweep(Operation *op) {
  TermId outerCondition = sweepCondition;
  if (auto counted = dyn_cast<scf::ForOp>(op)) {
    TermId lower = term(counted.getLowerBound()), step = term(counted.getStep());
    TermId trips = terms.ceilDiv(terms.sub(term(counted.getUpperBound()), lower), step);
    if (int64_t most = terms[trips].range.high; most > 0) {
      TermId counter =
          terms.of(terms.leaf(Atom::Sweep, Range::of(0, most == kInfinity ? most : most - 1), 0));
      bind(counted.getInductionVar(), terms.add(lower, terms.mul(step, counter)));
      for (auto [argument, first, next] : llvm::zip(
               counted.getRegionIterArgs(), counted.getInitArgs(), counted.getYieldedValues())) {
        if (next == argument)
          bindAll(argument, first);
        else
          bindUnknown(argument);
      }
      sweepCondition = terms.both(terms.positive(trips), sweepCondition);
      sweeps.emplace_back(counter, trips);
      addRegion(counted.getRegion());
      sweeps.pop_back();
    }
  } else if (op->getNumRegions()) {
    sweepCondition = kZero;
    guards.push_back(kNoTerm);
    for (Region &region : op->getRegions()) {
      if (!region.empty())
        llvm::for_each(region.getArguments(), [&](Value argument) { bindUnknown(argument); });
      addRegion(region);
    }
    guards.pop_back();
  } else if (!isa<annotation::MarkOp>(op)) {
    auto effects = dyn_cast<MemoryEffectOpInterface>(op);
    for (OpOperand &operand : op->getOpOperands()) {
      if (!isa<MemRefType>(operand.get().getType()))
        continue;
      if (!effects)
        obstacle(op, "'" + op->getName().getStringRef() + "' is not modelled");
      else if (effects.getEffectOnValue<MemoryEffects::Write>(operand.get()))
        sweepAccess(operand, AccessKind::Write);
      else if (effects.getEffectOnValue<MemoryEffects::Read>(operand.get()))
        sweepAccess(operand, AccessKind::Read);
    }
  }
  sweepCondition = outerCondition;
  for (Value result : op->getResults())
    bindUnknown(result);
}

} // namespace hivm::model

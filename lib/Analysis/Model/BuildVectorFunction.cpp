// Finds what a vector function touches. The whole call is one statement on V.

#include "ModelBuilder.h"

#include "hivm/Dialect/Companions/Companions.h"

#include "mlir/Interfaces/VectorInterfaces.h"

using namespace mlir;

namespace hivm::model {

constexpr int64_t kRegisterBits = 256 * 8;
constexpr int64_t kBlockBits = 8 * kBlockBytes;

static StringRef nameOf(Operation *op) { return op ? op->getName().getStringRef() : ""; }

CoreBuilder::Selection CoreBuilder::selectionOf(Value mask, ArrayRef<int64_t> shape) {
  Selection all{{}, !mask};
  for (int64_t size : shape)
    all.lanes.push_back(terms.constant(size));
  Operation *op = mask ? mask.getDefiningOp() : nullptr;
  SmallVector<TermId, 2> limits;
  if (nameOf(op) == "vector.constant_mask") {
    for (int64_t size : op->getAttrOfType<DenseI64ArrayAttr>("mask_dim_sizes").asArrayRef())
      limits.push_back(terms.constant(size));
  } else if (nameOf(op) == "vector.create_mask" || nameOf(op) == "ave.hir.plt") {
    for (Value limit : op->getOperands())
      limits.push_back(term(limit));
  } else if (nameOf(op) == "ave.hir.pltm") {
    limits = {terms.sub(term(op->getOperand(1)), term(op->getOperand(0)))};
  } else if (nameOf(op) == "ave.hir.pge") {
    std::string pattern = getKeyword(op->getAttr("pattern"));
    StringRef digits = pattern;
    if (int64_t count = 0; digits.consume_front("VL") && !digits.getAsInteger(10, count))
      limits = {terms.constant(count)};
    else if (pattern == "ALL")
      limits = all.lanes;
  }
  if (limits.size() != shape.size() || limits.empty())
    return all;
  for (auto [lanes, limit] : llvm::zip(all.lanes, limits))
    lanes = terms.min(lanes, limit);
  return {all.lanes, true};
}

/// For a scalar load or store, or an access of the `vector` dialect.
CoreBuilder::Reach CoreBuilder::reachOfVector(Operation *op, const SymbolicView &whole,
                                              ValueRange indices) {
  Type data = op->getNumResults()                         ? op->getResultTypes()[0]
              : isa<MemRefType>(op->getOperandTypes()[0]) ? op->getOperands().back().getType()
                                                          : op->getOperandTypes()[0];
  ArrayRef<int64_t> shape =
      isa<VectorType>(data) ? cast<VectorType>(data).getShape() : ArrayRef<int64_t>();
  unsigned rank = whole.sizes.size();
  AffineMap map = AffineMap::getMinorIdentityMap(rank, std::min<unsigned>(rank, shape.size()),
                                                 op->getContext());
  Value mask;
  auto transfer = dyn_cast<VectorTransferOpInterface>(op);
  if (transfer) {
    map = transfer.getPermutationMap();
    mask = transfer.getMask();
  } else if (nameOf(op).starts_with("vector.masked")) {
    mask = op->getOperand(1 + rank);
  }
  if (nameOf(op->getParentOp()) == "vector.mask")
    mask = op->getParentOp()->getOperand(0);
  Selection selection = selectionOf(map.isMinorIdentity() ? mask : Value(), shape);
  selection.isExact &= !mask || map.isMinorIdentity();

  Reach reach{whole, selection.isExact, selection.isExact};
  reach.part.sizes.assign(rank, kOne);
  for (auto [index, result] : llvm::enumerate(map.getResults())) {
    auto dimension = dyn_cast<AffineDimExpr>(result);
    if (!dimension)
      continue;
    unsigned d = dimension.getPosition();
    TermId lanes = selection.lanes[index], room = terms.sub(whole.sizes[d], term(indices[d]));
    bool isClipped = transfer && !transfer.isDimInBounds(index);
    // A mask that is computed is taken to keep the lanes within the memref.
    model.trustsIndices |= !isClipped && !selection.isExact && terms.min(lanes, room) != lanes;
    reach.part.sizes[d] = isClipped || !selection.isExact ? terms.min(lanes, room) : lanes;
  }
  return reach;
}

/// For a load or a store of the `ave` dialect, whose lanes follow one another in memory.
CoreBuilder::Reach CoreBuilder::reachOfRegister(Operation *op, const SymbolicView &whole,
                                                ValueRange indices) {
  int64_t bits = elementBits(op->getOperand(0));
  std::string spelling = getKeyword(op->getAttr("pattern"));
  StringRef pattern = spelling;
  Reach reach{whole, true, true};
  reach.part.sizes = reach.part.strides = {kOne};
  if (pattern.starts_with("BRC") || pattern.starts_with("ONEPT"))
    return reach;

  // The elements from here to the end of the memref.
  TermId room = kOne, dense = kOne;
  for (size_t d = indices.size(); d-- > 0;) {
    if (d + 1 < indices.size() && whole.strides[d] != dense && whole.sizes[d] != kOne &&
        terms.asConstant(whole.strides[d]))
      break;
    room = terms.add(
        room, terms.mul(terms.offset(terms.sub(whole.sizes[d], term(indices[d])), -1), dense));
    dense = terms.mul(dense, whole.sizes[d]);
  }
  Value data = op->getNumResults() ? op->getResult(0) : op->getOperands().back();
  int64_t lanes = cast<VectorType>(data.getType()).getNumElements();
  TermId most = terms.constant(std::max(lanes, kRegisterBits / bits));
  bool fillsRegister = lanes * bits == kRegisterBits && pattern.starts_with("NORM");
  if (op->getNumResults()) {
    // Two results stand for two loads, of which only the first's memref is left.
    if (op->getNumResults() == 2)
      room = terms.offset(room, lanes);
    reach.part.sizes = {terms.min(room, pattern.contains("D") ? terms.scale(most, 2) : most)};
    reach.touchesAll = fillsRegister && indices.size() == 1;
    return reach;
  }

  // A store is not clipped to its memref.
  Value mask = op->getOperand(op->getNumOperands() - 2);
  int64_t maskLanes = cast<VectorType>(mask.getType()).getNumElements();
  Selection selection = selectionOf(mask, maskLanes);
  TermId count = selection.lanes.front();
  reach.touchesFirst = selection.isExact && terms[count].range.low > 0;
  reach.touchesAll = selection.isExact && fillsRegister && maskLanes == lanes;
  model.trustsIndices |= !selection.isExact && terms.min(room, most) != most;
  if (nameOf(op) == "ave.hir.store_with_stride") {
    if (!selection.isExact)
      return {whole};
    TermId block = terms.constant(std::max<int64_t>(kBlockBits / bits, 1));
    reach.part.sizes = {terms.ceilDiv(count, block), terms.min(count, block)};
    reach.part.strides = {term(op->getOperand(op->getNumOperands() - 3)), kOne};
  } else if (reach.touchesAll) {
    reach.part.sizes = {count};
  } else {
    // Lanes of another width may be spread over a register.
    reach.part.sizes = {terms.max(terms.min(room, most), selection.isExact ? count : kZero)};
  }
  return reach;
}

void CoreBuilder::addVectorAccess(OpOperand &memref, AccessKind kind) {
  Operation *op = memref.getOwner();
  StringRef name = nameOf(op);
  SymbolicView whole = view(memref.get());
  ValueRange indices =
      op->getOperands().drop_front(memref.getOperandNumber() + 1).take_front(whole.sizes.size());
  Reach reach{whole};
  if (op->hasAttr("1xi1 processed")) {
    // The index counts bytes here, so the bits lie anywhere in the mask that this is a raw view of.
    auto raw = memref.get().getDefiningOp<memref::ReinterpretCastOp>();
    if (auto root =
            raw ? raw.getSource().getDefiningOp<memref::ExtractStridedMetadataOp>() : nullptr)
      reach.part = view(root.getSource());
  } else if (name.contains("gather") || name.contains("scatter")) {
    model.trustsIndices = true;
  } else {
    if (isa<VectorTransferOpInterface, memref::LoadOp, memref::StoreOp>(op) ||
        llvm::is_contained(
            {"vector.load", "vector.store", "vector.maskedload", "vector.maskedstore"}, name))
      reach = reachOfVector(op, whole, indices);
    else if (name.starts_with("ave.") && (name.contains("load") || name.contains("store")))
      reach = reachOfRegister(op, whole, indices);
    else
      return obstacle(op, "'" + name + "' is not modelled");
    for (auto [index, size, stride] : llvm::zip(indices, whole.sizes, whole.strides))
      reach.part.offset =
          terms.add(reach.part.offset,
                    terms.mul(assumeInBounds(term(index), terms.offset(size, -1)), stride));
  }

  SymbolicAccess access = accessOf(memref, reach.part, kind);
  access.sure = reach.touchesFirst ? vectorCondition : kZero;
  // A loop that moves the offset by a constant is one more dimension.
  unsigned loops = 0;
  for (auto [counter, trips] : vectorLoops) {
    std::optional<AtomId> atom = terms.asAtom(counter);
    int64_t stride = atom ? terms[access.offset].factorOf(*atom) : 0;
    if (stride == 0 || terms[trips].support.variesInIteration)
      continue;
    access.offset = terms.add(access.offset, counter, -stride);
    access.dimensions.insert(access.dimensions.begin(), {trips, terms.constant(stride)});
    ++loops;
  }
  auto varies = [&](TermId term) {
    return llvm::any_of(terms[term].support.leaves,
                        [&](AtomId leaf) { return terms.atom(leaf).kind == Atom::VectorCounter; });
  };
  access.sureDimensions = reach.touchesAll ? access.dimensions.size() : loops;
  if (varies(access.offset) || varies(access.sure) || llvm::any_of(reach.part.sizes, varies))
    access.sureDimensions = 0;
  addAccess(std::move(access));
}

void CoreBuilder::addVectorLoop(scf::ForOp op) {
  TermId lower = term(op.getLowerBound()), upper = term(op.getUpperBound()),
         step = term(op.getStep());
  if (!hasPlainTrips(op))
    return obstacle(op, "the trip count of this loop is not modelled");
  TermId trips = terms.ceilDiv(terms.sub(upper, lower), step);
  int64_t most = terms[trips].range.high;
  if (most <= 0)
    return;
  TermId counter = terms.of(
      terms.leaf(Atom::VectorCounter, Range::of(0, most == kInfinity ? most : most - 1), 0));
  bind(op.getInductionVar(), terms.add(lower, terms.mul(step, counter)));
  for (auto [argument, first, next] :
       llvm::zip(op.getRegionIterArgs(), op.getInitArgs(), op.getYieldedValues())) {
    if (next == argument)
      bindAll(argument, first);
    else
      bindUnknown(argument);
  }
  vectorCondition = terms.both(terms.positive(trips), vectorCondition);
  vectorLoops.emplace_back(counter, trips);
  addRegion(op.getRegion());
  vectorLoops.pop_back();
}

void CoreBuilder::addVectorOp(Operation *op) {
  TermId outerCondition = vectorCondition;
  auto effects = dyn_cast<MemoryEffectOpInterface>(op);
  if (auto counted = dyn_cast<scf::ForOp>(op)) {
    addVectorLoop(counted);
  } else if (op->getNumRegions() && op->isRegistered()) {
    vectorCondition = kZero;
    guards.push_back(kNoTerm);
    for (Region &region : op->getRegions()) {
      if (!region.empty())
        llvm::for_each(region.getArguments(), [&](Value argument) { bindUnknown(argument); });
      addRegion(region);
    }
    guards.pop_back();
  } else if (isa<annotation::MarkOp>(op) || nameOf(op) == "ave.hir.membar") {
    return;
  } else if (!effects || isa<DataOp>(op)) {
    if (isa<DataOp>(op) || !isInert(op))
      obstacle(op, "'" + nameOf(op) + "' is not modelled in a vector function");
  } else {
    for (OpOperand &operand : op->getOpOperands()) {
      if (!isa<MemRefType>(operand.get().getType()))
        continue;
      if (effects.getEffectOnValue<MemoryEffects::Write>(operand.get()))
        addVectorAccess(operand, AccessKind::Write);
      else if (effects.getEffectOnValue<MemoryEffects::Read>(operand.get()))
        addVectorAccess(operand, AccessKind::Read);
    }
  }
  vectorCondition = outerCondition;
  for (Value result : op->getResults())
    bindUnknown(result);
}

} // namespace hivm::model

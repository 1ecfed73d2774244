// Binds values to terms, and follows memrefs from their buffers through their views.

#include "ModelBuilder.h"

#include "hivm/Dialect/Companions/Companions.h"

using namespace mlir;

namespace hivm::model {

/// A larger term is most likely a hash, and becomes an unknown value.
constexpr unsigned kMaxHeight = 48;
constexpr unsigned kMaxAddends = 32;
/// The first number of a buffer that is not an argument.
constexpr int64_t kFirstAllocation = 1 << 20;

unsigned elementBits(Value memref) {
  Type type = getElementTypeOrSelf(memref);
  return type.isIntOrFloat() ? std::max(type.getIntOrFloatBitWidth(), 1u) : 64;
}

TermId CoreBuilder::unknown(Range range) {
  AtomId leaf =
      terms.leaf(inVectorFunction ? Atom::VectorCounter : Atom::Local, range, depth(), 0, true);
  if (!inVectorFunction && loop != kNone)
    emit(Statement::Assign, model.loops[loop].parts[core].op).assignments = {{leaf, kNoTerm}};
  return terms.of(leaf);
}

/// An index that comes from memory could point anywhere, so it is taken to be at most `limit`.
TermId CoreBuilder::assumeInBounds(TermId index, TermId limit) {
  int64_t most = terms[limit].range.high;
  if (!terms[index].support.fromData || terms[index].range.within(0, most) || most < 0 ||
      most >= INT32_MAX / 2)
    return index;
  model.trustsIndices = true;
  TermId bounded = unknown(Range::of(0, most));
  if (!terms.asConstant(bounded))
    assumedInBounds[bounded] = index;
  return bounded;
}

CoreBuilder::Parts CoreBuilder::partsOf(Value value) {
  if (!values.contains(value))
    bindUnknown(value);
  return values.lookup(value);
}

TermId CoreBuilder::term(OpFoldResult value) {
  if (auto constant = dyn_cast<Attribute>(value))
    return terms.constant(cast<IntegerAttr>(constant).getValue().getSExtValue());
  Parts parts = partsOf(cast<Value>(value));
  return parts.size() == 1 ? parts[0] : unknown();
}

SymbolicView CoreBuilder::view(Value value) {
  Parts parts = partsOf(value);
  ArrayRef<TermId> shape = ArrayRef(parts).drop_front(3);
  return {parts[0],
          parts[1],
          parts[2],
          SmallVector<TermId, 4>(shape.take_front(shape.size() / 2)),
          SmallVector<TermId, 4>(shape.take_back(shape.size() / 2)),
          sources.lookup(value)};
}

void CoreBuilder::bind(Value value, ArrayRef<TermId> parts) {
  Parts bound(parts);
  for (TermId &part : bound)
    if (terms[part].support.height > kMaxHeight || terms[part].addends.size() > kMaxAddends)
      part = unknown(terms[part].range);
  // Static sizes and strides come from the type, even where a loop carries the memref.
  if (auto type = dyn_cast<MemRefType>(value.getType()); type && type.isStrided()) {
    SmallVector<int64_t> shape(type.getShape());
    shape.append(type.getStridesAndOffset().first);
    for (auto [part, fixed] : llvm::zip(llvm::drop_begin(bound, 3), shape))
      if (ShapedType::isStatic(fixed) && !terms.asConstant(part))
        part = terms.constant(fixed);
  }
  values[value] = std::move(bound);
}

void CoreBuilder::bindView(Value value, const SymbolicView &view) {
  Parts parts = {view.buffer, view.base, view.offset};
  parts.append(view.sizes);
  parts.append(view.strides);
  bind(value, parts);
  if (view.source)
    sources[value] = view.source;
}

void CoreBuilder::bindAll(ValueRange targets, ValueRange from) {
  for (auto [target, source] : llvm::zip(targets, from)) {
    bind(target, partsOf(source));
    sources[target] = sources.lookup(source);
  }
}

void CoreBuilder::bindUnknown(Value value) {
  Parts parts;
  if (value.getType().isIntOrIndex())
    parts.push_back(unknown(rangeOf(value.getType())));
  if (auto type = dyn_cast<MemRefType>(value.getType())) {
    parts = {terms.constant(-1), kZero};
    for (int64_t index = 0; index < 1 + 2 * type.getRank(); ++index)
      parts.push_back(unknown());
  }
  if (!parts.empty())
    bind(value, parts);
}

void CoreBuilder::bindArgument(BlockArgument argument) {
  unsigned position = argument.getArgNumber();
  if (argument.getType().isIntOrIndex())
    return bind(argument, input(terms, position, rangeOf(argument.getType())));
  auto type = dyn_cast<MemRefType>(argument.getType());
  if (!type || !type.isStrided())
    return;
  TermId buffer = terms.constant(bufferOfArgument(position));
  SymbolicView whole = layOut(type, buffer, kZero, {});
  for (auto [index, stride] : llvm::enumerate(type.getStridesAndOffset().first))
    if (ShapedType::isDynamic(stride))
      whole.strides[index] = unknown();
  bindView(argument, whole);
  if (type.hasStaticShape() && type.getLayout().isIdentity())
    model.bufferBits[bufferOfArgument(position)] = type.getNumElements() * elementBits(argument);
}

SymbolicView CoreBuilder::layOut(MemRefType type, TermId buffer, TermId base,
                                 ValueRange dynamicSizes) {
  auto [strides, offset] = type.getStridesAndOffset();
  SymbolicView view{buffer, base, ShapedType::isStatic(offset) ? terms.constant(offset) : kZero};
  for (int64_t size : type.getShape()) {
    view.sizes.push_back(ShapedType::isStatic(size) ? terms.constant(size)
                         : dynamicSizes.empty()     ? unknown(Range::atLeast(0))
                                                    : term(dynamicSizes.front()));
    if (ShapedType::isDynamic(size) && !dynamicSizes.empty())
      dynamicSizes = dynamicSizes.drop_front();
  }
  view.strides.resize(type.getRank());
  TermId dense = kOne;
  for (int64_t d = type.getRank(); d-- > 0;) {
    view.strides[d] = ShapedType::isStatic(strides[d]) ? terms.constant(strides[d]) : dense;
    dense = terms.mul(view.strides[d], view.sizes[d]);
  }
  return view;
}

static bool isCell(Operation *op, MemRefType type) {
  return isa<memref::AllocaOp>(op) && getSpace(type) == Space::Private && type.hasStaticShape() &&
         type.getNumElements() == 1 && type.getElementType().isIntOrIndex() &&
         llvm::all_of(op->getUsers(),
                      llvm::IsaPred<memref::LoadOp, memref::StoreOp, annotation::MarkOp>);
}

bool CoreBuilder::addBuffer(Operation *op) {
  auto type = op->getNumResults() == 1 ? dyn_cast<MemRefType>(op->getResultTypes()[0]) : nullptr;
  if (!type || !type.isStrided())
    return false;
  Value result = op->getResult(0);
  if (auto cast = dyn_cast<PointerCastOp>(op); cast && !cast.getAddrs().empty()) {
    TermId buffer = terms.constant(getSpace(type) == Space::GM ? -1 : kPlannedMemory);
    bindView(result, layOut(type, buffer, terms.scale(slotOf(result, cast.getAddrs()), 8),
                            cast.getDynamicSizes()));
  } else if (auto workspace = dyn_cast<memref_ext::AllocWorkspaceOp>(op);
             workspace && workspace.getWorkspaceArg() && !workspace.getOffset().empty()) {
    // Each block has a part of its own, and only one block is modelled.
    SymbolicView pool = view(workspace.getWorkspaceArg());
    TermId base = terms.add(pool.base, slotOf(result, workspace.getOffset()), 8);
    bindView(result, layOut(type, pool.buffer, base, workspace.getDynamicSize()));
  } else if (isCell(op, type) && !inVectorFunction) {
    cells[result] = terms.leaf(Atom::Carried, rangeOf(type.getElementType()), depth());
    emit(Statement::Assign, op).assignments = {{cells[result], kNoTerm}};
  } else if (isa<memref::AllocOp, memref::AllocaOp, CreateSyncBlockLockOp>(op)) {
    // One buffer for all iterations, as it will be once memory is planned.
    int64_t number = model.allocations.try_emplace(op, model.allocations.size()).first->second;
    bindView(result, layOut(type, terms.constant(kFirstAllocation + number), kZero,
                            isa<CreateSyncBlockLockOp>(op) ? ValueRange() : op->getOperands()));
  } else if (isa<memref::GetGlobalOp>(op)) {
    bindView(result, layOut(type, terms.constant(-1), kZero, {}));
  } else {
    return false;
  }
  return true;
}

bool CoreBuilder::addView(Operation *op) {
  if (op->getNumResults() == 0 || op->getNumOperands() == 0 ||
      llvm::any_of(op->getResultTypes(), llvm::IsaPred<UnrankedMemRefType>))
    return false;
  Value result = op->getResult(0), source = op->getOperand(0);
  if (auto select = dyn_cast<arith::SelectOp>(op); select && isa<MemRefType>(result.getType())) {
    Parts parts = partsOf(select.getTrueValue());
    for (auto [part, other] : llvm::zip(parts, partsOf(select.getFalseValue())))
      part = terms.select(term(source), part, other);
    bind(result, parts);
    return true;
  }
  if (!isa<MemRefType>(source.getType()) || isa<memref::LoadOp>(op) || !isMemoryEffectFree(op))
    return false;

  auto termsOf = [&](ArrayRef<OpFoldResult> mixed) {
    return llvm::map_to_vector<4>(mixed, [&](OpFoldResult value) { return term(value); });
  };
  SymbolicView from = view(source), to{from.buffer, from.base, from.offset, {}, {}, from.source};
  if (auto part = dyn_cast<memref::SubViewOp>(op)) {
    auto offsets = termsOf(part.getMixedOffsets()), sizes = termsOf(part.getMixedSizes());
    auto steps = termsOf(part.getMixedStrides());
    llvm::SmallBitVector dropped = part.getDroppedDims();
    for (auto [d, stride] : llvm::enumerate(from.strides)) {
      if (getSpace(source.getType()) != Space::GM) {
        TermId least = terms.constant(std::max<int64_t>(terms[sizes[d]].range.low, 0));
        offsets[d] = assumeInBounds(offsets[d], terms.sub(from.sizes[d], least));
        if (terms[sizes[d]].range.high > terms[from.sizes[d]].range.high)
          sizes[d] = assumeInBounds(sizes[d], from.sizes[d]);
      }
      to.offset = terms.add(to.offset, terms.mul(offsets[d], stride));
      if (!dropped[d]) {
        to.sizes.push_back(sizes[d]);
        to.strides.push_back(terms.mul(steps[d], stride));
      }
    }
  } else if (auto cast = dyn_cast<memref::ReinterpretCastOp>(op)) {
    to.offset = term(cast.getMixedOffsets()[0]);
    to.sizes = termsOf(cast.getMixedSizes());
    to.strides = termsOf(cast.getMixedStrides());
  } else if (auto bytes = dyn_cast<memref::ViewOp>(op)) {
    TermId shift = terms.add(from.offset, term(bytes.getByteShift()));
    to = layOut(bytes.getType(), from.buffer, terms.add(from.base, shift, 8), bytes.getSizes());
    to.source = from.source;
  } else if (auto collapse = dyn_cast<memref::CollapseShapeOp>(op)) {
    for (const ReassociationIndices &group : collapse.getReassociationIndices()) {
      to.sizes.push_back(kOne);
      to.strides.push_back(from.strides[group.back()]);
      for (int64_t d : group) {
        to.sizes.back() = terms.mul(to.sizes.back(), from.sizes[d]);
        if (from.sizes[d] != kOne)
          to.strides.back() = from.strides[d];
      }
    }
  } else if (auto expand = dyn_cast<memref::ExpandShapeOp>(op)) {
    to.sizes = termsOf(expand.getMixedOutputShape());
    to.strides.assign(to.sizes.size(), kOne);
    for (auto [group, stride] : llvm::zip(expand.getReassociationIndices(), from.strides)) {
      for (int64_t d : llvm::reverse(group)) {
        to.strides[d] = stride;
        stride = terms.mul(stride, to.sizes[d]);
      }
    }
  } else if (auto transpose = dyn_cast<memref::TransposeOp>(op)) {
    to.sizes = applyPermutationMap<TermId>(transpose.getPermutation(), from.sizes);
    to.strides = applyPermutationMap<TermId>(transpose.getPermutation(), from.strides);
  } else if (isa<memref::ExtractStridedMetadataOp>(op)) {
    to.offset = kZero;
    Parts parts = partsOf(source);
    for (auto [value, part] : llvm::zip(op->getResults().drop_front(), llvm::drop_begin(parts, 2)))
      bind(value, part);
  } else if (auto dim = dyn_cast<memref::DimOp>(op)) {
    uint64_t index = terms.asConstant(term(dim.getIndex())).value_or(-1);
    bind(result, index < from.sizes.size() ? from.sizes[index] : unknown());
    return true;
  } else if (auto type = dyn_cast<MemRefType>(result.getType());
             isa<memref::CastOp, memref::AssumeAlignmentOp, BitcastOp, UnrealizedConversionCastOp>(
                 op) &&
             type && op->getNumResults() == 1 && size_t(type.getRank()) == from.sizes.size() &&
             elementBits(result) == elementBits(source) &&
             getSpace(type) == getSpace(source.getType())) {
    to = from;
  } else {
    return false;
  }
  // A reshape follows its type, which may know more about a dimension of one element.
  if (auto type = dyn_cast<MemRefType>(result.getType());
      isa<memref::CollapseShapeOp, memref::ExpandShapeOp>(op) && type.isStrided())
    for (auto [stride, fixed] : llvm::zip(to.strides, type.getStridesAndOffset().first))
      if (ShapedType::isStatic(fixed))
        stride = terms.constant(fixed);
  bindView(result, to);
  return true;
}

} // namespace hivm::model

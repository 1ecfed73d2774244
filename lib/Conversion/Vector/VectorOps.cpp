// Lowers the ops of the `vector` dialect.

#include "VectorLowering.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace hivm;
using namespace hivm::lowering;
using rt::ElementType;

using Position = SmallVector<int64_t>;

static ArrayRef<int64_t> shapeOf(Value value) {
  auto type = dyn_cast<VectorType>(value.getType());
  return type ? type.getShape() : ArrayRef<int64_t>();
}

static Position integersOf(ArrayAttr array) {
  return llvm::map_to_vector(array.getAsRange<IntegerAttr>(), [](auto x) { return x.getInt(); });
}

/// The lanes of `value` that start at `first` and lie `strides` apart along `shape`.
static Lanes view(const Lanes &value, ArrayRef<int64_t> shape, ArrayRef<int64_t> strides,
                  int64_t first = 0) {
  return value.pick(computeProduct(shape), [&](size_t lane) {
    int64_t index = first;
    for (size_t d = shape.size(); d-- > 0; lane /= shape[d])
      index += int64_t(lane % shape[d]) * strides[d];
    return index;
  });
}

static Lanes countUp(size_t count) {
  return Lanes::generate(ElementType::I64, count,
                         [](size_t i) { return Lane{vf::kNoRegister, i}; });
}

/// The lane at which the part of a vector at these leading indices starts.
static int64_t startOf(Value vector, ArrayRef<int64_t> indices) {
  Position strides = computeStrides(shapeOf(vector));
  return linearize(indices, ArrayRef(strides).take_front(indices.size()));
}

bool VectorLowering::lowerRearrangement(Operation *op) {
  using namespace vector;
  auto give = [&](const Lanes &lanes, unsigned result = 0) {
    define(op->getResult(result), lanes);
    return true;
  };
  auto isStatic = [](ArrayRef<int64_t> at) {
    return llvm::all_of(at, [](auto i) { return i >= 0; });
  };
  auto in = [&](unsigned operand) { return elementsOf(op->getOperand(operand)); };
  auto overwrite = [&](int64_t first) {
    Value part = op->getOperand(0), whole = op->getOperand(1);
    Position strides = computeStrides(shapeOf(whole));
    Lanes result = in(1), lanes = in(0);
    Lanes places = view(countUp(result.size()), shapeOf(part),
                        ArrayRef(strides).take_back(shapeOf(part).size()), first);
    for (auto [place, lane] : llvm::zip(places.lanes, lanes.lanes))
      result.lanes[place.value] = lane;
    return give(result);
  };

  return TypeSwitch<Operation *, bool>(op)
      .Case([&](ShapeCastOp cast) { return give(lanesOf(cast.getSource())); })
      .Case([&](BroadcastOp broadcast) {
        ArrayRef<int64_t> from = shapeOf(broadcast.getSource()), to = shapeOf(broadcast);
        if (computeProduct(from) == 1)
          return give(splatOf(broadcast.getSource(), countLanes(broadcast.getType())));
        Position strides(to.size() - from.size(), 0);
        for (auto [size, stride] : llvm::zip(from, computeStrides(from)))
          strides.push_back(size == 1 ? 0 : stride);
        return give(steps.settle(view(in(0), to, strides)));
      })
      .Case([&](TransposeOp transpose) {
        Position strides = computeStrides(shapeOf(transpose.getVector()));
        return give(
            view(in(0), shapeOf(transpose), applyPermutation(strides, transpose.getPermutation())));
      })
      .Case([&](ExtractOp extract) {
        ArrayRef<int64_t> at = extract.getStaticPosition();
        return isStatic(at) &&
               give(in(0).slice(computeProduct(shapeOf(extract)), startOf(op->getOperand(0), at)));
      })
      .Case([&](InsertOp insert) {
        ArrayRef<int64_t> at = insert.getStaticPosition();
        return isStatic(at) && overwrite(startOf(insert, at));
      })
      .Case([&](ExtractStridedSliceOp slice) {
        Value whole = op->getOperand(0);
        return give(view(in(0), shapeOf(slice), computeStrides(shapeOf(whole)),
                         startOf(whole, integersOf(slice.getOffsets()))));
      })
      .Case([&](InsertStridedSliceOp slice) {
        return overwrite(startOf(slice, integersOf(slice.getOffsets())));
      })
      .Case([&](ShuffleOp shuffle) {
        size_t row = computeProduct(shapeOf(shuffle).drop_front());
        ArrayRef<int64_t> rows = shuffle.getMask();
        return isStatic(rows) && give(in(0).concat(in(1)).pick(rows.size() * row, [&](size_t i) {
                 return rows[i / row] * row + i % row;
               }));
      })
      .Case([&](InterleaveOp) { return give(in(0).zip(in(1))); })
      .Case([&](DeinterleaveOp) {
        Lanes both = in(0);
        return give(both.slice(both.size() / 2, 0, 2)) &&
               give(both.slice(both.size() / 2, 1, 2), 1);
      })
      .Case([&](FromElementsOp) {
        Lanes all = in(0);
        for (unsigned operand = 1; operand < op->getNumOperands(); ++operand)
          all.lanes.push_back(in(operand)[0]);
        return give(all);
      })
      .Case([&](ToElementsOp) {
        Lanes all = in(0);
        for (unsigned result = 0; result < op->getNumResults(); ++result)
          give(all.slice(1, result), result);
        return true;
      })
      .Case([&](StepOp step) { return give(countUp(shapeOf(step)[0])); })
      .Default(false);
}

/// The vendor's casts keep lanes in place, and join or split registers end to end.
bool VectorLowering::lowerUnrealizedCast(Operation *op) {
  if (!isa<UnrealizedConversionCastOp>(op) || op->getNumOperands() == 0 ||
      llvm::any_of(op->getOperandTypes(), llvm::IsaPred<MemRefType>) ||
      llvm::any_of(op->getResultTypes(), llvm::IsaPred<MemRefType>))
    return false;
  Lanes all =
      op->getNumOperands() == 1 ? lanesOf(op->getOperand(0)) : elementsOf(op->getOperand(0));
  for (Value operand : op->getOperands().drop_front()) {
    Lanes next = elementsOf(operand);
    if (next.type != all.type)
      return false;
    all = all.concat(next);
  }
  size_t first = 0;
  for (Value result : op->getResults()) {
    define(result, all.slice(countLanes(result.getType()), first));
    first += computeProduct(shapeOf(result));
  }
  return true;
}

void VectorLowering::lowerTransfer(Operation *op, Value mask) {
  auto transfer = cast<VectorTransferOpInterface>(op);
  Descriptor memref = descriptor(transfer.getBase());
  Placement placement = place(transfer.getBase(), transfer.getIndices());
  ArrayRef<int64_t> shape = transfer.getVectorType().getShape();

  // The access, like the mask, has the memref's order of dimensions, and none that is broadcast.
  Position accessed, sizes;
  for (auto [d, index] : llvm::enumerate(transfer.getIndices())) {
    std::optional<unsigned> along =
        transfer.getPermutationMap().getResultPosition(getAffineDimExpr(d, op->getContext()));
    if (!along)
      continue;
    accessed.push_back(*along);
    sizes.push_back(shape[*along]);
    placement.dimensions.push_back({size_t(sizes.back()), memref.strides[d]});
    if (!transfer.isDimInBounds(*along))
      placement.dimensions.back().limit = subtract(memref.sizes[d], read(index));
  }
  if (Value governing = mask ? mask : transfer.getMask())
    placement.mask = elementsOf(governing);

  if (auto write = dyn_cast<vector::TransferWriteOp>(op)) {
    Position dense = computeStrides(shape);
    Position strides = llvm::map_to_vector(accessed, [&](int64_t d) { return dense[d]; });
    return store(placement, view(elementsOf(write.getValueToStore()), sizes, strides));
  }
  Position strides(shape.size(), 0);
  for (auto [d, stride] : llvm::zip(accessed, computeStrides(sizes)))
    strides[d] = stride;
  Lanes padding = splatOf(cast<vector::TransferReadOp>(op).getPadding(), placement.size());
  define(op->getResult(0), steps.settle(view(load(placement, padding), shape, strides)));
}

bool VectorLowering::lowerVectorAccess(Operation *op, Value mask) {
  using namespace vector;
  // The lanes of `data` lie along the memref's last dimensions.
  auto along = [&](Value memref, ValueRange indices, Value data, Value ownMask = {}) {
    Placement placement = place(memref, indices);
    Descriptor view = descriptor(memref);
    for (auto [size, stride] : llvm::zip(llvm::reverse(shapeOf(data)), llvm::reverse(view.strides)))
      placement.dimensions.insert(placement.dimensions.begin(), {size_t(size), stride});
    if (ownMask)
      placement.mask = elementsOf(ownMask);
    return placement;
  };
  auto indexed = [&](auto access) {
    // LLVM 21 and 22 name these two groups of operands differently.
    ValueRange offsets = access.getODSOperands(1);
    Value indices = access.getODSOperands(2).front();
    Placement placement = place(access.getBase(), offsets);
    placement.mask = elementsOf(access.getMask());
    if (mask)
      placement.mask = steps.apply(vf::Operation::And, {*placement.mask, elementsOf(mask)});
    placement.indices = elementsOf(indices);
    placement.dimensions.push_back({placement.mask->size()});
    return placement;
  };
  auto give = [&](const Lanes &lanes) {
    define(op->getResult(0), lanes);
    return true;
  };
  auto put = [&](const Placement &placement, Value value) {
    store(placement, elementsOf(value));
    return true;
  };

  return TypeSwitch<Operation *, bool>(op)
      .Case<TransferReadOp, TransferWriteOp>([&](auto transfer) {
        if (transfer.getBase().getType().getElementType() !=
            transfer.getVectorType().getElementType())
          return false;
        lowerTransfer(op, mask);
        return true;
      })
      .Case([&](memref::LoadOp x) { return give(load(along(x.getMemRef(), x.getIndices(), x))); })
      .Case([&](memref::StoreOp x) {
        return put(along(x.getMemRef(), x.getIndices(), x.getValue()), x.getValue());
      })
      .Case([&](LoadOp x) { return give(load(along(x.getBase(), x.getIndices(), x))); })
      .Case([&](StoreOp x) {
        return put(along(x.getBase(), x.getIndices(), x.getValueToStore()), x.getValueToStore());
      })
      .Case([&](MaskedLoadOp x) {
        return give(
            load(along(x.getBase(), x.getIndices(), x, x.getMask()), elementsOf(x.getPassThru())));
      })
      .Case([&](MaskedStoreOp x) {
        return put(along(x.getBase(), x.getIndices(), x.getValueToStore(), x.getMask()),
                   x.getValueToStore());
      })
      .Case([&](GatherOp x) { return give(load(indexed(x), elementsOf(x.getPassThru()))); })
      .Case([&](ScatterOp x) { return put(indexed(x), x.getValueToStore()); })
      .Default(false);
}

/// Combines the selected lanes of `value` with `initial`, if there is one.
static Lanes combine(StepBuilder &steps, vector::CombiningKind kind, Lanes value, const Lanes &mask,
                     std::optional<Lanes> initial) {
  using enum vector::CombiningKind;
  using vf::Operation;
  static const std::map<vector::CombiningKind, Operation> operations = {
      {ADD, Operation::Add},          {MUL, Operation::Mul},
      {AND, Operation::And},          {OR, Operation::Or},
      {XOR, Operation::Xor},          {MINSI, Operation::Min},
      {MINUI, Operation::Min},        {MINIMUMF, Operation::Min},
      {MAXSI, Operation::Max},        {MAXUI, Operation::Max},
      {MAXIMUMF, Operation::Max},     {MINNUMF, Operation::MinNumber},
      {MAXNUMF, Operation::MaxNumber}};
  Operation operation = operations.at(kind);
  if (value.type == ElementType::I1) {
    // As a signed number, a set bit is the smaller.
    bool any = kind == OR || kind == MAXUI || kind == MINSI;
    operation = kind == ADD || kind == XOR ? Operation::Xor : any ? Operation::Or : Operation::And;
  } else if (kind == MINUI || kind == MAXUI) {
    value = value.asUnsigned();
  }
  Lanes result = steps.reduce(operation, value, mask);
  return initial ? steps.apply(operation, {result, initial->as(result.type)}) : result;
}

bool VectorLowering::lowerVectorOp(Operation *op, Value mask) {
  using namespace vector;
  auto give = [&](const Lanes &lanes) {
    define(op->getResult(0), lanes);
    return true;
  };
  auto maskFor = [&](const Lanes &value) {
    return mask ? elementsOf(mask) : Lanes::constant(ElementType::I1, value.size(), 1);
  };
  // Selects the lanes that lie below a bound in every dimension.
  auto box = [&](ArrayRef<Word> bounds) {
    Position shape(shapeOf(op->getResult(0)));
    shape.resize(bounds.size(), 1);
    Lanes all = Lanes::constant(ElementType::I1, computeProduct(shape), 1);
    for (auto [d, bound] : llvm::enumerate(bounds)) {
      Position strides(shape.size(), 0);
      strides[d] = 1;
      all = steps.select(all, view(prefixMask(bound, shape[d]), shape, strides), all.filled(0));
    }
    return give(all);
  };

  return TypeSwitch<Operation *, bool>(op)
      .Case([&](ConstantMaskOp x) { return box(llvm::to_vector_of<Word>(x.getMaskDimSizes())); })
      .Case([&](CreateMaskOp x) {
        return box(llvm::map_to_vector(x.getOperands(), [&](Value size) { return read(size); }));
      })
      .Case([&](ReductionOp x) {
        Lanes value = elementsOf(x.getVector());
        // The vendor's compiler drops such an accumulator, and leaves it uninitialised.
        bool accumulates = x.getAcc() && !x->hasAttr("withoutInitMergeOp");
        return give(combine(steps, x.getKind(), value, maskFor(value),
                            accumulates ? std::optional(lanesOf(x.getAcc())) : std::nullopt));
      })
      .Case([&](MultiDimReductionOp x) {
        ArrayRef<int64_t> shape = shapeOf(x.getSource());
        // Index 0 has the dimensions that stay, and index 1 those that are reduced.
        Position sizes[2], strides[2];
        for (auto [d, stride] : llvm::enumerate(computeStrides(shape))) {
          sizes[x.isReducedDim(d)].push_back(shape[d]);
          strides[x.isReducedDim(d)].push_back(stride);
        }
        Lanes value = elementsOf(x.getSource()), selected = maskFor(value);
        Lanes result = elementsOf(x.getAcc());
        Lanes starts = view(countUp(value.size()), sizes[0], strides[0]);
        for (auto [lane, start] : llvm::zip(result.lanes, starts.lanes))
          lane = combine(steps, x.getKind(), view(value, sizes[1], strides[1], start.value),
                         view(selected, sizes[1], strides[1], start.value),
                         Lanes::splat(result.type, 1, lane))[0];
        return give(result);
      })
      .Case([&](MaskOp x) {
        Operation *inner = x.getMaskableOp();
        if (inner && !(fitsLanes(inner) && (lowerVectorOp(inner, x.getMask()) ||
                                            lowerElementwise(inner) || lowerCast(inner))))
          return false;
        for (auto [result, yielded] :
             llvm::zip(x.getResults(), x.getMaskBlock()->getTerminator()->getOperands()))
          define(result, x.hasPassthru() ? steps.select(elementsOf(x.getMask()), lanesOf(yielded),
                                                        lanesOf(x.getPassthru()))
                                         : lanesOf(yielded));
        return true;
      })
      .Default([&](Operation *) { return lowerVectorAccess(op, mask) || lowerRearrangement(op); });
}

// Lowers the loads and stores of the `ave` dialect.

#include "VectorLowering.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace hivm;
using namespace hivm::lowering;

/// Every access starts with a memref and its indices.
static ValueRange indicesOf(Operation *op) {
  return op->getOperands().slice(1, cast<MemRefType>(op->getOperandTypes()[0]).getRank());
}

/// The memref that a raw view of bits was made from, or null.
static Value rootOfRawView(Value view) {
  auto cast = view.getDefiningOp<memref::ReinterpretCastOp>();
  auto parts = cast ? cast.getSource().getDefiningOp<memref::ExtractStridedMetadataOp>() : nullptr;
  return parts ? parts.getSource() : Value();
}

/// How many lanes apart a packing pattern takes or leaves its elements. An unaligned access
/// cannot do that itself, and has an interleave beside it instead.
static size_t spacingOf(Operation *op, StringRef pattern, bool evenIfUnaligned = false) {
  if (!pattern.contains("PK") || (op->hasAttr("ave.unaligned_ub_access") && !evenIfUnaligned))
    return 1;
  return pattern.contains("PK4") ? 4 : 2;
}

void VectorLowering::lowerAveLoad(Operation *op) {
  Value memref = op->getOperand(0), result = op->getResult(0);
  auto type = cast<VectorType>(result.getType());
  Descriptor view = descriptor(memref);
  Placement placement = place(memref, indicesOf(op));
  size_t count = countLanes(type), elements = type.getNumElements();

  // A load has no mask, so it counts only up to the end of the memref's dense last dimensions.
  Word available = 1, dense = 1;
  for (size_t d = view.sizes.size(); d-- > 0;) {
    bool follows =
        dense.isConstant() && (view.strides[d].is(dense.constant) || view.sizes[d].is(1));
    if (d + 1 < view.sizes.size() && !follows)
      break;
    Word after = subtract(add(view.sizes[d], -1), read(indicesOf(op)[d]));
    available = add(available, multiply(after, dense));
    dense = multiply(dense, view.sizes[d]);
  }
  // To reach one bit, the vendor's compiler loads the whole mask around it, by a byte index.
  if (Value root = op->hasAttr("1xi1 processed") ? rootOfRawView(memref) : Value()) {
    placement.offset = add(view.offset, multiply(subtract(placement.offset, view.offset), 8));
    Descriptor whole = descriptor(root);
    available = subtract(add(whole.offset, 1), placement.offset);
    for (auto [size, stride] : llvm::zip(whole.sizes, whole.strides))
      available = add(available, multiply(add(size, -1), stride));
    elements = count;
  }
  auto row = [&](size_t length) {
    placement.dimensions = {{std::max<size_t>(length, 1), 1, available}};
    return load(placement);
  };

  std::string spelling = keywordOf(op, "pattern");
  StringRef pattern = spelling;
  bool isMask = type.getElementType().isInteger(1);
  size_t block = kBlockBytes / vf::laneBytes(*elementTypeOf(type.getElementType()));
  size_t spacing = !hasLayouts ? 1 : isMask ? maskSpacing(op, type) : spacingOf(op, pattern);
  if (op->getNumResults() == 2 && pattern.contains("DINTLV")) {
    // This stands for two loads, of which only the first's memref is left.
    available = add(available, int64_t(elements));
    Lanes both = row(2 * elements);
    size_t run = pattern == "BDINTLV" ? block : 1;
    for (size_t half : {0, 1})
      define(op->getResult(half),
             both.pick(elements, [&](size_t i) { return (i / run * 2 + half) * run + i % run; }));
  } else if (op->getNumResults() == 2) {
    giveUp(op, "two results are modelled only for a pattern that deinterleaves");
  } else if (pattern == "NORM" || pattern.starts_with("UNPK")) {
    define(result, row(std::min(elements, count / spacing)).spread(count, 0, spacing));
  } else if (pattern.starts_with("BRC")) {
    define(result, steps.settle(row(1).slice(count, 0, 0)));
  } else if (pattern.starts_with("US") && !isMask) {
    define(result, row((elements + 1) / 2).pick(count, [](size_t i) { return i / 2; }));
  } else if (pattern.starts_with("DS") && !isMask) {
    define(result, row(2 * elements).slice(count, 0, 2));
  } else if (pattern == "BLK") {
    define(result, row(block).pick(count, [&](size_t i) { return i % block; }));
  } else if (pattern.starts_with("E2B")) {
    define(result,
           row(llvm::divideCeil(elements, block)).pick(count, [&](size_t i) { return i / block; }));
  } else {
    giveUp(op, "the pattern " + pattern + " is not modelled");
  }
}

void VectorLowering::lowerAveStore(Operation *op, StringRef name) {
  std::string spelling = keywordOf(op, "pattern", "NORM");
  StringRef pattern = spelling;
  if (pattern.starts_with("INTLV") || pattern.starts_with("MRG"))
    return giveUp(op, "the pattern " + pattern + " is not modelled");

  Value memref = op->getOperand(0), data = op->getOperands().back();
  Value mask = op->getOperand(op->getNumOperands() - 2);
  Placement placement = place(memref, indicesOf(op));
  // A packing store may take its value as lanes of the wider type.
  Lanes value = steps.bitcast(lanesOf(data), *elementTypeOf(getElementTypeOrSelf(memref)));
  if (pattern.starts_with("ONEPT"))
    return store(placement, value);

  bool isMask = value.type == rt::ElementType::I1;
  auto spacing = [&](bool evenIfUnaligned) {
    return !hasLayouts ? 1
           : isMask    ? maskSpacing(op, data.getType())
                       : spacingOf(op, pattern, evenIfUnaligned);
  };
  size_t count = llvm::divideCeil(value.size(), spacing(true));
  placement.mask = predicate(mask, count);
  placement.dimensions = {{count}};
  if (name == "store_with_stride") {
    size_t block = kBlockBytes / value.width();
    Word stride = read(op->getOperand(op->getNumOperands() - 3));
    placement.dimensions = {{llvm::divideCeil(count, block), stride}, {block}};
  }
  store(placement, value.slice(count, 0, spacing(false)));
}

bool VectorLowering::lowerAveAccess(Operation *op, StringRef name) {
  if (name == "vload") {
    lowerAveLoad(op);
    return true;
  }
  if (name.contains("store")) {
    lowerAveStore(op, name);
    return true;
  }
  if (name != "vgather" && name != "vscatter")
    return false;

  // Elements that are narrower than their indices keep to the indices' lanes.
  ValueRange rest = op->getOperands().drop_front(1 + indicesOf(op).size());
  Value data = name == "vgather" ? op->getResult(0) : rest[2];
  Placement placement = place(op->getOperand(0), indicesOf(op));
  placement.indices = lanesOf(rest[0]);
  size_t room = countLanes(data.getType()), count = std::min(room, placement.indices->size());
  placement.mask = predicate(rest[1], count);
  placement.dimensions = {{count}};
  if (name == "vgather")
    define(data, load(placement).spread(room, 0, room / count));
  else
    store(placement, lanesOf(data).slice(count, 0, room / count));
  return true;
}

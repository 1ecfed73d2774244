// Makes views that the vendor's verifiers accept pass ours. Each gets a `memref.cast`, which
// changes what the type promises and never an address.

#include "Differences.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace hivm::syntax {
namespace {

/// Gives `view` the type `inferred`, and its users a cast to the type that it had.
void retype(Value view, Type inferred) {
  Type declared = view.getType();
  OpBuilder builder(view.getContext());
  builder.setInsertionPointAfterValue(view);
  view.setType(inferred);
  auto cast = memref::CastOp::create(builder, view.getLoc(), declared, view);
  view.replaceAllUsesExcept(cast, cast);
}

MemRefType withLayout(MemRefType type, ArrayRef<int64_t> sizes, ArrayRef<int64_t> strides,
                      int64_t offset) {
  return MemRefType::get(sizes, type.getElementType(),
                         StridedLayoutAttr::get(type.getContext(), offset, strides),
                         type.getMemorySpace());
}

/// MLIR 19 lets the type state a size, stride or offset that the op takes as an operand.
void upgrade(memref::ReinterpretCastOp op) {
  MemRefType type = op.getType();
  SmallVector<int64_t> sizes(type.getShape()), strides;
  int64_t offset = 0;
  if (failed(type.getStridesAndOffset(strides, offset)))
    return;
  bool changed = false;
  auto relax = [&](MutableArrayRef<int64_t> declared, ArrayRef<int64_t> given) {
    for (auto [value, operand] : llvm::zip(declared, given))
      if (ShapedType::isDynamic(operand) && ShapedType::isStatic(value)) {
        value = operand;
        changed = true;
      }
  };
  relax(sizes, op.getStaticSizes());
  relax(strides, op.getStaticStrides());
  relax(offset, op.getStaticOffsets());
  if (changed)
    retype(op, withLayout(type, sizes, strides, offset));
}

/// Some of the vendor's builds keep a static stride for a group whose innermost size is dynamic.
void upgrade(memref::CollapseShapeOp op) {
  MemRefType source = op.getSrcType(), type = op.getType();
  SmallVector<ReassociationIndices> groups = op.getReassociationIndices();
  SmallVector<int64_t> strides;
  int64_t offset = 0;
  if (source.getLayout().isIdentity() || type.getRank() != std::ssize(groups) ||
      failed(type.getStridesAndOffset(strides, offset)))
    return;
  bool changed = false;
  for (auto [stride, group] : llvm::zip(strides, groups)) {
    ArrayRef<int64_t> dimensions = group;
    if (llvm::any_of(dimensions, [&](int64_t i) { return i < 0 || i >= source.getRank(); }))
      return;
    while (dimensions.size() > 1 && source.getDimSize(dimensions.back()) == 1)
      dimensions = dimensions.drop_back();
    if (dimensions.size() > 1 && source.isDynamicDim(dimensions.back()) &&
        ShapedType::isStatic(stride)) {
      stride = ShapedType::kDynamic;
      changed = true;
    }
  }
  if (changed)
    retype(op, withLayout(type, type.getShape(), strides, offset));
}

/// MLIR 19 lets a slice reach past its source. Whether an access does is for the run to say.
void upgrade(memref::SubViewOp op) {
  MemRefType source = op.getSourceType();
  SmallVector<int64_t> strides;
  int64_t offset = 0;
  size_t rank = source.getRank();
  if (op.getStaticOffsets().size() != rank || op.getStaticSizes().size() != rank ||
      op.getStaticStrides().size() != rank || failed(source.getStridesAndOffset(strides, offset)) ||
      verifyInBoundsSlice(source.getShape(), op.getStaticOffsets(), op.getStaticSizes(),
                          op.getStaticStrides())
          .isValid)
    return;
  OpBuilder builder(op);
  SmallVector<int64_t> sizes(rank, ShapedType::kDynamic);
  op.getSourceMutable().assign(memref::CastOp::create(
      builder, op.getLoc(), withLayout(source, sizes, strides, offset), op.getSource()));
}

/// Whether the accessors of an op that is not yet verified are safe to call.
template <typename Op>
bool isWellFormed(Op op) {
  if (op->getNumOperands() == 0 || op->getNumResults() != 1)
    return false;
  if constexpr (Op::template hasTrait<OpTrait::AttrSizedOperandSegments>())
    if (failed(OpTrait::AttrSizedOperandSegments<Op>::verifyTrait(op)))
      return false;
  return succeeded(op.verifyInvariantsImpl());
}

} // namespace

void upgradeViews(ModuleOp module) {
  // The verifier will report what is malformed.
  ScopedDiagnosticHandler silence(module.getContext(), [](Diagnostic &) { return success(); });
  module.walk([](Operation *op) {
    llvm::TypeSwitch<Operation *>(op)
        .Case<memref::ReinterpretCastOp, memref::CollapseShapeOp, memref::SubViewOp>([](auto view) {
          if (isWellFormed(view))
            upgrade(view);
        });
  });
}

} // namespace hivm::syntax

// Reconciles the vendor's verifiers of views with ours. A view gets a `memref.cast`, which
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
  if (inferred == declared)
    return;
  view.setType(inferred);
  // Undo an earlier cast rather than add its inverse.
  if (auto cast = dyn_cast_or_null<memref::CastOp>(view.hasOneUse() ? *view.user_begin() : nullptr);
      cast && cast->getNumResults() == 1 && cast->getResult(0).getType() == inferred) {
    cast->getResult(0).replaceAllUsesWith(view);
    cast.erase();
    return;
  }
  OpBuilder builder(view.getContext());
  builder.setInsertionPointAfterValue(view);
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

/// Where a group is one dynamic size among ones, the vendor keeps that dimension's stride and MLIR
/// 22 makes it dynamic. Returns the result's type by the one rule or the other.
MemRefType collapsedType(memref::CollapseShapeOp op, bool byVendor) {
  MemRefType source = op.getSrcType(), type = op.getType();
  SmallVector<ReassociationIndices> groups = op.getReassociationIndices();
  SmallVector<int64_t> sourceStrides, strides;
  int64_t offset = 0;
  if (source.getLayout().isIdentity() || type.getRank() != std::ssize(groups) ||
      failed(source.getStridesAndOffset(sourceStrides, offset)) ||
      failed(type.getStridesAndOffset(strides, offset)))
    return type;
  bool changed = false;
  for (auto [stride, group] : llvm::zip(strides, groups)) {
    if (llvm::any_of(group, [&](int64_t i) { return i < 0 || i >= source.getRank(); }))
      return type;
    auto wide = llvm::filter_to_vector(group, [&](int64_t i) { return source.getDimSize(i) != 1; });
    if (wide.size() != 1 || wide[0] == group[0] || !source.isDynamicDim(wide[0]))
      continue;
    int64_t from = sourceStrides[wide[0]], to = ShapedType::kDynamic;
    if (byVendor)
      std::swap(from, to);
    if (stride == from && from != to) {
      stride = to;
      changed = true;
    }
  }
  return changed ? withLayout(type, type.getShape(), strides, offset) : type;
}

void upgrade(memref::CollapseShapeOp op) { retype(op, collapsedType(op, /*byVendor=*/false)); }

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

/// Walking would be unsafe, since `retype` erases later ops.
static SmallVector<Operation *> findViews(ModuleOp module) {
  SmallVector<Operation *> views;
  module.walk([&](Operation *op) {
    if (isa<memref::ReinterpretCastOp, memref::CollapseShapeOp, memref::SubViewOp>(op))
      views.push_back(op);
  });
  return views;
}

void upgradeViews(ModuleOp module) {
  // The verifier will report what is malformed.
  ScopedDiagnosticHandler silence(module.getContext(), [](Diagnostic &) { return success(); });
  for (Operation *op : findViews(module))
    llvm::TypeSwitch<Operation *>(op)
        .Case<memref::ReinterpretCastOp, memref::CollapseShapeOp, memref::SubViewOp>([](auto view) {
          if (isWellFormed(view))
            upgrade(view);
        });
}

void downgradeViews(ModuleOp module) {
  for (Operation *op : findViews(module))
    if (auto collapse = dyn_cast<memref::CollapseShapeOp>(op))
      retype(collapse, collapsedType(collapse, /*byVendor=*/true));
}

} // namespace hivm::syntax

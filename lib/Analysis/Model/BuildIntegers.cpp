// Turns integer arithmetic into terms.

#include "ModelBuilder.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace hivm::model {

/// Terms cannot hold the bounds of wider integers, which are taken not to overflow.
constexpr unsigned kMaxExactWidth = 60;

static unsigned widthOf(Type type) { return type.isIndex() ? 64 : type.getIntOrFloatBitWidth(); }

Range rangeOf(Type type) {
  unsigned width = widthOf(type);
  if (width <= 1)
    return Range::of(0, width);
  return width <= kMaxExactWidth ? Range().wrap(width) : Range();
}

/// Both functions of a mixed kernel get the same arguments, and so the same terms.
TermId input(Terms &terms, int64_t payload, Range range) {
  for (AtomId id = 0; id < terms.numAtoms(); ++id)
    if (terms.atom(id).kind == Atom::Input && terms.atom(id).payload == payload)
      return terms.of(id);
  return terms.of(terms.leaf(Atom::Input, range, 0, payload));
}

namespace {
/// Integer arithmetic of one width. A term holds the signed value, but 0 or 1 for an `i1`.
struct IntegerArithmetic {
  Model &model;
  unsigned width;
  Terms &terms = *model.terms;

  TermId asSigned(TermId a) const { return width == 1 ? terms.scale(a, -1) : a; }
  TermId asUnsigned(TermId a) const {
    if (terms[a].range.low >= 0)
      return a;
    if (width <= kMaxExactWidth)
      return terms.add(a, terms.negate(terms.nonNegative(a)), int64_t(1) << width);
    return terms.select(terms.nonNegative(a), a,
                        terms.max(terms.make(Atom::Opaque, {a}), terms.constant(kInfinity / 2)));
  }
  /// Whether a sum fits 32 bits while the sizes and counts in it stay below a million.
  bool isUnlikelyToOverflow(const Term &sum) const {
    __int128 most = std::abs(sum.constant);
    for (auto [id, factor] : sum.addends) {
      const Atom &atom = terms.atom(id);
      int64_t bound = std::max(-atom.range.low, atom.range.high);
      if (atom.kind != Atom::Mul && atom.kind != Atom::Wrap)
        bound = std::min<int64_t>(bound, 1'000'000);
      most += __int128(bound) * std::abs(factor);
    }
    return most <= INT32_MAX;
  }
  TermId wrap(TermId a) const {
    const Term &sum = terms[a];
    if (width <= 1)
      return terms.mod(a, terms.constant(1 << width));
    if (width > kMaxExactWidth) {
      // A factor this large belongs to a hash, which is meant to overflow.
      bool isHash =
          llvm::any_of(sum.addends, [](auto &each) { return std::abs(each.factor) > INT32_MAX; });
      return isHash && !sum.range.isBounded() ? terms.make(Atom::Opaque, {a}, 1) : a;
    }
    if (width == 32 && !sum.range.fits(width) && isUnlikelyToOverflow(sum)) {
      model.hasSums = true;
      if (model.makesAssumptions)
        return a;
    }
    return terms.wrap(a, width);
  }
  TermId less(TermId a, TermId b) const { return terms.positive(terms.sub(b, a)); }
  TermId lessUnsigned(TermId a, TermId b) const {
    TermId sameSign = terms.isZero(terms.sub(terms.nonNegative(a), terms.nonNegative(b)));
    return terms.select(sameSign, less(a, b), terms.nonNegative(a));
  }
  TermId minUnsigned(TermId a, TermId b) const {
    if (terms[b].range.low < 0)
      return terms.select(lessUnsigned(a, b), a, b);
    return terms.select(terms.nonNegative(a), terms.min(terms.max(a, kZero), b), b);
  }
  TermId compare(arith::CmpIPredicate predicate, TermId a, TermId b) const {
    using enum arith::CmpIPredicate;
    if (predicate == eq || predicate == ne) {
      TermId equal = terms.isZero(terms.sub(a, b));
      return predicate == eq ? equal : terms.negate(equal);
    }
    if (llvm::is_contained({sgt, sle, ugt, ule}, predicate))
      std::swap(a, b);
    TermId result = llvm::is_contained({slt, sle, sgt, sge}, predicate)
                        ? less(asSigned(a), asSigned(b))
                        : lessUnsigned(a, b);
    return llvm::is_contained({slt, sgt, ult, ugt}, predicate) ? result : terms.negate(result);
  }
};
} // namespace

TermId CoreBuilder::evaluate(AffineExpr expr, ValueRange operands, unsigned numDims) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return terms.constant(constant.getValue());
  if (auto dimension = dyn_cast<AffineDimExpr>(expr))
    return term(operands[dimension.getPosition()]);
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return term(operands[numDims + symbol.getPosition()]);
  auto binary = cast<AffineBinaryOpExpr>(expr);
  TermId a = evaluate(binary.getLHS(), operands, numDims);
  TermId b = evaluate(binary.getRHS(), operands, numDims);
  switch (expr.getKind()) {
  case AffineExprKind::Add:
  case AffineExprKind::Mul: {
    TermId result = expr.getKind() == AffineExprKind::Add ? terms.add(a, b) : terms.mul(a, b);
    model.hasWideSums |= !terms[result].range.isBounded();
    return result;
  }
  case AffineExprKind::Mod:
    return terms.mod(a, b);
  case AffineExprKind::FloorDiv:
    return terms.floorDiv(a, b);
  default:
    return terms.ceilDiv(a, b);
  }
}

/// `kNoTerm` if the op is not modelled.
TermId CoreBuilder::scalarOf(Operation *op) {
  if (isa<affine::AffineApplyOp, affine::AffineMinOp, affine::AffineMaxOp>(op)) {
    AffineMap map = op->getAttrOfType<AffineMapAttr>("map").getValue();
    TermId result = kNoTerm;
    for (AffineExpr expr : map.getResults()) {
      TermId next = evaluate(expr, op->getOperands(), map.getNumDims());
      result = result == kNoTerm              ? next
               : isa<affine::AffineMinOp>(op) ? terms.min(result, next)
                                              : terms.max(result, next);
    }
    return result;
  }
  auto isInteger = [](Type type) { return type.isIntOrIndex() && widthOf(type) <= 64; };
  if (!llvm::all_of(op->getOperandTypes(), isInteger) || !isInteger(op->getResultTypes()[0]))
    return kNoTerm;

  IntegerArithmetic to{model, widthOf(op->getResultTypes()[0])};
  unsigned count = op->getNumOperands();
  if (count == 0) {
    unsigned peers = llvm::count_if(
        model.cores, [&](const ModelCore &each) { return each.kind == model.cores[core].kind; });
    if (isa<GetSubBlockIdxOp, GetSubBlockNumOp>(op) && model.cores[core].subBlock == kNone)
      return terms.offset(input(terms, kSubBlockIndex - isa<GetSubBlockNumOp>(op), Range::of(0, 1)),
                          isa<GetSubBlockNumOp>(op));
    return llvm::TypeSwitch<Operation *, TermId>(op)
        .Case([&](arith::ConstantOp op) { return to.wrap(term(op.getValue())); })
        .Case([&](GetBlockIdxOp) {
          return input(terms, kBlockIndex, Range::of(0, kMaxLaunchBlocks - 1));
        })
        .Case([&](GetBlockNumOp) {
          return input(terms, kBlockCount, Range::of(1, kMaxLaunchBlocks));
        })
        .Case([&](GetSubBlockIdxOp) { return terms.constant(model.cores[core].subBlock); })
        .Case([&](GetSubBlockNumOp) { return terms.constant(peers); })
        .Case([&](MultiBufferCounterOp) {
          return countIterations(op->getParentOfType<LoopLikeOpInterface>());
        })
        .Default(kNoTerm);
  }
  // The vendor's attributes can make a cast saturate.
  auto saturates = op->getAttrOfType<BoolAttr>("enable_saturate");
  if (!isa_and_nonnull<arith::ArithDialect>(op->getDialect()) ||
      (saturates && saturates.getValue()))
    return kNoTerm;

  IntegerArithmetic from{model, widthOf(op->getOperandTypes()[0])};
  TermId a = term(op->getOperand(0)), b = term(op->getOperand(count - 1));
  auto signedOp = [&](TermId (Terms::*function)(TermId, TermId)) {
    return (terms.*function)(from.asSigned(a), from.asSigned(b));
  };
  auto unsignedOp = [&](TermId (Terms::*function)(TermId, TermId)) {
    // A wide result might have its top bit set, which a term could not show.
    if (from.width > kMaxExactWidth && terms[a].range.low < 0 && terms[b].range.low < 2)
      return kNoTerm;
    return (terms.*function)(from.asUnsigned(a), from.asUnsigned(b));
  };
  int64_t right = terms.asConstant(b).value_or(-1);
  TermId power = right >= 0 && right < std::min(from.width, 61u)
                     ? terms.constant(int64_t(1) << right)
                     : kNoTerm;
  using namespace arith;
  if (isa<DivSIOp, RemSIOp, FloorDivSIOp, CeilDivSIOp, DivUIOp, RemUIOp, CeilDivUIOp>(op))
    require(op, terms.negate(terms.isZero(b)));
  TermId result =
      llvm::TypeSwitch<Operation *, TermId>(op)
          .Case([&](AddIOp) { return terms.add(a, b); })
          .Case([&](SubIOp) { return terms.sub(a, b); })
          .Case([&](MulIOp) { return terms.mul(a, b); })
          .Case([&](DivSIOp) { return signedOp(&Terms::truncDiv); })
          .Case([&](RemSIOp) { return signedOp(&Terms::truncRem); })
          .Case([&](FloorDivSIOp) { return right > 0 ? terms.floorDiv(a, b) : kNoTerm; })
          .Case([&](CeilDivSIOp) { return right > 0 ? terms.ceilDiv(a, b) : kNoTerm; })
          .Case([&](DivUIOp) { return unsignedOp(&Terms::floorDiv); })
          .Case([&](CeilDivUIOp) { return unsignedOp(&Terms::ceilDiv); })
          .Case([&](RemUIOp) {
            return right > 0 && llvm::isPowerOf2_64(right) ? terms.mod(a, b)
                                                           : unsignedOp(&Terms::mod);
          })
          .Case([&](MinSIOp) { return signedOp(&Terms::min); })
          .Case([&](MaxSIOp) { return signedOp(&Terms::max); })
          .Case([&](MinUIOp) { return from.minUnsigned(a, b); })
          .Case([&](MaxUIOp) { return terms.select(from.lessUnsigned(a, b), b, a); })
          .Case([&](AndIOp) { return terms.bitwise(Atom::And, a, b); })
          .Case([&](OrIOp) { return terms.bitwise(Atom::Or, a, b); })
          .Case([&](XOrIOp) { return terms.bitwise(Atom::Xor, a, b); })
          .Case([&](ShLIOp) { return power == kNoTerm ? power : terms.mul(a, power); })
          .Case([&](ShRSIOp) { return power == kNoTerm ? power : terms.floorDiv(a, power); })
          .Case([&](ShRUIOp) {
            return power == kNoTerm ? power
                   : power == kOne  ? a
                                    : terms.floorDiv(from.asUnsigned(a), power);
          })
          .Case([&](CmpIOp compare) { return from.compare(compare.getPredicate(), a, b); })
          .Case([&](SelectOp select) { return terms.select(a, term(select.getTrueValue()), b); })
          .Case<IndexCastOp, ExtSIOp, TruncIOp>([&](auto) { return from.asSigned(a); })
          .Case<IndexCastUIOp, ExtUIOp>(
              [&](auto) { return to.width > from.width ? from.asUnsigned(a) : a; })
          .Default(kNoTerm);
  // These results are no larger than an operand, though their terms may not show it.
  bool cannotOverflow =
      isa<MinSIOp, MaxSIOp, MinUIOp, MaxUIOp, AndIOp, OrIOp, XOrIOp, SelectOp, RemSIOp, ShRSIOp>(
          op) ||
      (right > 0 && isa<DivSIOp, FloorDivSIOp, CeilDivSIOp, DivUIOp, CeilDivUIOp>(op)) ||
      (to.width > from.width && from.width > 1);
  if (result == kNoTerm || (cannotOverflow && to.width > 1))
    return result;
  TermId wrapped = to.wrap(result);
  if (isa<AddIOp, SubIOp, MulIOp, ShLIOp>(op) && wrapped == result)
    model.hasWideSums |= to.width > kMaxExactWidth && !terms[result].range.isBounded();
  return wrapped;
}

bool CoreBuilder::addScalar(Operation *op) {
  if (op->getNumResults() != 1 || !op->getResultTypes()[0].isIntOrIndex())
    return false;
  TermId result = scalarOf(op);
  if (result != kNoTerm)
    bind(op->getResult(0), result);
  return result != kNoTerm;
}

} // namespace hivm::model

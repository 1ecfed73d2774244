// Scalar arithmetic. An `index` becomes an `i64`, and nothing is left that could trap.

#include "FunctionLowering.h"

#include "hivm/Analysis/Slices.h"
#include "hivm/Conversion/ScalarMath.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace hivm::lowering {

static bool isComputable(Type type) {
  return type.isIndex() || type.isF16() || type.isBF16() || type.isF32() || type.isF64() ||
         (type.isSignlessInteger() && type.getIntOrFloatBitWidth() - 1 < 64);
}

/// Ops that tell the compiler something, and the core nothing.
static bool isHint(Operation *op) {
  return isa<SetFFTSBaseAddrOp, SetMaskNormOp, InitDebugOp, FinishDebugOp, AnchorOp>(op) ||
         llvm::is_contained({"annotation.mark", "llvm.intr.assume", "memref.dealloc"},
                            op->getName().getStringRef());
}

/// The `math` op that rounds as the op's `round_mode` says; "" if it has none.
static StringRef roundingOf(Operation *op) {
  Attribute mode = op->getAttr("round_mode");
  if (!mode)
    return "";
  return StringSwitch<StringRef>(getKeyword(mode))
      .Case("rint", "math.roundeven")
      .Case("round", "math.round")
      .Case("floor", "math.floor")
      .Case("ceil", "math.ceil")
      .Case("trunc", "math.trunc")
      .Case("truncwithoverflow", "math.trunc")
      .Default("unknown");
}

/// Whether the vendor's attributes ask for something other than the op's usual result.
static bool hasUnmodelledMode(Operation *op) {
  auto saturates = op->getAttrOfType<BoolAttr>("enable_saturate");
  Attribute signedness = op->getAttr("unsigned_mode");
  if (isa<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp>(op))
    return false;
  if ((saturates && saturates.getValue()) || (signedness && getKeyword(signedness) != "si2si"))
    return true;
  StringRef rounding = roundingOf(op);
  if (isa<arith::TruncFOp, arith::SIToFPOp, arith::UIToFPOp>(op))
    return op->getAttr("roundingmode") || (!rounding.empty() && rounding != "math.roundeven");
  return rounding == "unknown";
}

static const ScalarMathFunction *findMath(StringRef op) {
  for (const ScalarMathFunction &function : scalarMathFunctions())
    if (op == StringRef(function.op))
      return &function;
  return nullptr;
}

bool FunctionLowering::lowerScalar(Operation *op) {
  if (isHint(op) || (isa<arith::ConstantOp>(op) && !isa<ShapedType>(op->getResultTypes()[0])))
    return true;
  if (isMemoryEffectFree(op) && !module.computeData && !module.slices.isNeeded(op))
    return true;

  std::optional<Runtime> query = llvm::TypeSwitch<Operation *, std::optional<Runtime>>(op)
                                     .Case([](GetBlockIdxOp) { return Runtime::block_idx; })
                                     .Case([](GetBlockNumOp) { return Runtime::block_num; })
                                     .Case([](GetSubBlockIdxOp) { return Runtime::sub_block_idx; })
                                     .Case([](GetSubBlockNumOp) { return Runtime::sub_block_num; })
                                     .Default([](Operation *) { return std::nullopt; });
  if (query) {
    mapWord(op->getResult(0), call(*query));
    return true;
  }
  if (auto loop = op->getParentOfType<LoopLikeOpInterface>();
      loop && isa<MultiBufferCounterOp>(op)) {
    mapWord(op->getResult(0), countIterations(loop));
    return true;
  }

  if (isa<affine::AffineApplyOp, affine::AffineMinOp, affine::AffineMaxOp>(op)) {
    AffineMap map = op->getAttrOfType<AffineMapAttr>("map").getValue();
    auto operands = llvm::map_to_vector(op->getOperands(), [&](Value v) { return word(v); });
    Value result;
    for (AffineExpr expr : map.getResults()) {
      Value value = materialize(evaluate(expr, operands, map.getNumDims(), op));
      if (result && isa<affine::AffineMinOp>(op))
        value = arith::MinSIOp::create(builder, result, value);
      else if (result)
        value = arith::MaxSIOp::create(builder, result, value);
      result = value;
    }
    mapWord(op->getResult(0), result);
    return true;
  }

  auto isScalar = [](Type type) { return bool(elementTypeOf(type)) || isComputable(type); };
  if (!llvm::all_of(op->getOperandTypes(), isScalar) ||
      !llvm::all_of(op->getResultTypes(), isScalar))
    return false;
  if (isa<arith::IndexCastUIOp>(op) && !op->getOperand(0).getType().isIndex()) {
    map(op->getResult(0),
        builder.createOrFold<arith::ExtUIOp>(builder.getI64Type(), scalar(op->getOperand(0))));
    return true;
  }
  if (isa<arith::IndexCastOp, arith::IndexCastUIOp, arith::BitcastOp>(op)) {
    Word bits = word(op->getOperand(0));
    // A word holds an `i1` as 0 or 1, but a signed cast makes it -1.
    bool negates = isa<arith::IndexCastOp>(op) && op->getOperand(0).getType().isInteger(1);
    mapWord(op->getResult(0), negates ? multiply(bits, -1) : bits);
    return true;
  }
  if (isa<UnrealizedConversionCastOp>(op) && op->getNumOperands() == 1 &&
      op->getNumResults() == 1 &&
      lowerType(op->getOperandTypes()[0]) == lowerType(op->getResultTypes()[0])) {
    map(op->getResult(0), scalar(op->getOperand(0)));
    return true;
  }

  if (!isa<arith::SelectOp>(op) && (!llvm::all_of(op->getOperandTypes(), isComputable) ||
                                    !llvm::all_of(op->getResultTypes(), isComputable)))
    return false;
  if (hasUnmodelledMode(op)) {
    giveUp(op, "its rounding or saturation mode is not modelled on scalars");
    return true;
  }
  if (lowerMath(op))
    return true;
  if (!isa<arith::ArithDialect>(op->getDialect()) ||
      isa<arith::ScalingExtFOp, arith::ScalingTruncFOp>(op))
    return false;
  if (isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp, arith::CeilDivSIOp,
          arith::CeilDivUIOp, arith::FloorDivSIOp>(op)) {
    lowerDivision(op);
    return true;
  }

  OperationState state(op->getLoc(), op->getName());
  for (Value operand : op->getOperands())
    state.operands.push_back(scalar(operand));
  for (Type type : op->getResultTypes())
    state.types.push_back(lowerType(type));
  // Overflow and fast-math flags stay behind: they would only license wrong results.
  if (Attribute predicate = op->getAttr("predicate"))
    state.addAttribute("predicate", predicate);
  for (auto [result, lowered] : llvm::zip(op->getResults(), builder.create(state)->getResults()))
    map(result, lowered);
  return true;
}

bool FunctionLowering::lowerMath(Operation *op) {
  StringRef name = op->getName().getStringRef();
  if (name == "math.absi") {
    Value value = scalar(op->getOperand(0)), zero = constant(builder.getZeroAttr(value.getType()));
    map(op->getResult(0),
        arith::MaxSIOp::create(builder, value, arith::SubIOp::create(builder, zero, value)));
    return true;
  }
  bool makesInteger = isa<arith::FPToSIOp, arith::FPToUIOp>(op);
  if (StringRef rounding = roundingOf(op);
      !rounding.empty() && (makesInteger || name == "math.round"))
    name = rounding;
  const ScalarMathFunction *function = findMath(name);
  if (!function)
    return false;

  Type wide = builder.getF64Type(), result = lowerType(op->getResultTypes()[0]);
  SmallVector<Value> operands(3, constant(builder.getZeroAttr(wide)));
  for (auto [index, operand] : llvm::enumerate(op->getOperands())) {
    operands[index] = scalar(operand);
    if (operand.getType() != wide)
      operands[index] = arith::ExtFOp::create(builder, wide, operands[index]);
  }
  auto callee =
      module.declare(function->symbol(), builder.getFunctionType({wide, wide, wide}, wide));
  Value value = func::CallOp::create(builder, callee, operands).getResult(0);
  if (makesInteger)
    value =
        builder.create(OperationState(op->getLoc(), op->getName(), value, result))->getResult(0);
  else if (result != wide)
    value = arith::TruncFOp::create(builder, result, value);
  map(op->getResult(0), value);
  return true;
}

void FunctionLowering::checkDivisor(Operation *op, Value divisor) {
  Value isZero = arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, divisor,
                                       constant(builder.getZeroAttr(divisor.getType())));
  giveUpIf(isZero, op, "division by zero");
}

void FunctionLowering::lowerDivision(Operation *op) {
  Value dividend = scalar(op->getOperand(0)), divisor = scalar(op->getOperand(1));
  Type type = dividend.getType();
  if (Word known = word(op->getOperand(1)); !known.isConstant() || known.constant <= 0) {
    if (!op->use_empty())
      checkDivisor(op, divisor);
    Value zero = constant(builder.getZeroAttr(type)), one = constant(builder.getOneAttr(type));
    Value traps = arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, divisor, zero);
    if (!isa<arith::DivUIOp, arith::RemUIOp, arith::CeilDivUIOp>(op)) {
      // The host traps on the least integer over -1, so that becomes the negated dividend over 1.
      Value negates = arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, divisor,
                                            arith::SubIOp::create(builder, zero, one));
      dividend = arith::SelectOp::create(builder, negates,
                                         arith::SubIOp::create(builder, zero, dividend), dividend);
      traps = arith::OrIOp::create(builder, traps, negates);
    }
    divisor = arith::SelectOp::create(builder, traps, one, divisor);
  }
  OperationState state(op->getLoc(), op->getName(), {dividend, divisor}, type);
  map(op->getResult(0), builder.create(state)->getResult(0));
}

Word FunctionLowering::evaluate(AffineExpr expr, ArrayRef<Word> operands, unsigned numDims,
                                Operation *op) {
  if (auto number = dyn_cast<AffineConstantExpr>(expr))
    return number.getValue();
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return operands[dim.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return operands[numDims + symbol.getPosition()];

  auto binary = cast<AffineBinaryOpExpr>(expr);
  Word lhs = evaluate(binary.getLHS(), operands, numDims, op);
  Word rhs = evaluate(binary.getRHS(), operands, numDims, op);
  if (expr.getKind() == AffineExprKind::Add)
    return add(lhs, rhs);
  if (expr.getKind() == AffineExprKind::Mul)
    return multiply(lhs, rhs);

  Value dividend = materialize(lhs), divisor = materialize(rhs);
  if (!rhs.isConstant() || rhs.constant <= 0) {
    // Affine divisors must be positive.
    divisor = arith::MaxSIOp::create(builder, divisor, materialize(0));
    checkDivisor(op, divisor);
  } else if (llvm::isPowerOf2_64(rhs.constant) && expr.getKind() != AffineExprKind::CeilDiv) {
    if (expr.getKind() == AffineExprKind::Mod)
      return Value(arith::AndIOp::create(builder, dividend, materialize(rhs.constant - 1)));
    return Value(
        arith::ShRSIOp::create(builder, dividend, materialize(llvm::Log2_64(rhs.constant))));
  }
  if (expr.getKind() == AffineExprKind::CeilDiv)
    return Value(arith::CeilDivSIOp::create(builder, dividend, divisor));
  Value quotient = arith::FloorDivSIOp::create(builder, dividend, divisor);
  if (expr.getKind() == AffineExprKind::FloorDiv)
    return quotient;
  return Value(arith::SubIOp::create(builder, dividend, materialize(multiply(quotient, divisor))));
}

} // namespace hivm::lowering

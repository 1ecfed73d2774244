// Lowers the ops of `arith`, `math` and `mathExt` whose values are in registers.

#include "VectorLowering.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace hivm;
using namespace hivm::lowering;
using rt::ElementType;
using enum vf::Operation;

namespace {

/// How an op reads its integers.
enum class Sign : uint8_t { Any, Signed, Unsigned };

struct StepMeaning {
  vf::Operation operation;
  Sign sign = Sign::Any;
};

} // namespace

static std::optional<StepMeaning> meaningOf(StringRef name) {
  using enum Sign;
  static const llvm::StringMap<StepMeaning> meanings = {
      {"arith.addf", {Add}},
      {"arith.addi", {Add, Signed}},
      {"arith.subf", {Sub}},
      {"arith.subi", {Sub, Signed}},
      {"arith.mulf", {Mul}},
      {"arith.muli", {Mul}},
      {"arith.divf", {Div}},
      {"arith.remf", {Rem}},
      {"arith.divsi", {Div, Signed}},
      {"arith.divui", {Div, Unsigned}},
      {"arith.remsi", {Rem, Signed}},
      {"arith.remui", {Rem, Unsigned}},
      {"arith.minimumf", {Min}},
      {"arith.maximumf", {Max}},
      {"arith.minnumf", {MinNumber}},
      {"arith.maxnumf", {MaxNumber}},
      {"arith.minsi", {Min, Signed}},
      {"arith.minui", {Min, Unsigned}},
      {"arith.maxsi", {Max, Signed}},
      {"arith.maxui", {Max, Unsigned}},
      {"arith.andi", {And}},
      {"arith.ori", {Or}},
      {"arith.xori", {Xor}},
      {"arith.shli", {Shl, Unsigned}},
      {"arith.shrsi", {Shr, Signed}},
      {"arith.shrui", {Shr, Unsigned}},
      {"math.fma", {MulAdd}},
      {"vector.fma", {MulAdd}},
      {"mathExt.divfhp", {Div}},
      // The vendor's second operand is the power of two itself.
      {"mathExt.ldexp", {Mul}}};
  auto found = meanings.find(name);
  return found == meanings.end() ? std::nullopt : std::optional(found->second);
}

/// With a sign, `i1` becomes a byte.
static Lanes withSign(StepBuilder &steps, const Lanes &value, Sign sign) {
  if (sign == Sign::Unsigned)
    return value.asUnsigned();
  if (sign == Sign::Signed && value.type == ElementType::I1)
    return steps.negate(value.as(ElementType::I8));
  return value;
}

static Lanes compare(StepBuilder &steps, arith::CmpIPredicate predicate, Lanes a, Lanes b) {
  StringRef name = arith::stringifyCmpIPredicate(predicate);
  if (name == "eq" || name == "ne")
    return steps.apply(name == "eq" ? Equal : NotEqual, {a, b});
  Sign sign = name[0] == 's' ? Sign::Signed : Sign::Unsigned;
  if (name[1] == 'g')
    std::swap(a, b);
  return steps.apply(name[2] == 't' ? Less : LessEqual,
                     {withSign(steps, a, sign), withSign(steps, b, sign)});
}

static Lanes compare(StepBuilder &steps, arith::CmpFPredicate predicate, const Lanes &a,
                     const Lanes &b) {
  using enum arith::CmpFPredicate;
  auto unless = [&](arith::CmpFPredicate opposite) {
    return steps.invert(compare(steps, opposite, a, b));
  };
  switch (predicate) {
  case AlwaysFalse:
  case AlwaysTrue:
    return Lanes::constant(ElementType::I1, a.size(), predicate == AlwaysTrue);
  case OEQ:
    return steps.apply(Equal, {a, b});
  case UNE:
    return steps.apply(NotEqual, {a, b});
  case OLT:
    return steps.apply(Less, {a, b});
  case OLE:
    return steps.apply(LessEqual, {a, b});
  case OGT:
    return steps.apply(Less, {b, a});
  case OGE:
    return steps.apply(LessEqual, {b, a});
  case ONE:
    return steps.apply(Or, {compare(steps, OLT, a, b), compare(steps, OGT, a, b)});
  case ORD:
    return steps.apply(Or, {compare(steps, OLT, a, b), compare(steps, OGE, a, b)});
  case UEQ:
    return unless(ONE);
  case UGT:
    return unless(OLE);
  case UGE:
    return unless(OLT);
  case ULT:
    return unless(OGE);
  case ULE:
    return unless(OGT);
  case UNO:
    return unless(ORD);
  }
  llvm_unreachable("every predicate has a case");
}

/// Moves the truncated quotient by one where it is inexact and lies on the wrong side.
static Lanes divideRounding(StepBuilder &steps, const Lanes &a, const Lanes &b, bool up) {
  Lanes quotient = steps.apply(Div, {a, b}), rest = steps.apply(Rem, {a, b}), zero = a.filled(0);
  Lanes negative = steps.apply(Xor, {steps.apply(Less, {a, zero}), steps.apply(Less, {b, zero})});
  Lanes moves = steps.apply(
      And, {steps.apply(NotEqual, {rest, zero}), up ? steps.invert(negative) : negative});
  return steps.select(moves, steps.apply(up ? Add : Sub, {quotient, a.filled(1)}), quotient);
}

static Lanes classify(StepBuilder &steps, StringRef test, const Lanes &value) {
  Lanes size = steps.absolute(steps.convert(value, ElementType::F64));
  Lanes infinity = size.filled(std::bit_cast<uint64_t>(HUGE_VAL));
  if (test == "isnan")
    return steps.apply(NotEqual, {size, size});
  return steps.apply(test == "isinf" ? Equal : Less, {size, infinity});
}

static std::optional<Lanes> constantLanes(Attribute attr, ElementType type, size_t count) {
  auto dense = dyn_cast<DenseElementsAttr>(attr);
  if (!dense)
    return std::nullopt;
  Lanes result = {type};
  if (rt::isFloat(type))
    dense = dense.bitcast(IntegerType::get(attr.getContext(), rt::bitWidth(type)));
  if (dense.isSplat())
    return Lanes::constant(type, count, dense.getSplatValue<APInt>().getZExtValue());
  for (const APInt &bits : dense.getValues<APInt>())
    result.lanes.push_back({vf::kNoRegister, bits.getZExtValue()});
  return result;
}

std::optional<Lanes> VectorLowering::lanesOf(Attribute constant) {
  auto typed = dyn_cast_or_null<TypedAttr>(constant);
  auto type = typed ? elementTypeOf(getElementTypeOrSelf(typed.getType())) : std::nullopt;
  return type ? constantLanes(constant, *type, countLanes(typed.getType())) : std::nullopt;
}

bool VectorLowering::lowerElementwise(Operation *op) {
  if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
    std::optional<Lanes> lanes = lanesOf(constant.getValue());
    if (lanes)
      define(constant, *lanes);
    return lanes.has_value();
  }
  StringRef name = op->getName().getStringRef();
  auto [dialect, mnemonic] = name.split('.');
  std::optional<StepMeaning> meaning = meaningOf(name);
  if (!op->isRegistered() || isa<CastOpInterface>(op) || op->getNumResults() == 0 ||
      !(meaning || dialect == "arith" || dialect == "math" || dialect == "mathExt") ||
      isa<MemRefType>(op->getResultTypes()[0]))
    return false;

  Sign sign = meaning                   ? meaning->sign
              : mnemonic.contains("ui") ? Sign::Unsigned
              : mnemonic.contains("si") ? Sign::Signed
                                        : Sign::Any;
  size_t count = countLanes(op->getResultTypes()[0]);
  SmallVector<Lanes> in;
  for (Value operand : op->getOperands()) {
    Lanes lanes = isa<VectorType>(operand.getType()) ? lanesOf(operand) : splatOf(operand, count);
    in.push_back(withSign(steps, lanes.slice(count), sign));
  }
  auto give = [&](const Lanes &lanes, unsigned result = 0) {
    bool isBit = getElementTypeOrSelf(op->getResult(result)).isInteger(1);
    define(op->getResult(result), isBit ? steps.convert(lanes, ElementType::I1) : lanes);
    return true;
  };

  if (meaning)
    return give(steps.apply(meaning->operation, in));
  if (auto cmp = dyn_cast<arith::CmpIOp>(op))
    return give(compare(steps, cmp.getPredicate(), in[0], in[1]));
  if (auto cmp = dyn_cast<arith::CmpFOp>(op))
    return give(compare(steps, cmp.getPredicate(), in[0], in[1]));
  if (mnemonic == "select")
    return give(steps.select(in[0], in[1], in[2]));
  if (mnemonic == "negf")
    return give(steps.negate(in[0]));
  if (mnemonic == "absf" || mnemonic == "absi")
    return give(steps.absolute(in[0]));
  if (mnemonic == "copysign") {
    Lanes signBit = steps.apply(Xor, {in[1], steps.absolute(in[1])});
    return give(steps.apply(Or, {steps.absolute(in[0]), signBit}));
  }
  if (mnemonic == "clampf")
    return give(steps.apply(Min, {steps.apply(Max, {in[0], in[1]}), in[2]}));
  if (mnemonic == "isnan" || mnemonic == "isinf" || mnemonic == "isfinite")
    return give(classify(steps, mnemonic, in[0]));
  if (mnemonic == "round")
    return give(steps.round(in[0], keywordOf(op, "round_mode", "round")));
  if (mnemonic == "fpowi") {
    Lanes base = steps.convert(in[0], ElementType::F64);
    Lanes power = steps.call("powf", {base, steps.convert(in[1], ElementType::F64)});
    return give(steps.convert(power, in[0].type));
  }
  if (mnemonic.starts_with("ceildiv") || mnemonic.starts_with("floordiv"))
    return give(divideRounding(steps, in[0], in[1], mnemonic.starts_with("ceil")));
  if (mnemonic == "mulsi_extended" || mnemonic == "mului_extended")
    return give(steps.apply(Mul, in)) && give(steps.apply(MulHigh, in), 1);
  if (mnemonic == "addui_extended" && !getElementTypeOrSelf(op->getResult(0)).isInteger(1)) {
    Lanes sum = steps.apply(Add, in);
    return give(sum) && give(steps.apply(Less, {sum, in[0]}), 1);
  }
  return vf::findFunction(mnemonic, ElementType::F64) && give(steps.call(mnemonic, in));
}

/// A cast without the vendor's `round_mode` rounds as MLIR defines it.
static std::string roundingOf(Operation *op) {
  StringRef usual = isa<arith::FPToSIOp, arith::FPToUIOp>(op) ? "trunc" : "rint";
  if (auto narrowing = dyn_cast<arith::TruncFOp>(op); narrowing && narrowing.getRoundingmode())
    usual = StringSwitch<StringRef>(stringifyRoundingMode(*narrowing.getRoundingmode()))
                .Case("downward", "floor")
                .Case("upward", "ceil")
                .Case("toward_zero", "trunc")
                .Case("to_nearest_away", "round")
                .Default("rint");
  return keywordOf(op, "round_mode", usual);
}

bool VectorLowering::lowerCast(Operation *op) {
  using namespace arith;
  StringRef name = op->getName().getStringRef();
  bool isBitcast = name == "arith.bitcast" || name == "vector.bitcast" || name == "llvm.bitcast";
  if (!isBitcast && !isa<ExtFOp, TruncFOp, ExtSIOp, ExtUIOp, TruncIOp, SIToFPOp, UIToFPOp, FPToSIOp,
                         FPToUIOp, IndexCastOp, IndexCastUIOp>(op))
    return false;
  if (op->getNumOperands() != 1 || op->getNumResults() != 1 ||
      isa<MemRefType>(op->getOperandTypes()[0]) || isa<MemRefType>(op->getResultTypes()[0]))
    return false;
  Value result = op->getResult(0);
  Lanes value = lanesOf(op->getOperand(0));
  Lanes target = {*elementTypeOf(getElementTypeOrSelf(result))};
  if (isBitcast) {
    define(result, steps.bitcast(value, target.type));
    return true;
  }

  // The op gives the signedness, but for a narrowing, where it decides what saturates.
  std::string signs = isa<TruncIOp>(op) ? keywordOf(op, "unsigned_mode") : "";
  bool fromUnsigned = isa<ExtUIOp, UIToFPOp, IndexCastUIOp>(op) || signs.starts_with("ui");
  bool toUnsigned = isa<FPToUIOp>(op) || signs.ends_with("ui");
  auto saturate = op->getAttrOfType<BoolAttr>("enable_saturate");
  // The vendor's compiler makes a float saturate to a signed integer of its own width.
  bool saturates =
      (saturate && saturate.getValue()) || (isa<FPToSIOp>(op) && value.width() == target.width());
  if (toUnsigned && target.type != ElementType::I1)
    target = target.asUnsigned();
  value = withSign(steps, value, fromUnsigned ? Sign::Unsigned : Sign::Signed);
  define(result, steps.convert(value, target.type, roundingOf(op), saturates));
  return true;
}

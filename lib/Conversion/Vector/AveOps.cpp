// Lowers the ops of the `ave` dialect that stay in registers.
//
// Once the vendor's compiler has chosen layouts, a value is a whole register of 256 bytes, and a
// mask has a bit for each byte. Before that, a value has just the lanes of its type.

#include "VectorLowering.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace hivm;
using namespace hivm::lowering;
using rt::ElementType;
using enum vf::Operation;

static size_t countElements(Type type) { return cast<VectorType>(type).getNumElements(); }

Lanes VectorLowering::predicate(Value mask, size_t count) {
  return lanesOf(mask).slice(count, 0,
                             hasLayouts ? std::max<size_t>(kRegisterBytes / count, 1) : 1);
}

size_t VectorLowering::maskSpacing(Operation *op, Type mask) const {
  if (!hasLayouts)
    return 1;
  auto alignment = op->getAttrOfType<IntegerAttr>("element_alignment_bit_width");
  size_t otherwise =
      alignment ? alignment.getValue().getLimitedValue() / 8 : kRegisterBytes / countElements(mask);
  return StringSwitch<size_t>(keywordOf(op, "functionType"))
      .Case("pb8", 1)
      .Case("pb16", 2)
      .Case("pb32", 4)
      .Default(std::clamp<size_t>(otherwise, 1, 4));
}

bool VectorLowering::lowerAveMask(Operation *op, StringRef name) {
  if (name == "preg.cast") {
    std::string mode = keywordOf(op, "preg_cast_mode");
    size_t factor = !hasLayouts ? 1 : StringRef(mode).contains("PK4") ? 4 : 2;
    Lanes mask = lanesOf(op->getOperand(0));
    define(op->getResult(0), mode.starts_with("UNPK") ? mask.spread(mask.size(), 0, factor)
                                                      : mask.slice(mask.size(), 0, factor));
    return true;
  }
  if (name != "pge" && name != "plt" && name != "pltm")
    return false;

  Type type = op->getResultTypes()[0];
  size_t spacing = maskSpacing(op, type), room = countLanes(type) / spacing;
  size_t count = std::min(room, countElements(type));
  Lanes mask;
  if (name == "pltm") {
    mask = prefixMask(subtract(read(op->getOperand(1)), read(op->getOperand(0))), count);
  } else if (name == "plt") {
    Word length = read(op->getOperand(0));
    mask = prefixMask(length, count);
    Value left = materialize(add(length, -int64_t(room)));
    mapWord(op->getResult(1), arith::MaxSIOp::create(builder, left, materialize(0)).getResult());
  } else {
    std::string pattern = keywordOf(op, "pattern");
    size_t length = pattern == "ALLF" ? 0
                    : pattern == "H"  ? room / 2
                    : pattern == "Q"  ? room / 4
                                      : count;
    if (pattern.starts_with("VL"))
      length = std::stoi(pattern.substr(2));
    size_t every = pattern == "M3" ? 3 : pattern == "M4" ? 4 : 1;
    mask = Lanes::generate(ElementType::I1, room, [&](size_t i) {
      return Lane{vf::kNoRegister, i < length && i % every == 0};
    });
  }
  define(op->getResult(0), mask.spread(countLanes(type), 0, spacing));
  return true;
}

namespace {

struct LanewiseRow {
  Lanes (*compute)(StepBuilder &steps, ArrayRef<Lanes> in);
  bool isUnsigned = false;
};

template <vf::Operation operation>
Lanes plain(StepBuilder &steps, ArrayRef<Lanes> in) {
  return steps.apply(operation, in);
}

template <vf::Operation operation>
Lanes saturating(StepBuilder &steps, ArrayRef<Lanes> in) {
  if (rt::isFloat(in[0].type) || in[0].width() == 8)
    return steps.poison(in[0].type, in[0].size(), in);
  Lanes exact = steps.apply(
      operation, {steps.convert(in[0], ElementType::I64), steps.convert(in[1], ElementType::I64)});
  return steps.convert(exact, in[0].type, "rint", true);
}

Lanes leaky(StepBuilder &steps, ArrayRef<Lanes> in) {
  return steps.select(steps.apply(Less, {in[0], in[0].filled(0)}), steps.apply(Mul, in), in[0]);
}

/// The last operand says whether the shift is arithmetic.
Lanes shiftRight(StepBuilder &steps, ArrayRef<Lanes> in) {
  auto shift = [&](bool withSign) {
    return steps.apply(Shr, {withSign ? in[0] : in[0].asUnsigned(), in[1]});
  };
  return in[2].isConstant() ? shift(in[2][0].value)
                            : steps.select(in[2], shift(true), shift(false));
}

Lanes shiftLeft(StepBuilder &steps, ArrayRef<Lanes> in) { return steps.apply(Shl, in.drop_back()); }

Lanes multiplyAdd(StepBuilder &steps, ArrayRef<Lanes> in) {
  if (rt::isFloat(in[0].type))
    return steps.apply(MulAdd, {in[1], in[2], in[0]});
  return steps.apply(Add, {in[0], steps.apply(Mul, in.drop_front())});
}

Lanes invert(StepBuilder &steps, ArrayRef<Lanes> in) { return steps.invert(in[0]); }

} // namespace

/// An op whose name ends in "s" takes a scalar, and is found by the name without it.
static const LanewiseRow *findLanewise(StringRef name) {
  using In = ArrayRef<Lanes>;
  static const llvm::StringMap<LanewiseRow> ops = {
      {"vadd", {plain<Add>}},
      {"vsub", {plain<Sub>}},
      {"vmul", {plain<Mul>}},
      {"mull", {plain<Mul>}},
      {"vmula", {multiplyAdd}},
      {"vdiv", {plain<Div>}},
      {"vdivf", {plain<Div>}},
      {"vdivfhp", {plain<Div>}},
      {"vmod", {plain<Rem>}},
      {"vmodui", {plain<Rem>, true}},
      {"vmin", {plain<Min>}},
      {"vsmin", {plain<Min>}},
      {"vumin", {plain<Min>, true}},
      {"vmax", {plain<Max>}},
      {"vsmax", {plain<Max>}},
      {"vumax", {plain<Max>, true}},
      {"vand", {plain<And>}},
      {"vor", {plain<Or>}},
      {"vxor", {plain<Xor>}},
      {"vnot", {invert}},
      {"preg.and", {plain<And>}},
      {"preg.or", {plain<Or>}},
      {"preg.xor", {plain<Xor>}},
      {"preg.not", {invert}},
      {"vshl", {shiftLeft}},
      {"vshr", {shiftRight}},
      {"vsadd", {saturating<Add>}},
      {"vssub", {saturating<Sub>}},
      {"vprelu", {leaky}},
      {"vlrelu", {leaky}},
      {"vabs", {[](StepBuilder &s, In in) { return s.absolute(in[0]); }}},
      {"vneg", {[](StepBuilder &s, In in) { return s.negate(in[0]); }}},
      {"vrelu", {[](StepBuilder &s, In in) { return s.apply(Max, {in[0], in[0].filled(0)}); }}},
      {"vexp", {[](StepBuilder &s, In in) { return s.call("exp", in); }}},
      {"vexpdif", {[](StepBuilder &s, In in) { return s.call("exp", s.apply(Sub, in)); }}},
      {"vln", {[](StepBuilder &s, In in) { return s.call("log", in); }}},
      {"vsqrt", {[](StepBuilder &s, In in) { return s.call("sqrt", in); }}},
      {"vrsqrt", {[](StepBuilder &s, In in) { return s.call("rsqrt", in); }}},
      {"vabs_diff",
       {[](StepBuilder &s, In in) { return s.apply(Sub, {s.apply(Max, in), s.apply(Min, in)}); }}},
      {"broadcast", {[](StepBuilder &, In in) { return in[0]; }}}};
  auto found = ops.find(name);
  if (found == ops.end() && name.ends_with("s"))
    found = ops.find(name.drop_back());
  return found == ops.end() ? nullptr : &found->second;
}

static Lanes compare(StepBuilder &steps, StringRef relation, Lanes a, Lanes b) {
  if (relation.consume_front("U") && !rt::isFloat(a.type))
    a = a.asUnsigned(), b = b.asUnsigned();
  if (relation == "EQ" || relation == "NE")
    return steps.apply(relation == "EQ" ? Equal : NotEqual, {a, b});
  if (relation.starts_with("G"))
    std::swap(a, b);
  return steps.apply(relation.ends_with("T") ? Less : LessEqual, {a, b});
}

bool VectorLowering::lowerAveArithmetic(Operation *op, StringRef name) {
  const LanewiseRow *lanewise = findLanewise(name);
  bool compares = name == "vcmp" || name == "vcmps";
  if (!lanewise && !compares && name != "reduction" && name != "vsel")
    return false;
  Value result = op->getResult(0);
  size_t count =
      countLanes(compares || name == "reduction" ? op->getOperandTypes()[0] : result.getType());

  // The mask is the last vector, but for `vsel`.
  unsigned maskIndex = op->getNumOperands() - 1;
  while (!isa<VectorType>(op->getOperandTypes()[maskIndex]))
    --maskIndex;
  maskIndex = name == "vsel" ? 0 : maskIndex;
  Lanes mask = predicate(op->getOperand(maskIndex), count);
  std::string kind = keywordOf(op, "kind");
  bool isUnsigned = (lanewise && lanewise->isUnsigned) || kind.starts_with("u") ||
                    keywordOf(op, "cast") == "cast_unsigned";
  SmallVector<Lanes> in;
  for (auto [index, operand] : llvm::enumerate(op->getOperands())) {
    if (index == maskIndex)
      continue;
    in.push_back(isa<VectorType>(operand.getType()) ? lanesOf(operand) : splatOf(operand, count));
    if (isUnsigned && index < maskIndex && !rt::isFloat(in.back().type))
      in.back() = in.back().asUnsigned();
  }

  if (name == "vsel") {
    define(result, steps.select(mask, in[0], in[1]));
  } else if (name == "reduction") {
    auto operation = kind == "add" ? Add : kind == "xori" ? Xor : kind.ends_with("min") ? Min : Max;
    define(result, steps.reduce(operation, in[0], mask));
  } else if (compares) {
    Lanes holds = steps.underMask(mask, in, [&](ArrayRef<Lanes> x) {
      return compare(steps, keywordOf(op, "cmp"), x[0], x[1]);
    });
    size_t bits = countLanes(result.getType());
    define(result, holds.spread(bits, 0, hasLayouts ? std::max<size_t>(bits / count, 1) : 1));
  } else {
    define(result, steps.underMask(mask, in, [&](auto x) { return lanewise->compute(steps, x); }));
    if (name == "mull")
      define(op->getResult(1),
             steps.underMask(mask, in, [&](auto x) { return steps.apply(MulHigh, x); }));
  }
  return true;
}

bool VectorLowering::lowerAveCast(Operation *op, StringRef name) {
  static constexpr StringRef casts[] = {"vextf",   "vextsi",  "vextui",  "vtruncf", "vtrunci",
                                        "vfptosi", "vfptoui", "vsitofp", "vuitofp", "vtrc"};
  if (!llvm::is_contained(casts, name))
    return false;
  Value result = op->getResult(0);
  Lanes value = lanesOf(op->getOperand(0));
  Lanes target =
      Lanes::splat(*elementTypeOf(getElementTypeOrSelf(result)), countLanes(result.getType()));
  std::string signs = keywordOf(op, "uni"), rounding = keywordOf(op, "rnd", "rint");
  if (name == "vextui" || name == "vuitofp" || signs.starts_with("ui"))
    value = value.asUnsigned();
  if (name == "vfptoui" || signs.ends_with("ui"))
    target = target.asUnsigned();
  auto saturate = op->getAttrOfType<BoolAttr>("sat");

  // The narrow side has two or four lanes for each wide one, of which the op uses one.
  size_t count = std::min(value.size(), target.size());
  std::string quarter = keywordOf(op, "pp");
  size_t part = quarter.empty() ? keywordOf(op, "part") == "part_odd" : quarter.back() - '0';
  size_t from = value.size() / count, to = target.size() / count;
  Lanes converted = steps.underMask(
      predicate(op->getOperand(1), count), value.slice(count, part % from, from), [&](auto x) {
        return name == "vtrc"
                   ? steps.round(x[0], rounding)
                   : steps.convert(x[0], target.type, rounding, saturate && saturate.getValue());
      });
  define(result, converted.spread(target.size(), part % to, to));
  return true;
}

bool VectorLowering::lowerAveRearrangement(Operation *op, StringRef name) {
  auto give = [&](const Lanes &lanes, unsigned result = 0) {
    define(op->getResult(result), lanes);
    return true;
  };
  auto in = [&](unsigned operand) { return lanesOf(op->getOperand(operand)); };
  size_t count = countLanes(op->getResultTypes()[0]);

  if (name == "scalar_broadcast")
    return give(splatOf(op->getOperand(0), count));
  if (name == "vector_broadcast") {
    Lanes value = in(0);
    bool lowest = op->getAttrOfType<BoolAttr>("low").getValue();
    return give(steps.underMask(predicate(op->getOperand(1), count),
                                value.slice(count, lowest ? 0 : value.size() - 1, 0),
                                [&](auto x) { return steps.settle(x[0]); }));
  }
  if (name == "vci") {
    Lanes start = splatOf(op->getOperand(0), count);
    Lanes numbers = Lanes::generate(rt::isFloat(start.type) ? ElementType::I32 : start.type, count,
                                    [](size_t i) { return Lane{vf::kNoRegister, i}; });
    return give(steps.apply(keywordOf(op, "increase_p") == "DECREASE" ? Sub : Add,
                            {start, steps.convert(numbers, start.type)}));
  }
  if (name == "vintlv") {
    Lanes both = in(0).zip(in(1));
    return give(both.slice(count)) && give(both.slice(count, count), 1);
  }
  if (name == "vdintlv") {
    Lanes both = in(0).concat(in(1));
    // Without layouts, packing two half-empty registers into one just joins their elements.
    if (both.size() == count)
      return give(both) && give(both.filled(0), 1);
    return give(both.slice(count, 0, 2)) && give(both.slice(count, 1, 2), 1);
  }
  if (name == "vpack" || name == "vunpack") {
    auto part = op->getAttrOfType<IntegerAttr>("part");
    size_t half = count / 2, first = part && part.getInt() ? half : 0;
    return give(name == "vpack" ? in(0).slice(half, 0, 2).spread(count, first, 1)
                                : in(0).slice(half, first).spread(count, 0, 2));
  }
  if (name == "vslide") {
    Lane amount = in(2)[0];
    return amount.isConstant() && give(in(0).concat(in(1)).slice(count, amount.value));
  }
  return name == "vector.layout_cast" && give(in(0));
}

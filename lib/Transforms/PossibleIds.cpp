// Follows an id back through casts and selects to its constants.

#include "PossibleIds.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace hivm {

// Past either limit the answer is merely incomplete.
static constexpr unsigned kMaxDepth = 128;
static constexpr unsigned kMaxConstants = 64;

PossibleIds IdTracer::trace(OpFoldResult id) {
  if (auto value = dyn_cast<Value>(id))
    return traceValue(value, 0);
  return {{{cast<IntegerAttr>(cast<Attribute>(id)).getValue(), nullptr}}};
}

PossibleIds IdTracer::traceValue(Value value, unsigned depth) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  PossibleIds ids = depth < kMaxDepth ? traceDefinition(value, depth + 1) : PossibleIds{{}, false};
  return known[value] = ids;
}

PossibleIds IdTracer::traceDefinition(Value value, unsigned depth) {
  Operation *op = value.getDefiningOp();
  if (APInt constant; matchPattern(value, m_ConstantInt(&constant)))
    return {{{constant, op}}};

  if (auto select = dyn_cast_or_null<arith::SelectOp>(op)) {
    if (APInt condition; matchPattern(select.getCondition(), m_ConstantInt(&condition)))
      return traceValue(condition.isZero() ? select.getFalseValue() : select.getTrueValue(), depth);
    PossibleIds ids = traceValue(select.getTrueValue(), depth);
    PossibleIds others = traceValue(select.getFalseValue(), depth);
    ids.complete &= others.complete;
    for (const PossibleIds::Constant &other : others.constants) {
      if (llvm::any_of(ids.constants, [&](auto &id) { return id.value == other.value; }))
        continue;
      if (ids.constants.size() < kMaxConstants)
        ids.constants.push_back(other);
      else
        ids.complete = false;
    }
    return ids;
  }

  bool zeroExtends = isa_and_nonnull<arith::ExtUIOp, arith::IndexCastUIOp>(op);
  if (!zeroExtends && !isa_and_nonnull<arith::ExtSIOp, arith::TruncIOp, arith::IndexCastOp>(op))
    return {{}, false};
  Type type = value.getType();
  unsigned width = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  PossibleIds ids = traceValue(op->getOperand(0), depth);
  for (PossibleIds::Constant &id : ids.constants)
    id.value = zeroExtends ? id.value.zextOrTrunc(width) : id.value.sextOrTrunc(width);
  return ids;
}

} // namespace hivm

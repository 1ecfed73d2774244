// Syntax and checks that several groups of ops share.

#include "OpSupport.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace hivm {

ParseResult parseUnitFlagMode(OpAsmParser &parser, ArrayAttr &modes) {
  if (succeeded(parser.parseOptionalKeyword("unit_flag_mode")))
    return failure(parser.parseLParen() || parser.parseAttribute(modes) || parser.parseRParen());
  // The vendor's compiler prints this older spelling, although it cannot read it back.
  if (succeeded(parser.parseOptionalKeyword("unit_flag")))
    return failure(parser.parseLSquare() || parser.parseAttribute(modes) || parser.parseRSquare());
  return success();
}

void printUnitFlagMode(OpAsmPrinter &printer, Operation *, ArrayAttr modes) {
  if (modes)
    printer << " unit_flag_mode(" << modes << ')';
}

int64_t getRank(Value value) {
  auto type = dyn_cast<ShapedType>(value.getType());
  return type ? type.getRank() : 0;
}

LogicalResult verifyCount(Operation *op, StringRef what, size_t actual, size_t expected) {
  if (actual == expected)
    return success();
  return op->emitOpError() << "has " << actual << " in '" << what << "', but needs " << expected;
}

LogicalResult verifySameRank(Operation *op, ValueRange values) {
  std::optional<int64_t> rank;
  for (Value value : values) {
    if (!isa<ShapedType>(value.getType()))
      continue;
    if (rank && *rank != getRank(value))
      return op->emitOpError() << "needs operands of one rank, but has ranks " << *rank << " and "
                               << getRank(value);
    rank = getRank(value);
  }
  return success();
}

LogicalResult verifySameWidth(Operation *op, ValueRange values) {
  auto getWidth = [](Type type) { return type.isIntOrFloat() ? type.getIntOrFloatBitWidth() : 64; };
  Type first = getElementTypeOrSelf(values.front());
  for (Value value : values)
    if (Type type = getElementTypeOrSelf(value); getWidth(type) != getWidth(first))
      return op->emitOpError() << "needs elements of one width, but has " << first << " and "
                               << type;
  return success();
}

LogicalResult verifyDimensions(Operation *op, StringRef what, ArrayRef<int64_t> dimensions,
                               int64_t rank) {
  llvm::SmallDenseSet<int64_t> seen;
  for (int64_t dimension : dimensions) {
    if (dimension < 0 || dimension >= rank)
      return op->emitOpError() << "has dimension " << dimension << " in '" << what
                               << "', but the rank is " << rank;
    if (!seen.insert(dimension).second)
      return op->emitOpError() << "has dimension " << dimension << " twice in '" << what << "'";
  }
  return success();
}

LogicalResult verifyPermutation(Operation *op, StringRef what, ArrayRef<int64_t> permutation,
                                int64_t rank) {
  return success(permutation.empty() ||
                 (succeeded(verifyCount(op, what, permutation.size(), rank)) &&
                  succeeded(verifyDimensions(op, what, permutation, rank))));
}

LogicalResult verifyUnitFlags(Operation *op, ArrayAttr modes, ValueRange conditions) {
  size_t numModes = modes ? modes.size() : 0;
  if (conditions.empty() && numModes == 1)
    return success();
  return verifyCount(op, "unit_flag_cond", conditions.size(), numModes);
}

} // namespace hivm

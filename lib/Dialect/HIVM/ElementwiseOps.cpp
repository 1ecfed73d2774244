// The parser, printer and verifier that the elementwise ops share.

#include "hivm/Dialect/HIVM/ElementwiseOps.h"

#include "OpSupport.h"

using namespace mlir;
using namespace hivm;

/// The keywords of `src`, `dst` and `temp_buffer`.
static constexpr StringLiteral kOperandKeywords[] = {"ins", "outs", "temp_buffer"};
static constexpr StringLiteral kDimensionLists[] = {"broadcast", "transpose"};

static ParseResult parseElementwise(OpAsmParser &parser, OperationState &state) {
  SMLoc start = parser.getCurrentLocation();
  if (parser.parseOptionalAttrDict(state.attributes) ||
      failed(state.name.verifyInherentAttrs(state.attributes,
                                            [&] { return parser.emitError(start); })))
    return failure();

  SmallVector<int32_t> sizes;
  for (StringRef keyword : kOperandKeywords) {
    SmallVector<OpAsmParser::UnresolvedOperand> operands;
    SmallVector<Type> types;
    SMLoc location = parser.getCurrentLocation();
    if (succeeded(parser.parseOptionalKeyword(keyword)) &&
        (parser.parseLParen() || parser.parseOperandList(operands) ||
         parser.parseColonTypeList(types) || parser.parseRParen() ||
         parser.resolveOperands(operands, types, location, state.operands)))
      return failure();
    sizes.push_back(operands.size());
  }
  state.attributes.set("operandSegmentSizes", parser.getBuilder().getDenseI32ArrayAttr(sizes));

  for (StringRef name : kDimensionLists) {
    if (failed(parser.parseOptionalKeyword(name)))
      continue;
    DenseI64ArrayAttr dimensions;
    if (parser.parseEqual() || parser.parseCustomAttributeWithFallback(dimensions))
      return failure();
    state.attributes.set(name, dimensions);
  }
  return failed(parser.parseOptionalArrow()) ? success() : parser.parseTypeList(state.types);
}

/// The vendor's sources have a colon after the keyword, and its released builds an equals sign.
static ParseResult parseSignedness(OpAsmParser &parser, BoolAttr &isSigned) {
  if (failed(parser.parseOptionalKeyword("is_signed")))
    return success();
  if (failed(parser.parseOptionalColon()) && parser.parseEqual())
    return failure();
  return parser.parseAttribute(isSigned);
}

static void printSignedness(OpAsmPrinter &printer, Operation *, BoolAttr isSigned) {
  if (isSigned && !isSigned.getValue())
    printer << " is_signed = false";
}

static ArrayRef<int64_t> getDimensions(Operation *op, StringRef name) {
  auto attr = op->getAttrOfType<DenseI64ArrayAttr>(name);
  return attr ? attr.asArrayRef() : ArrayRef<int64_t>();
}

static ValueRange getValues(DataOp op, unsigned group) {
  auto [first, count] = op.getODSOperandIndexAndLength(group);
  return op->getOperands().slice(first, count);
}

static void printElementwise(DataOp op, OpAsmPrinter &printer) {
  printer.printOptionalAttrDict(op->getDiscardableAttrDictionary().getValue());
  for (auto [group, keyword] : llvm::enumerate(kOperandKeywords))
    if (ValueRange values = getValues(op, group); !values.empty())
      printer << ' ' << keyword << '(' << values << " : " << values.getTypes() << ')';
  for (StringRef name : kDimensionLists)
    if (ArrayRef<int64_t> dimensions = getDimensions(op, name); !dimensions.empty())
      printer << ' ' << name << " = [" << dimensions << ']';
  if (op->getNumResults())
    printer << " -> " << op->getResultTypes();
}

static LogicalResult verifyElementwise(DataOp op, size_t numInputs, size_t numOutputs) {
  ValueRange inputs = getValues(op, 0), outputs = getValues(op, 1);
  if (failed(verifyCount(op, "ins", inputs.size(), numInputs)) ||
      failed(verifyCount(op, "outs", outputs.size(), numOutputs)))
    return failure();
  int64_t rank = getRank(outputs.front());
  return success(
      succeeded(verifySameRank(op, op->getOperands().take_front(numInputs + numOutputs))) &&
      succeeded(verifyDimensions(op, "broadcast", getDimensions(op, "broadcast"), rank)) &&
      succeeded(verifyPermutation(op, "transpose", getDimensions(op, "transpose"), rank)));
}

void HIVMDialect::registerElementwiseOps() {
  addOperations<
#define GET_OP_LIST
#include "hivm/Dialect/HIVM/ElementwiseOps.cpp.inc"
      >();
}

#define GET_OP_CLASSES
#include "hivm/Dialect/HIVM/ElementwiseOps.cpp.inc"

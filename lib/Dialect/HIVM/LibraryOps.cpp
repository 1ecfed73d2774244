// The pipe and the syntax of the ops that call a user's routine.

#include "hivm/Dialect/HIVM/LibraryOps.h"

#include "OpSupport.h"

using namespace mlir;
using namespace hivm;

FailureOr<Phases> CustomOp::getPhases() {
  auto pipe = (*this)->getAttrOfType<PipeAttr>("hivm.pipe");
  if (!pipe || !llvm::is_contained(kPipes, pipe.getValue()))
    return failure();
  Phases phases = *hivm::detail::describePhases(*this, pipe.getValue());
  for (Access &access : phases.front().accesses) {
    // A routine is given global memory as a base address, and may index it as it likes.
    if (getSpace(access.operand->get().getType()) == Space::GM)
      access.extent = Extent::Unbounded;
  }
  return phases;
}

/// Parses `ins(%a, %b : type {attributes}, type)`, if it is there.
static ParseResult parseInputs(OpAsmParser &parser,
                               SmallVectorImpl<OpAsmParser::UnresolvedOperand> &operands,
                               SmallVectorImpl<Type> &types, ArrayAttr &argAttrs) {
  if (failed(parser.parseOptionalKeyword("ins")))
    return success();
  SmallVector<Attribute> dictionaries;
  bool anyAttrs = false;
  auto parseOne = [&]() -> ParseResult {
    NamedAttrList attrs;
    if (parser.parseType(types.emplace_back()) || parser.parseOptionalAttrDict(attrs))
      return failure();
    anyAttrs |= !attrs.empty();
    dictionaries.push_back(attrs.getDictionary(parser.getContext()));
    return success();
  };
  if (parser.parseLParen() || parser.parseOperandList(operands) || parser.parseColon() ||
      parser.parseCommaSeparatedList(parseOne) || parser.parseRParen())
    return failure();
  if (anyAttrs)
    argAttrs = parser.getBuilder().getArrayAttr(dictionaries);
  return success();
}

static void printInputs(OpAsmPrinter &printer, Operation *, OperandRange operands, TypeRange types,
                        ArrayAttr argAttrs) {
  if (operands.empty())
    return;
  printer << " ins(" << operands << " : ";
  llvm::interleaveComma(llvm::seq(types.size()), printer, [&](size_t index) {
    printer << types[index];
    if (argAttrs && index < argAttrs.size())
      if (auto attrs = dyn_cast<DictionaryAttr>(argAttrs[index]))
        printer.printOptionalAttrDict(attrs.getValue());
  });
  printer << ')';
}

static ParseResult parseResults(OpAsmParser &parser, SmallVectorImpl<Type> &types) {
  return parser.parseOptionalArrowTypeList(types);
}

static void printResults(OpAsmPrinter &printer, Operation *, TypeRange types) {
  printer.printOptionalArrowTypeList(types);
}

void HIVMDialect::registerLibraryOps() {
  addOperations<
#define GET_OP_LIST
#include "hivm/Dialect/HIVM/LibraryOps.cpp.inc"
      >();
}

#define GET_OP_CLASSES
#include "hivm/Dialect/HIVM/LibraryOps.cpp.inc"

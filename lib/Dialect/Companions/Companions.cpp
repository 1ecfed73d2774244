// The companion dialects that define ops and no attributes, and the registration of all.

#include "hivm/Dialect/Companions/Companions.h"

#include "Internal.h"
#include "mlir/IR/Builders.h"
#include "mlir/Interfaces/FunctionImplementation.h"

using namespace mlir;

#include "hivm/Dialect/Companions/AnnotationDialect.cpp.inc"
#include "hivm/Dialect/Companions/MathExtDialect.cpp.inc"
#include "hivm/Dialect/Companions/MemRefExtDialect.cpp.inc"
#include "hivm/Dialect/Companions/ScopeDialect.cpp.inc"
#include "hivm/Dialect/Companions/TTDialect.cpp.inc"

#define GET_OP_CLASSES
#include "hivm/Dialect/Companions/AnnotationOps.cpp.inc"
#define GET_OP_CLASSES
#include "hivm/Dialect/Companions/MathExtOps.cpp.inc"
#define GET_OP_CLASSES
#include "hivm/Dialect/Companions/MemRefExtOps.cpp.inc"
#define GET_OP_CLASSES
#include "hivm/Dialect/Companions/ScopeOps.cpp.inc"
#define GET_OP_CLASSES
#include "hivm/Dialect/Companions/TTOps.cpp.inc"

namespace hivm {

Attribute parseKnownOrOpaque(const Dialect &dialect, DialectAsmParser &parser, Type type,
                             AttributeParser parseKnown) {
  Attribute attribute;
  StringRef mnemonic;
  if (parseKnown && parseKnown(parser, &mnemonic, type, attribute).has_value())
    return attribute;
  MLIRContext *context = parser.getContext();
  return OpaqueAttr::get(StringAttr::get(context, dialect.getNamespace()),
                         parser.getFullSymbolSpec(), type ? type : NoneType::get(context));
}

void registerCompanionDialects(DialectRegistry &registry) {
  registry.insert<annotation::AnnotationDialect, hacc::HACCDialect, hfusion::HFusionDialect,
                  math_ext::MathExtDialect, memref_ext::MemRefExtDialect, scope::ScopeDialect,
                  tt::TTDialect>();
  registerAVEDialect(registry);
}

// MLIR itself prints an attribute that is kept as text.
#define DEFINE_DIALECT(Class, ...)                                                                 \
  void Class::initialize() { addOperations<__VA_ARGS__>(); }                                       \
  Attribute Class::parseAttribute(DialectAsmParser &parser, Type type) const {                     \
    return parseKnownOrOpaque(*this, parser, type);                                                \
  }                                                                                                \
  void Class::printAttribute(Attribute, DialectAsmPrinter &) const {}

DEFINE_DIALECT(annotation::AnnotationDialect, MarkOp)
DEFINE_DIALECT(math_ext::MathExtDialect, DivFHPOp, IlogbOp, LdexpOp, LgammaOp)
DEFINE_DIALECT(memref_ext::MemRefExtDialect, AllocWorkspaceOp)
DEFINE_DIALECT(scope::ScopeDialect, ScopeOp, ReturnOp)
DEFINE_DIALECT(tt::TTDialect, FuncOp, ReturnOp)
#undef DEFINE_DIALECT

LogicalResult memref_ext::AllocWorkspaceOp::verify() {
  size_t needed = getType().getNumDynamicDims();
  if (getDynamicSize().size() == needed)
    return success();
  return emitOpError() << "has " << getDynamicSize().size() << " sizes for a buffer with " << needed
                       << " dynamic dimensions";
}

ParseResult scope::ScopeOp::parse(OpAsmParser &parser, OperationState &state) {
  FunctionType type;
  Region *body = state.addRegion();
  SMLoc typeLoc = parser.getCurrentLocation();
  if (parser.parseColonType(type))
    return failure();
  if (type.getNumInputs() != 0)
    return parser.emitError(typeLoc, "takes no operands");
  if (parser.parseRegion(*body) || parser.parseOptionalAttrDict(state.attributes))
    return failure();
  ensureTerminator(*body, parser.getBuilder(), state.location);
  state.addTypes(type.getResults());
  return success();
}

void scope::ScopeOp::print(OpAsmPrinter &printer) {
  printer << " : ";
  printer.printFunctionalType(TypeRange(), getResultTypes());
  printer << ' ';
  printer.printRegion(getRegion());
  printer.printOptionalAttrDict((*this)->getAttrs());
}

void scope::ScopeOp::getSuccessorRegions(RegionBranchPoint point,
                                         SmallVectorImpl<RegionSuccessor> &successors) {
#if LLVM_VERSION_MAJOR >= 22
  RegionSuccessor exit(getOperation(), getOperation()->getResults());
#else
  RegionSuccessor exit(getOperation()->getResults());
#endif
  successors.push_back(point.isParent() ? RegionSuccessor(&getRegion()) : exit);
}

ParseResult tt::FuncOp::parse(OpAsmParser &parser, OperationState &state) {
  auto buildType = [](Builder &builder, ArrayRef<Type> inputs, ArrayRef<Type> results,
                      function_interface_impl::VariadicFlag,
                      std::string &) { return builder.getFunctionType(inputs, results); };
  return function_interface_impl::parseFunctionOp(
      parser, state, /*allowVariadic=*/false, getFunctionTypeAttrName(state.name), buildType,
      getArgAttrsAttrName(state.name), getResAttrsAttrName(state.name));
}

void tt::FuncOp::print(OpAsmPrinter &printer) {
  function_interface_impl::printFunctionOp(printer, *this, /*isVariadic=*/false,
                                           getFunctionTypeAttrName(), getArgAttrsAttrName(),
                                           getResAttrsAttrName());
}

LogicalResult tt::ReturnOp::verify() {
  ArrayRef<Type> expected = cast<FuncOp>((*this)->getParentOp()).getResultTypes();
  if (llvm::equal(getOperandTypes(), expected))
    return success();
  return emitOpError() << "returns (" << getOperandTypes() << ") from a function that returns ("
                       << expected << ")";
}

} // namespace hivm

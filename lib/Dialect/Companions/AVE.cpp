// The `ave` dialect.

#include "hivm/Dialect/Companions/AVE.h"

#include "Internal.h"
#include "mlir/IR/Builders.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

static LogicalResult verifyIndices(Operation *op, MemRefType base, int64_t count) {
  if (count == base.getRank())
    return success();
  return op->emitOpError() << "has " << count << " indices for a buffer of rank " << base.getRank();
}

#include "hivm/Dialect/Companions/AVEDialect.cpp.inc"
#include "hivm/Dialect/Companions/AVEEnums.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "hivm/Dialect/Companions/AVEAttrs.cpp.inc"
#define GET_OP_CLASSES
#include "hivm/Dialect/Companions/AVEOps.cpp.inc"

namespace hivm {

void ave::AVEDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "hivm/Dialect/Companions/AVEAttrs.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "hivm/Dialect/Companions/AVEOps.cpp.inc"
      >();
}

Attribute ave::AVEDialect::parseAttribute(DialectAsmParser &parser, Type type) const {
  return parseKnownOrOpaque(*this, parser, type, generatedAttributeParser);
}

void ave::AVEDialect::printAttribute(Attribute attribute, DialectAsmPrinter &printer) const {
  (void)generatedAttributePrinter(attribute, printer);
}

void registerAVEDialect(DialectRegistry &registry) { registry.insert<ave::AVEDialect>(); }

} // namespace hivm

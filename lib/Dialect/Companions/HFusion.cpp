// The `hfusion` dialect.

#include "Internal.h"
#include "hivm/Dialect/Companions/Companions.h"
#include "mlir/IR/Builders.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

#include "hivm/Dialect/Companions/HFusionDialect.cpp.inc"
#include "hivm/Dialect/Companions/HFusionEnums.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "hivm/Dialect/Companions/HFusionAttrs.cpp.inc"

namespace hivm::hfusion {

void HFusionDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "hivm/Dialect/Companions/HFusionAttrs.cpp.inc"
      >();
}

Attribute HFusionDialect::parseAttribute(DialectAsmParser &parser, Type type) const {
  return parseKnownOrOpaque(*this, parser, type, generatedAttributeParser);
}

void HFusionDialect::printAttribute(Attribute attribute, DialectAsmPrinter &printer) const {
  (void)generatedAttributePrinter(attribute, printer);
}

} // namespace hivm::hfusion

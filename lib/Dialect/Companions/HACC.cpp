// The `hacc` dialect.

#include "Internal.h"
#include "hivm/Dialect/Companions/Companions.h"
#include "mlir/IR/Builders.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

#include "hivm/Dialect/Companions/HACCDialect.cpp.inc"
#include "hivm/Dialect/Companions/HACCEnums.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "hivm/Dialect/Companions/HACCAttrs.cpp.inc"

namespace hivm::hacc {

void HACCDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "hivm/Dialect/Companions/HACCAttrs.cpp.inc"
      >();
}

Attribute HACCDialect::parseAttribute(DialectAsmParser &parser, Type type) const {
  return parseKnownOrOpaque(*this, parser, type, generatedAttributeParser);
}

void HACCDialect::printAttribute(Attribute attribute, DialectAsmPrinter &printer) const {
  (void)generatedAttributePrinter(attribute, printer);
}

StringRef getTargetName(ModuleOp module) {
  auto target = module->getAttrOfType<TargetAttr>(TargetAttr::name);
  return target ? target.getTarget().getValue() : "";
}

void setTargetName(ModuleOp module, StringRef name) {
  MLIRContext *context = module.getContext();
  context->loadDialect<HACCDialect>();
  module->setAttr(TargetAttr::name, TargetAttr::get(context, StringAttr::get(context, name)));
}

StringRef getUsualPart(Arch arch) { return chipOf(arch).usualPart; }

} // namespace hivm::hacc

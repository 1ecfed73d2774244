// The dialect and its attributes.

#include "hivm/Dialect/HIVM/HIVM.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace hivm;

#include "hivm/Dialect/HIVM/Dialect.cpp.inc"
#include "hivm/Dialect/HIVM/Enums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "hivm/Dialect/HIVM/Attributes.cpp.inc"

void HIVMDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "hivm/Dialect/HIVM/Attributes.cpp.inc"
      >();
  registerSyncOps();
  registerScalarOps();
  registerTransferOps();
  registerElementwiseOps();
  registerVectorOps();
  registerCubeOps();
  registerIndexedOps();
  registerLibraryOps();
}

Attribute HIVMDialect::parseAttribute(DialectAsmParser &parser, Type type) const {
  StringRef mnemonic;
  Attribute attr;
  if (generatedAttributeParser(parser, &mnemonic, type, attr).has_value())
    return attr;
  // The vendor adds hints for its own passes with every release.
  return OpaqueAttr::get(StringAttr::get(getContext(), getNamespace()), parser.getFullSymbolSpec(),
                         NoneType::get(getContext()));
}

void HIVMDialect::printAttribute(Attribute attr, DialectAsmPrinter &printer) const {
  (void)generatedAttributePrinter(attr, printer);
}

/// Parses `<keyword>`, which `decode` turns into the attribute's value.
template <typename AttrT, typename Decode>
static Attribute parseBracketed(AsmParser &parser, StringRef expected, Decode decode) {
  if (parser.parseLess())
    return {};
  SMLoc location = parser.getCurrentLocation();
  StringRef keyword;
  if (parser.parseKeyword(&keyword) || parser.parseGreater())
    return {};
  if (auto value = decode(keyword))
    return AttrT::get(parser.getContext(), *value);
  parser.emitError(location) << "expected " << expected << ", but got '" << keyword << "'";
  return {};
}

static std::string spell(Pipe pipe) {
  bool isVirtual = pipe == Pipe::VirtualMTE2L1A || pipe == Pipe::VirtualMTE2L1B;
  return (isVirtual ? "VIRTUAL_PIPE_" : "PIPE_") + std::string(name(pipe));
}

Attribute PipeAttr::parse(AsmParser &parser, Type) {
  auto decode = [](StringRef keyword) -> std::optional<Pipe> {
    for (unsigned value = 0; value <= unsigned(Pipe::Num); ++value)
      if (keyword == spell(Pipe(value)))
        return Pipe(value);
    if (keyword == spell(Pipe::Unassigned))
      return Pipe::Unassigned;
    return std::nullopt;
  };
  return parseBracketed<PipeAttr>(parser, "a pipe such as PIPE_MTE2", decode);
}

void PipeAttr::print(AsmPrinter &printer) const { printer << '<' << spell(getValue()) << '>'; }

static StringRef spell(Space space) {
  return space == Space::Private ? "zero" : StringRef(hivm::name(space));
}

Attribute AddressSpaceAttr::parse(AsmParser &parser, Type) {
  auto decode = [](StringRef keyword) -> std::optional<Space> {
    for (unsigned value = 0; value < kNumSpaces; ++value)
      if (keyword == spell(Space(value)))
        return Space(value);
    return std::nullopt;
  };
  return parseBracketed<AddressSpaceAttr>(parser, "an address space such as gm or ub", decode);
}

void AddressSpaceAttr::print(AsmPrinter &printer) const {
  printer << '<' << spell(getValue()) << '>';
}

Attribute EventAttr::parse(AsmParser &parser, Type) {
  auto decode = [](StringRef keyword) -> std::optional<unsigned> {
    unsigned id;
    if (!keyword.consume_front("EVENT_ID") || keyword.getAsInteger(10, id))
      return std::nullopt;
    return id;
  };
  return parseBracketed<EventAttr>(parser, "an event such as EVENT_ID0", decode);
}

void EventAttr::print(AsmPrinter &printer) const { printer << "<EVENT_ID" << getValue() << '>'; }

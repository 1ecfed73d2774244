// What the companion dialects share.

#ifndef HIVM_COMPANIONS_BASE_TD
#define HIVM_COMPANIONS_BASE_TD

include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

// Attributes that the dialect does not define are kept as text, and printed as they were read.
class Companion_Dialect<string dialectName, string namespace = dialectName> : Dialect {
  let name = dialectName;
  let cppNamespace = "::hivm::" # namespace;
  let extraClassDeclaration = [{
    ::mlir::Attribute parseAttribute(::mlir::DialectAsmParser &parser,
                                     ::mlir::Type type) const override;
    void printAttribute(::mlir::Attribute attribute,
                        ::mlir::DialectAsmPrinter &printer) const override;
  }];
}

// An enumeration whose cases are named as the IR spells them.
class Companion_Enum<Dialect dialect, string name, string summary, list<string> spellings>
    : I32Enum<name, summary,
              !foreach(i, !range(spellings),
                       I32EnumCase<!toupper(spellings[i]), i, spellings[i]>)> {
  let cppNamespace = dialect.cppNamespace;
}

class Companion_EnumAttr<Dialect dialect, EnumInfo cases, string mnemonic>
    : EnumAttr<dialect, cases, mnemonic> {
  let assemblyFormat = "`<` $value `>`";
}

#endif // HIVM_COMPANIONS_BASE_TD

// The interface of every op that runs on a pipe, and the class that implements it from an op's
// list of arguments.

#ifndef HIVM_DATA_OP_TD
#define HIVM_DATA_OP_TD

include "hivm/Dialect/HIVM/Attributes.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def HIVM_DataOpInterface : OpInterface<"DataOp"> {
  let cppNamespace = "::hivm";
  let description = [{
    An op that a pipe runs, and that reads or writes memory. The lowering and the analyses learn
    all they need from this interface, so none of them keeps a list of ops.
  }];
  let methods = [
    InterfaceMethod<[{
      The op's work in issue order. Fails if its pipes or its inner sync are not modelled, in
      which case nothing may be concluded about the kernel that holds it.
    }], "::mlir::FailureOr<::hivm::Phases>", "getPhases">,
    StaticInterfaceMethod<"The declared operands, in order.",
      "::llvm::ArrayRef<::hivm::OperandSpec>", "getOperandSpecs">,
    InterfaceMethod<"The first operand of a declared operand, and how many it has.",
      "std::pair<unsigned, unsigned>", "getODSOperandIndexAndLength", (ins "unsigned":$index)>,
  ];
  let extraClassDeclaration = [{
    /// Every declared operand with its values. An absent optional one has none.
    ::llvm::SmallVector<::hivm::OperandGroup> getOperandGroups();
    /// The values of the operand called `name`; none if the op declares no such operand.
    ::llvm::MutableArrayRef<::mlir::OpOperand> getOperandGroup(::llvm::StringRef name);
    /// Replaces the values of a variadic or optional operand that the op declares.
    void setOperandGroup(::llvm::StringRef name, ::mlir::ValueRange values);
    /// The attributes that are part of the op's meaning, with defaults filled in.
    ::mlir::NamedAttrList getInherentAttrs();
  }];
}

//===----------------------------------------------------------------------===//
// Operands that name memory. `extent` is a case of `hivm::Extent`.
//===----------------------------------------------------------------------===//

class HIVM_Use<string kind, string extent> {
  string access = "::hivm::AccessKind::" # kind # ", ::hivm::Extent::" # extent;
}

def HIVM_Buffer : AnyTypeOf<[AnyMemRef, AnyRankedTensor], "memref or tensor">;
def HIVM_Scalar : AnyTypeOf<[AnyInteger, Index, AnyFloat], "scalar">;
def HIVM_BufferOrScalar : AnyTypeOf<[HIVM_Buffer, HIVM_Scalar], "memref, tensor or scalar">;
def HIVM_Integer : AnyTypeOf<[I32, I64]>;

class HIVM_One<string kind, string extent, Type type>
    : Type<type.predicate, type.summary>, HIVM_Use<kind, extent>;

class In<string extent = "Whole", Type type = HIVM_Buffer> : HIVM_One<"Read", extent, type>;
class Out<string extent = "Whole"> : HIVM_One<"Write", extent, HIVM_Buffer>;
class InOut<string extent = "Whole"> : HIVM_One<"ReadWrite", extent, HIVM_Buffer>;
class Ins<string extent = "Whole", Type type = HIVM_Buffer>
    : Variadic<type>, HIVM_Use<"Read", extent>;
class Outs<string extent = "Whole", Type type = HIVM_Buffer>
    : Variadic<type>, HIVM_Use<"Write", extent>;
class OptionalIn<string extent = "Whole"> : Optional<HIVM_Buffer>, HIVM_Use<"Read", extent>;
def Scratch : Optional<HIVM_Buffer>, HIVM_Use<"Write", "Part">;

class DefaultBool<string value> : DefaultValuedAttr<BoolAttr, value>;
def Dimensions : DefaultValuedAttr<DenseI64ArrayAttr, "{}">;

//===----------------------------------------------------------------------===//
// The base class
//===----------------------------------------------------------------------===//

// An op's phases come from its description in lib/Semantics. Where that has none for it, the op
// touches its operands as they are declared, on `pipe`, a case of `hivm::Pipe`. If that is empty,
// the op defines `getPhases` itself, or sets `phasesBody`.
class HIVM_DataOp<string mnemonic, string pipe, dag args, list<Trait> traits = []>
    : HIVM_Op<mnemonic, traits # [HIVM_DataOpInterface, MemoryEffectsOpInterface]> {
  // For the reference pages.
  string runsOn = pipe;
  let arguments = args;
  let results = (outs Variadic<AnyType>:$result_tensors);

  defvar operandIndices = !filter(i, !range(!size(args)),
                                  !initialized(!getdagarg<TypeConstraint>(args, i)));
  defvar specs = !foreach(i, operandIndices, "{\"" # !getdagname(args, i) # "\"" #
      !if(!initialized(!getdagarg<HIVM_Use>(args, i)),
          ", " # !getdagarg<HIVM_Use>(args, i).access, "") # "}");

  string phasesBody = !if(!empty(pipe), ";",
      " { return ::hivm::detail::describePhases(*this, ::hivm::Pipe::" # pipe # "); }");
  let extraClassDeclaration = [{
    static ::llvm::ArrayRef<::hivm::OperandSpec> getOperandSpecs() {
      static constexpr ::hivm::OperandSpec specs[] = {}] # !interleave(specs, ", ") # [{};
      return specs;
    }
    void getEffects(::llvm::SmallVectorImpl<::mlir::MemoryEffects::EffectInstance> &effects) {
      ::hivm::detail::getEffects(*this, effects);
    }
    ::mlir::FailureOr<::hivm::Phases> getPhases()}] # phasesBody;

  // The default builders would be a third of the generated code.
  let skipDefaultBuilders = 1;
  let builders = [
    OpBuilder<(ins "::llvm::ArrayRef<::mlir::ValueRange>":$groups,
                   CArg<"::llvm::ArrayRef<::mlir::NamedAttribute>", "{}">:$attributes),
              [{ ::hivm::detail::buildDataOp($_state, groups, attributes); }]>
  ];
}

// The `phasesBody` of an op whose pipes only its description can tell.
defvar DescribedPhases = " { return ::hivm::detail::describePhases(*this, std::nullopt); }";

// Pieces of assembly formats. They are fields because `#` does not expand a global variable.
class Syntax {
  string insOuts = "`ins` `(` $src `:` type($src) `)` `outs` `(` $dst `:` type($dst) `)` ";
  string temp = "(`temp_buffer` `(` $temp_buffer^ `:` type($temp_buffer) `)`)? ";
  string results = " (`->` type($result_tensors)^)?";
}
// An optional operand, as `keyword = %a : type` and as `keyword(%a, %b : type, type)`.
class ValueClause<string keyword, string operand = keyword> {
  string format = "(`" # keyword # "` `=` $" # operand # "^ `:` type($" # operand # "))? ";
}
class ListClause<string keyword, string operand = keyword> {
  string format = "(`" # keyword # "` `(` $" # operand # "^ `:` type($" # operand # ") `)`)? ";
}

#endif // HIVM_DATA_OP_TD

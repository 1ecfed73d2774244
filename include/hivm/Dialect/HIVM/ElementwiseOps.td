// Vector ops that compute each element from the elements at the same place.

#ifndef HIVM_ELEMENTWISE_OPS_TD
#define HIVM_ELEMENTWISE_OPS_TD

include "hivm/Dialect/HIVM/DataOp.td"

// `ins` and `outs` are the operand types of the example, and so give the number of each. An op
// with `options` gives their syntax in `clauses`; the rest share one parser and printer.
class HIVM_ElementwiseOp<string mnemonic, string formula, list<string> inTypes,
                         list<string> outTypes, dag options = (ins), string clauses = "">
    : HIVM_DataOp<mnemonic, "V",
                  !con((ins Ins<"Whole", HIVM_BufferOrScalar>:$src, Outs<>:$dst,
                            Scratch:$temp_buffer), options,
                       (ins Dimensions:$transpose, Dimensions:$broadcast)),
                  [AttrSizedOperandSegments]> {
  let summary = "Elementwise " # formula;
  string details = "";
  let description = "Computes " # formula # " for each element, on V. " # details #
      "An input may be a scalar, and has size 1 in the dimensions that `broadcast` repeats.\n\n" #
      "```mlir\nhivm.hir." # mnemonic #
      " ins(" # !interleave(!foreach(i, !range(inTypes), ["%a", "%b", "%c"][i]), ", ") #
      " : " # !interleave(inTypes, ", ") #
      ") outs(" # !interleave(!foreach(i, !range(outTypes), ["%y", "%z"][i]), ", ") #
      " : " # !interleave(outTypes, ", ") # ")\n```\n";

  let hasCustomAssemblyFormat = !empty(clauses);
  let assemblyFormat = !if(!empty(clauses), ?,
      "attr-dict " # Syntax<>.insOuts # Syntax<>.temp # clauses #
      " (`broadcast` `=` $broadcast^)? (`transpose` `=` $transpose^)?" # Syntax<>.results);
  let hasVerifier = 1;
  let extraClassDefinition = [{
    ::llvm::LogicalResult $cppClass::verify() {
      return verifyElementwise(*this, }] # !size(inTypes) # ", " # !size(outTypes) # [{);
    }
  }] # !if(!empty(clauses), [{
    ::mlir::ParseResult $cppClass::parse(::mlir::OpAsmParser &parser,
                                         ::mlir::OperationState &state) {
      return parseElementwise(parser, state);
    }
    void $cppClass::print(::mlir::OpAsmPrinter &printer) { printElementwise(*this, printer); }
  }], "");
}

class Unary<string mnemonic, string formula, string type = "!row">
    : HIVM_ElementwiseOp<mnemonic, formula, [type], [type]>;
class Binary<string mnemonic, string formula, string type = "!row", dag options = (ins),
             string clauses = "">
    : HIVM_ElementwiseOp<mnemonic, formula, [type, type], [type], options, clauses>;

def HIVM_VAbsOp : Unary<"vabs", "`|a|`">;
def HIVM_VReluOp : Unary<"vrelu", "`max(a, 0)`">;
def HIVM_VRecOp : Unary<"vrec", "`1 / a`">;
def HIVM_VSqrtOp : Unary<"vsqrt", "`sqrt(a)`">;
def HIVM_VRsqrtOp : Unary<"vrsqrt", "`1 / sqrt(a)`">;
def HIVM_VExpOp : Unary<"vexp", "`exp(a)`">;
def HIVM_VExp2Op : Unary<"vexp2", "`exp2(a)`">;
def HIVM_VExpM1Op : Unary<"vexpm1", "`exp(a) - 1`">;
def HIVM_VLnOp : Unary<"vln", "`log(a)`">;
def HIVM_VLog2Op : Unary<"vlog2", "`log2(a)`">;
def HIVM_VLog10Op : Unary<"vlog10", "`log10(a)`">;
def HIVM_VLog1pOp : Unary<"vlog1p", "`log(1 + a)`">;
def HIVM_VIlogbOp : Unary<"vilogb", "`floor(log2(|a|))`">;
def HIVM_VSinOp : Unary<"vsin", "`sin(a)`">;
def HIVM_VCosOp : Unary<"vcos", "`cos(a)`">;
def HIVM_VTanOp : Unary<"vtan", "`tan(a)`">;
def HIVM_VAtanOp : Unary<"vatan", "`atan(a)`">;
def HIVM_VTanhOp : Unary<"vtanh", "`tanh(a)`">;
def HIVM_VErfOp : Unary<"verf", "`erf(a)`">;
def HIVM_VNotOp : Unary<"vnot", "`~a`", "!ints">;
def HIVM_VIsInfOp : HIVM_ElementwiseOp<"visinf", "`isinf(a)`", ["!row"], ["!mask"]>;
def HIVM_VIsNanOp : HIVM_ElementwiseOp<"visnan", "`isnan(a)`", ["!row"], ["!mask"]>;

def HIVM_VAddOp : Binary<"vadd", "`a + b`">;
def HIVM_VSubOp : Binary<"vsub", "`a - b`">;
def HIVM_VMulOp : Binary<"vmul", "`a * b`">;
def HIVM_VModOp : Binary<"vmod", "`a % b`">;
def HIVM_VModUIOp : Binary<"vmodui", "unsigned `a % b`", "!ints">;
def HIVM_VPowOp : Binary<"vpow", "`pow(a, b)`", "!ints">;
def HIVM_VLdexpOp : Binary<"vldexp", "`ldexp(a, b)`">;
def HIVM_VAndOp : Binary<"vand", "`a & b`", "!ints">;
def HIVM_VOrOp : Binary<"vor", "`a | b`", "!ints">;
def HIVM_VXorOp : Binary<"vxor", "`a ^ b`", "!ints">;
def HIVM_VShLOp : Binary<"vshl", "`a << b`", "!ints">;

class WideProduct<string mnemonic, string formula, string type = "!ints">
    : HIVM_ElementwiseOp<mnemonic, formula # " as a low and a high half", [type, type],
                         [type, type]>;
def HIVM_VMulExtOp : WideProduct<"vmulext", "signed `a * b`">;
def HIVM_VMulExtUIOp : WideProduct<"vmulextui", "unsigned `a * b`">;

def HIVM_VSelOp : HIVM_ElementwiseOp<"vsel", "`a ? b : c`", ["!mask", "!row", "!row"], ["!row"]>;

//===----------------------------------------------------------------------===//
// Ops with options
//===----------------------------------------------------------------------===//

defvar Signedness = (ins DefaultBool<"true">:$is_signed);

let details = "Integers are signed unless `is_signed` is false. " in {
  def HIVM_VMaxOp : Binary<"vmax", "`max(a, b)`", "!row", Signedness,
                           "(`is_signed` `=` $is_signed^)?">;
  def HIVM_VMinOp : Binary<"vmin", "`min(a, b)`", "!row", Signedness,
                           "(`is_signed` `=` $is_signed^)?">;
  def HIVM_VShROp : Binary<"vshr", "`a >> b`", "!ints",
                           !con(Signedness, (ins OptionalAttr<BoolAttr>:$round)),
                           "(`round` `:` $round^)? (`is_signed` `:` $is_signed^)?">;
  def HIVM_VCmpOp : HIVM_ElementwiseOp<"vcmp", "`compare_mode(a, b)`", ["!row", "!row"], ["!mask"],
      !con(Signedness,
           (ins DefaultValuedAttr<HIVM_CompareModeAttr, "::hivm::CompareMode::eq">:$compare_mode)),
      "(`compare_mode` `=` $compare_mode^)? `` custom<Signedness>($is_signed)">;
}

def HIVM_VDivOp : Binary<"vdiv", "`a / b`", "!row",
    (ins DefaultBool<"true">:$isSigned, DefaultBool<"false">:$isHP),
    "(`isSigned` `=` $isSigned^)? (`isHP` `=` $isHP^)?"> {
  let details = "Integers are signed unless `isSigned` is false; `isHP` asks for full precision. ";
}

def HIVM_VCastOp : HIVM_ElementwiseOp<"vcast", "`convert(a)`", ["!row"], ["!ints"],
    (ins DefaultValuedAttr<HIVM_RoundModeAttr, "::hivm::RoundMode::rint">:$round_mode,
         DefaultValuedAttr<HIVM_CastKindAttr, "::hivm::CastKind::cast_signed">:$cast),
    "(`round_mode` `=` $round_mode^)? (`cast` `=` $cast^)?"> {
  let details = "The result has the element type of `dst`. Between two floats of one type, it " #
                "is `a` rounded to a whole number by `round_mode`. ";
}

#endif // HIVM_ELEMENTWISE_OPS_TD

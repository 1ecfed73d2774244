// The `mathExt` dialect: functions that upstream's `math` lacks.

include "hivm/Dialect/Companions/Base.td"
include "mlir/Dialect/Arith/IR/ArithBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"

def MathExt_Dialect : Companion_Dialect<"mathExt", "math_ext"> {
  let summary = "Elementwise functions in dav-3510 vector functions";
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

class MathExt_Op<string mnemonic, string meaning, dag inputs, string inputFormat>
    : Op<MathExt_Dialect, mnemonic, [Pure, SameOperandsAndResultType]> {
  let summary = meaning;
  let description = "Computes " # meaning # ", for a scalar or for each lane of a vector.";
  let arguments = !con(inputs, (ins OptionalAttr<Arith_FastMathAttr>:$fastmath));
  let results = (outs FloatLike:$result);
  let assemblyFormat = inputFormat # " (`fastmath` `` $fastmath^)? attr-dict `:` type($result)";
  let builders = [OpBuilder<(ins "::mlir::ValueRange":$operands), [{
    $_state.addOperands(operands);
    $_state.addTypes(operands.front().getType());
  }]>];
  let skipDefaultBuilders = 1;
}

class MathExt_UnaryOp<string mnemonic, string meaning>
    : MathExt_Op<mnemonic, meaning, (ins FloatLike:$operand), "$operand">;
class MathExt_BinaryOp<string mnemonic, string meaning>
    : MathExt_Op<mnemonic, meaning, (ins FloatLike:$lhs, FloatLike:$rhs), "$lhs `,` $rhs">;

def MathExt_IlogbOp : MathExt_UnaryOp<"ilogb", "the binary exponent of `operand`">;
def MathExt_LgammaOp : MathExt_UnaryOp<"lgamma", "the logarithm of the gamma function's magnitude">;
def MathExt_LdexpOp : MathExt_BinaryOp<"ldexp", "`lhs` scaled by the exponent `rhs`">;
def MathExt_DivFHPOp : MathExt_BinaryOp<"divfhp", "`lhs / rhs`, correctly rounded">;

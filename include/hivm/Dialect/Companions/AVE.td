// The ops of the `ave` dialect.

include "hivm/Dialect/Companions/AVEAttrs.td"
include "hivm/Dialect/HIVM/Attributes.td"

def AVE_Vector : FixedVectorOfAnyRank<[AnyInteger, Index, AnyFloat]>;
def AVE_Mask : FixedVectorOfAnyRank<[I1]>;
def AVE_Scalar : AnyTypeOf<[AnyInteger, AnyFloat]>;

// These ops are only ever read, so they have the one generic builder.
class AVE_Op<string mnemonic, string meaning, list<Trait> traits = [NoMemoryEffect]>
    : Op<AVE_Dialect, "hir." # mnemonic, traits> {
  let summary = meaning;
  let builders = [OpBuilder<(ins "::mlir::TypeRange":$types, "::mlir::ValueRange":$operands), [{
    $_state.addTypes(types);
    $_state.addOperands(operands);
  }]>];
  let skipDefaultBuilders = 1;
}

//===------------------------------------------------------------------------------------------===//
// Memory. `indices` name an element of `base`, from which lanes follow one another in memory.
//===------------------------------------------------------------------------------------------===//

defvar readBase = (ins Arg<AnyMemRef, "", [MemRead]>:$base, Variadic<Index>:$indices);
defvar writtenBase = (ins Arg<AnyMemRef, "", [MemWrite]>:$base, Variadic<Index>:$indices);
defvar address = "$base `[` $indices `]` ";
defvar storeTail = " `,` $mask `,` $val attr-dict `:` type($base) `,` type($mask) `,` type($val)";

class AVE_MemoryOp<string mnemonic, string meaning> : AVE_Op<mnemonic, meaning, []> {
  let hasVerifier = 1;
  let extraClassDefinition = [{
    ::llvm::LogicalResult $cppClass::verify() {
      return verifyIndices(*this, getBase().getType(), getIndices().size());
    }
  }];
}

def AVE_LoadOp : AVE_MemoryOp<"vload", "loads a register"> {
  let description = [{
    Takes no mask. `NORM` reads one element for each lane, `BRC_*` copies one element to every
    lane, and `DINTLV_*` deals twice as many elements to two results.

    ```mlir
    %x = ave.hir.vload <NORM> %row[%i] : memref<128xf32> into vector<64xf32>
    ```
  }];
  let arguments = !con((ins AVE_LoadDistAttr:$pattern), readBase);
  let results = (outs AVE_Vector:$res, Optional<AVE_Vector>:$res1);
  let assemblyFormat = !strconcat("$pattern ", address,
      "attr-dict `:` type($base) `into` type($res) (`,` type($res1)^)?");
}

def AVE_MaskedStoreOp : AVE_MemoryOp<"masked_store", "stores the selected lanes"> {
  let description = [{
    `NORM_*` writes each selected lane to its own element; `ONEPT_*` writes the first lane only.

    ```mlir
    ave.hir.masked_store <NORM_B32> %row[%i], %mask, %x
        : memref<128xf32>, vector<64xi1>, vector<64xf32>
    ```
  }];
  let arguments = !con((ins AVE_StoreDistAttr:$pattern), writtenBase,
                       (ins AVE_Mask:$mask, AVE_Vector:$val));
  let assemblyFormat = !strconcat("$pattern ", address, storeTail);
}

def AVE_UnalignedStoreOp : AVE_MemoryOp<"unaligned.masked.store", "stores at any address"> {
  let description = "Writes the selected lanes, from an address that need not be 32-byte aligned.";
  let arguments = !con(writtenBase, (ins AVE_Mask:$mask, AVE_Vector:$val));
  let assemblyFormat = !strconcat(address, storeTail);
}

def AVE_StridedStoreOp : AVE_MemoryOp<"store_with_stride", "stores a register block by block"> {
  let description = "Writes the selected lanes of each 32-byte block, `stride` elements apart.";
  let arguments = !con(writtenBase, (ins Index:$stride, AVE_Mask:$mask, AVE_Vector:$val));
  let assemblyFormat = !strconcat(address, "`,` $stride", storeTail);
}

def AVE_GatherOp : AVE_MemoryOp<"vgather", "loads each lane from its own offset"> {
  let description = "A selected lane reads the element `index_vec` places after the address.";
  let arguments = !con(readBase, (ins AVE_Vector:$index_vec, AVE_Mask:$mask));
  let results = (outs AVE_Vector:$res);
  let assemblyFormat = address # [{
    `[` $index_vec `]` `,` $mask attr-dict
    `:` type($base) `,` type($index_vec) `,` type($mask) `into` type($res)
  }];
}

def AVE_ScatterOp : AVE_MemoryOp<"vscatter", "stores each lane at its own offset"> {
  let description = "A selected lane writes the element `index_vec` places after the address.";
  let arguments = !con(writtenBase, (ins AVE_Vector:$index_vec, AVE_Mask:$mask, AVE_Vector:$val));
  let assemblyFormat = address # [{
    `[` $index_vec `]` `,` $mask `,` $val attr-dict
    `:` type($base) `,` type($index_vec) `,` type($mask) `,` type($val)
  }];
}

def AVE_MemBarOp : AVE_Op<"membar", "orders UB accesses inside a vector function", []> {
  let description = "`src` says which earlier loads or stores the later ones wait for.";
  let arguments = (ins I32:$src);
  let assemblyFormat = "$src attr-dict";
}

//===------------------------------------------------------------------------------------------===//
// Masks
//===------------------------------------------------------------------------------------------===//

def AVE_PgeOp : AVE_Op<"pge", "a constant mask"> {
  let description = [{
    Selects every lane (`ALL`), none (`ALLF`), the first n (`VLn`), the first half or quarter
    (`H`, `Q`), or every third or fourth (`M3`, `M4`).
  }];
  let arguments = (ins AVE_PgePatternAttr:$pattern);
  let results = (outs AVE_Mask:$res);
  let assemblyFormat = "$pattern attr-dict `:` type($res)";
}

def AVE_PltOp : AVE_Op<"plt", "a mask of the first lanes"> {
  let description = "Selects `true_shape` lanes, and returns how many are left for later registers.";
  let arguments = (ins Index:$true_shape);
  let results = (outs AVE_Mask:$res, Index:$new_true_shape);
  let assemblyFormat = "$true_shape attr-dict `:` type($res) `,` type($new_true_shape)";
}

def AVE_PltMOp : AVE_Op<"pltm", "a mask of the lanes below a loop's bound"> {
  let description = "Selects lane i if `offset + i < ub`.";
  let arguments = (ins Index:$offset, Index:$ub);
  let results = (outs AVE_Mask:$res);
  let assemblyFormat = "$offset `,` $ub attr-dict `:` type($res)";
}

def AVE_PregCastOp : AVE_Op<"preg.cast", "adapts a mask to another lane width"> {
  let description = "Spreads or packs the mask's bits, so that it selects the same elements.";
  let arguments = (ins AVE_Mask:$src, AVE_PregCastModeAttr:$preg_cast_mode);
  let results = (outs AVE_Mask:$res);
  let assemblyFormat = "$src $preg_cast_mode attr-dict `:` type($src) `->` type($res)";
}

def AVE_PregNotOp : AVE_Op<"preg.not", "`not src`, on masks",
                           [NoMemoryEffect, AllTypesMatch<["src", "mask", "res"]>]> {
  let description = "Selects the lanes that `mask` selects and `src` does not.";
  let arguments = (ins AVE_MaskWidthAttr:$masked_type, AVE_Mask:$src, AVE_Mask:$mask);
  let results = (outs AVE_Mask:$res);
  let assemblyFormat = "$masked_type $src `,` $mask attr-dict `:` type($src)";
}

class AVE_PregBinaryOp<string name>
    : AVE_Op<"preg." # name, "`lhs " # name # " rhs`, on masks",
             [NoMemoryEffect, AllTypesMatch<["lhs", "rhs", "mask", "res"]>]> {
  let description = "Selects the lanes that `mask` selects and where `lhs " # name # " rhs` holds.";
  let arguments = (ins AVE_MaskWidthAttr:$masked_type, AVE_Mask:$lhs, AVE_Mask:$rhs,
                       AVE_Mask:$mask);
  let results = (outs AVE_Mask:$res);
  let assemblyFormat = "$masked_type $lhs `,` $rhs `,` $mask attr-dict `:` type($lhs)";
}

def AVE_PregAndOp : AVE_PregBinaryOp<"and">;
def AVE_PregOrOp : AVE_PregBinaryOp<"or">;
def AVE_PregXorOp : AVE_PregBinaryOp<"xor">;

def AVE_CmpOp : AVE_Op<"vcmp", "compares two registers",
                       [NoMemoryEffect, AllTypesMatch<["lhs", "rhs"]>]> {
  let description = "Selects the lanes that `mask` selects and where the comparison holds.";
  let arguments = (ins AVE_CmpTypeAttr:$cmp, AVE_Vector:$lhs, AVE_Vector:$rhs, AVE_Mask:$mask);
  let results = (outs AVE_Mask:$res);
  let assemblyFormat = [{
    $cmp $lhs `,` $rhs `,` $mask attr-dict `:` type($lhs) `,` type($mask) `->` type($res)
  }];
}

def AVE_CmpSOp : AVE_Op<"vcmps", "compares a register with a scalar"> {
  let description = "Selects the lanes that `mask` selects and where the comparison holds.";
  let arguments = (ins AVE_CmpTypeAttr:$cmp, AVE_Vector:$lhs, AVE_Scalar:$rhs, AVE_Mask:$mask);
  let results = (outs AVE_Mask:$res);
  let assemblyFormat = [{
    $cmp $lhs `,` $rhs `,` $mask attr-dict
    `:` type($lhs) `,` type($rhs) `,` type($mask) `->` type($res)
  }];
}

def AVE_SelectOp : AVE_Op<"vsel", "chooses lanes by a mask",
                          [NoMemoryEffect, AllTypesMatch<["true_value", "false_value", "res"]>]> {
  let description = "Takes the selected lanes from `true_value` and the rest from `false_value`.";
  let arguments = (ins AVE_Mask:$mask, AVE_Vector:$true_value, AVE_Vector:$false_value);
  let results = (outs AVE_Vector:$res);
  let assemblyFormat = [{
    $mask `,` $true_value `,` $false_value attr-dict `:` type($mask) `,` type($res)
  }];
}

//===------------------------------------------------------------------------------------------===//
// Arithmetic
//===------------------------------------------------------------------------------------------===//

class AVE_LanewiseOp<string mnemonic, string meaning, list<string> alike>
    : AVE_Op<mnemonic, meaning, [NoMemoryEffect, AllTypesMatch<alike # ["res"]>]> {
  let description = "Computes " # meaning # ", in each lane that `mask` selects.";
  let results = (outs AVE_Vector:$res);
}

class AVE_UnaryOp<string mnemonic, string meaning> : AVE_LanewiseOp<mnemonic, meaning, ["src"]> {
  let arguments = (ins AVE_Vector:$src, AVE_Mask:$mask);
  let assemblyFormat = "$src `,` $mask attr-dict `:` type($src) `,` type($mask)";
}

class AVE_BinaryOp<string mnemonic, string meaning, dag more = (ins), string moreFormat = "">
    : AVE_LanewiseOp<mnemonic, meaning, ["lhs", "rhs"]> {
  let arguments = !con((ins AVE_Vector:$lhs, AVE_Vector:$rhs, AVE_Mask:$mask), more);
  let assemblyFormat =
      "$lhs `,` $rhs `,` $mask " # moreFormat # " attr-dict `:` type($lhs) `,` type($mask)";
}

class AVE_ScalarOp<string mnemonic, string meaning, dag more = (ins), string moreFormat = "">
    : AVE_LanewiseOp<mnemonic, meaning # " for a scalar `rhs`", ["lhs"]> {
  let arguments = !con((ins AVE_Vector:$lhs, AVE_Scalar:$rhs, AVE_Mask:$mask), more);
  let assemblyFormat = "$lhs `,` $rhs `,` $mask " # moreFormat #
      " attr-dict `:` type($lhs) `,` type($rhs) `,` type($mask)";
}

defvar sign = (ins I1:$sign);
defvar signedness = (ins OptionalAttr<HIVM_CastKindAttr>:$cast);

def AVE_AbsOp : AVE_UnaryOp<"vabs", "`|src|`">;
def AVE_NegOp : AVE_UnaryOp<"vneg", "`-src`">;
def AVE_NotOp : AVE_UnaryOp<"vnot", "`~src`">;
def AVE_ExpOp : AVE_UnaryOp<"vexp", "`exp(src)`">;
def AVE_LnOp : AVE_UnaryOp<"vln", "`ln(src)`">;
def AVE_SqrtOp : AVE_UnaryOp<"vsqrt", "`sqrt(src)`">;
def AVE_RsqrtOp : AVE_UnaryOp<"vrsqrt", "`1 / sqrt(src)`">;
def AVE_ReluOp : AVE_UnaryOp<"vrelu", "`max(src, 0)`">;

def AVE_AddOp : AVE_BinaryOp<"vadd", "`lhs + rhs`">;
def AVE_SubOp : AVE_BinaryOp<"vsub", "`lhs - rhs`">;
def AVE_MulOp : AVE_BinaryOp<"vmul", "`lhs * rhs`">;
def AVE_DivOp : AVE_BinaryOp<"vdiv", "`lhs / rhs`, signed unless `cast` says not", signedness>;
def AVE_DivFOp : AVE_BinaryOp<"vdivf", "`lhs / rhs` on floats">;
def AVE_DivFHPOp : AVE_BinaryOp<"vdivfhp", "`lhs / rhs`, correctly rounded">;
def AVE_ModOp : AVE_BinaryOp<"vmod", "the signed remainder of `lhs / rhs`">;
def AVE_ModUIOp : AVE_BinaryOp<"vmodui", "the unsigned remainder of `lhs / rhs`">;
def AVE_MaxOp : AVE_BinaryOp<"vmax", "`max(lhs, rhs)`">;
def AVE_MinOp : AVE_BinaryOp<"vmin", "`min(lhs, rhs)`">;
def AVE_SMaxOp : AVE_BinaryOp<"vsmax", "the signed `max(lhs, rhs)`">;
def AVE_SMinOp : AVE_BinaryOp<"vsmin", "the signed `min(lhs, rhs)`">;
def AVE_UMaxOp : AVE_BinaryOp<"vumax", "the unsigned `max(lhs, rhs)`">;
def AVE_UMinOp : AVE_BinaryOp<"vumin", "the unsigned `min(lhs, rhs)`">;
def AVE_AbsDiffOp : AVE_BinaryOp<"vabs_diff", "`|lhs - rhs|`">;
def AVE_SAddOp : AVE_BinaryOp<"vsadd", "`lhs + rhs`, saturating">;
def AVE_SSubOp : AVE_BinaryOp<"vssub", "`lhs - rhs`, saturating">;
def AVE_RndOp : AVE_BinaryOp<"vrnd", "a rounding of `lhs` that `rhs` controls">;
def AVE_PReluOp : AVE_BinaryOp<"vprelu", "`lhs < 0 ? lhs * rhs : lhs`">;
def AVE_ExpDifOp : AVE_BinaryOp<"vexpdif", "`exp(lhs - rhs)`">;
def AVE_AndOp : AVE_BinaryOp<"vand", "`lhs & rhs`">;
def AVE_OrOp : AVE_BinaryOp<"vor", "the bitwise or of `lhs` and `rhs`">;
def AVE_XorOp : AVE_BinaryOp<"vxor", "`lhs ^ rhs`">;
def AVE_ShlOp : AVE_BinaryOp<"vshl", "`lhs << rhs`", sign, "`,` $sign">;
def AVE_ShrOp : AVE_BinaryOp<"vshr", "`lhs >> rhs`, arithmetic if `sign`", sign, "`,` $sign">;

def AVE_AddSOp : AVE_ScalarOp<"vadds", "`lhs + rhs`">;
def AVE_MulSOp : AVE_ScalarOp<"vmuls", "`lhs * rhs`">;
def AVE_LReluSOp : AVE_ScalarOp<"vlrelus", "`lhs < 0 ? lhs * rhs : lhs`">;
def AVE_MaxSOp : AVE_ScalarOp<"vmaxs", "`max(lhs, rhs)`">;
def AVE_MinSOp : AVE_ScalarOp<"vmins", "`min(lhs, rhs)`">;
def AVE_SMaxSOp : AVE_ScalarOp<"vsmaxs", "the signed `max(lhs, rhs)`">;
def AVE_SMinSOp : AVE_ScalarOp<"vsmins", "the signed `min(lhs, rhs)`">;
def AVE_UMaxSOp : AVE_ScalarOp<"vumaxs", "the unsigned `max(lhs, rhs)`">;
def AVE_UMinSOp : AVE_ScalarOp<"vumins", "the unsigned `min(lhs, rhs)`">;
def AVE_ShlSOp : AVE_ScalarOp<"vshls", "`lhs << rhs`", sign, "`,` $sign">;
def AVE_ShrSOp : AVE_ScalarOp<"vshrs", "`lhs >> rhs`, arithmetic if `sign`,", sign, "`,` $sign">;

def AVE_MulAOp : AVE_LanewiseOp<"vmula", "`src1 + src2 * src3`", ["src1", "src2", "src3"]> {
  let arguments = (ins AVE_Vector:$src1, AVE_Vector:$src2, AVE_Vector:$src3, AVE_Mask:$mask);
  let assemblyFormat = [{
    $src1 `,` $src2 `,` $src3 `,` $mask attr-dict `:` type($src1) `,` type($mask)
  }];
}

def AVE_MulLOp : AVE_Op<"mull", "a product of twice the width",
                        [NoMemoryEffect, AllTypesMatch<["lhs", "rhs", "res1", "res2"]>]> {
  let description = "Gives the low and the high half of `lhs * rhs`, signed unless `cast` says not.";
  let arguments = !con((ins AVE_Vector:$lhs, AVE_Vector:$rhs, AVE_Mask:$mask), signedness);
  let results = (outs AVE_Vector:$res1, AVE_Vector:$res2);
  let assemblyFormat = "$lhs `,` $rhs `,` $mask attr-dict `:` type($lhs) `,` type($mask)";
}

def AVE_ReductionOp : AVE_Op<"reduction", "combines the selected lanes"> {
  let description = "Leaves the outcome in the first lane of the result.";
  let arguments = (ins AVE_CombiningKindAttr:$kind, AVE_Vector:$src, AVE_Mask:$mask);
  let results = (outs AVE_Vector:$res);
  let assemblyFormat = [{
    $kind `,` $src `,` $mask attr-dict `:` type($src) `,` type($mask) `->` type($res)
  }];
}

//===------------------------------------------------------------------------------------------===//
// Casts. The narrower side fills only the even or odd lanes (`part`), or one in four (`pp`).
//===------------------------------------------------------------------------------------------===//

class AVE_CastOp<string mnemonic, string meaning, dag modes, string modeFormat, string types>
    : AVE_Op<mnemonic, meaning> {
  let description = "In each lane that `mask` selects, " # meaning # ".";
  let arguments = !con((ins AVE_Vector:$src, AVE_Mask:$mask), modes);
  let results = (outs AVE_Vector:$res);
  let assemblyFormat = "$src `,` " # modeFormat # " $mask attr-dict `:` type($src) `,` " # types;
}

defvar resultThenMask = "type($res) `,` type($mask)";
defvar maskThenResult = "type($mask) `,` type($res)";
defvar anyPart = (ins OptionalAttr<AVE_PartAttr>:$part, OptionalAttr<AVE_QuarterAttr>:$pp);
defvar allModes = (ins HIVM_RoundModeAttr:$rnd, BoolAttr:$sat, AVE_PartAttr:$part);

def AVE_ExtFOp : AVE_CastOp<"vextf", "widens a float",
    (ins AVE_PartAttr:$part), "$part `,`", resultThenMask>;
def AVE_ExtSIOp : AVE_CastOp<"vextsi", "widens a signed integer", anyPart, "", resultThenMask>;
def AVE_ExtUIOp : AVE_CastOp<"vextui", "widens an unsigned integer", anyPart, "", resultThenMask>;
def AVE_TruncFOp : AVE_CastOp<"vtruncf", "narrows a float, saturating if `sat`",
    allModes, "$rnd `,` $sat `,` $part `,`", resultThenMask>;
def AVE_TruncIOp : AVE_CastOp<"vtrunci", "narrows an integer, saturating if `sat`",
    !con((ins BoolAttr:$sat, OptionalAttr<HIVM_UnsignedModeAttr>:$uni), anyPart), "$sat `,`",
    resultThenMask>;
def AVE_FPToSIOp : AVE_CastOp<"vfptosi", "rounds a float to a signed integer",
    (ins HIVM_RoundModeAttr:$rnd, OptionalAttr<BoolAttr>:$sat, OptionalAttr<AVE_PartAttr>:$part),
    "$rnd `,`", maskThenResult>;
def AVE_FPToUIOp : AVE_CastOp<"vfptoui", "rounds a float to an unsigned integer",
    allModes, "$rnd `,` $sat `,` $part `,`", maskThenResult>;
def AVE_SIToFPOp : AVE_CastOp<"vsitofp", "converts a signed integer to a float",
    (ins OptionalAttr<HIVM_RoundModeAttr>:$rnd, OptionalAttr<AVE_PartAttr>:$part), "",
    maskThenResult>;
def AVE_UIToFPOp : AVE_CastOp<"vuitofp", "converts an unsigned integer to a float",
    (ins OptionalAttr<HIVM_RoundModeAttr>:$rnd, AVE_PartAttr:$part), "$part `,`", maskThenResult>;
def AVE_TrcOp : AVE_CastOp<"vtrc", "rounds a float to a whole number",
    (ins HIVM_RoundModeAttr:$rnd), "$rnd `,`", maskThenResult>;

//===------------------------------------------------------------------------------------------===//
// Moving lanes
//===------------------------------------------------------------------------------------------===//

def AVE_ScalarBroadcastOp : AVE_Op<"scalar_broadcast", "fills a register"> {
  let description = "Copies `src` to every lane.";
  let arguments = (ins AVE_Scalar:$src);
  let results = (outs AVE_Vector:$res);
  let assemblyFormat = "$src attr-dict `:` type($src) `->` type($res)";
}

def AVE_BroadcastOp : AVE_Op<"broadcast", "fills the selected lanes"> {
  let description = "Copies `src` to each lane that `mask` selects.";
  let arguments = (ins AVE_Scalar:$src, AVE_Mask:$mask);
  let results = (outs AVE_Vector:$res);
  let assemblyFormat = "$src `,` $mask attr-dict `:` type($src) `,` type($mask) `->` type($res)";
}

def AVE_VectorBroadcastOp : AVE_Op<"vector_broadcast", "fills the selected lanes from one lane"> {
  let description = "Copies the first lane of `src` if `low`, and otherwise the last.";
  let arguments = (ins AVE_Vector:$src, AVE_Mask:$mask, BoolAttr:$low);
  let results = (outs AVE_Vector:$res);
  let assemblyFormat = [{
    $src `,` $mask `,` $low attr-dict `:` type($src) `,` type($mask) `->` type($res)
  }];
}

def AVE_SequenceOp : AVE_Op<"vci", "numbers the lanes"> {
  let description = "Counts up or down by one from lane to lane, based on `index`.";
  let arguments = (ins AVE_Scalar:$index, AVE_DirectionAttr:$increase_p);
  let results = (outs AVE_Vector:$res);
  let assemblyFormat = "$index `,` $increase_p attr-dict `:` type($index) `,` type($res)";
}

class AVE_ShuffleOp<string mnemonic, string meaning> : AVE_Op<mnemonic, meaning,
    [NoMemoryEffect, AllTypesMatch<["src1", "src2"]>, AllTypesMatch<["res1", "res2"]>]> {
  let arguments = (ins AVE_Vector:$src1, AVE_Vector:$src2,
                       OptionalAttr<AVE_LayoutChangeAttr>:$layout_change);
  let results = (outs AVE_Vector:$res1, AVE_Vector:$res2);
  let assemblyFormat = "$src1 `,` $src2 attr-dict `:` type($src1) `,` type($res1)";
}

def AVE_InterleaveOp : AVE_ShuffleOp<"vintlv", "zips two registers"> {
  let description = "Alternates the operands' lanes; the results are the two halves of that.";
}

def AVE_DeinterleaveOp : AVE_ShuffleOp<"vdintlv", "unzips two registers"> {
  let description = "Joins the operands; the results are the even and the odd lanes of that.";
}

class AVE_RepackOp<string mnemonic, string meaning> : AVE_Op<mnemonic, meaning> {
  let arguments = (ins AVE_Vector:$src, DefaultValuedAttr<I32Attr, "0">:$part);
  let results = (outs AVE_Vector:$res);
  let assemblyFormat = "$src `,` $part attr-dict `:` type($src) `->` type($res)";
}

def AVE_PackOp : AVE_RepackOp<"vpack", "moves spread lanes together"> {
  let description = "Gathers every other lane into the half of the register that `part` names.";
}

def AVE_UnpackOp : AVE_RepackOp<"vunpack", "moves packed lanes apart"> {
  let description = "Spreads the half that `part` names over every other lane, with zeros between.";
}

def AVE_SlideOp : AVE_Op<"vslide", "a window over two registers",
                         [NoMemoryEffect, AllTypesMatch<["src1", "src2", "res"]>]> {
  let description = "Joins the operands, and takes one register's lanes from `slide_amount` on.";
  let arguments = (ins AVE_Vector:$src1, AVE_Vector:$src2, I16:$slide_amount);
  let results = (outs AVE_Vector:$res);
  let assemblyFormat = [{
    $src1 `,` $src2 `,` $slide_amount attr-dict
    `:` type($src1) `,` type($slide_amount) `->` type($res)
  }];
}

def AVE_LayoutCastOp : AVE_Op<"vector.layout_cast", "changes where lanes sit in a register"> {
  let description = "The lanes keep their values. Layouts are not read, so this is the identity.";
  let arguments = (ins AVE_Vector:$src);
  let results = (outs AVE_Vector:$res);
  let assemblyFormat = "$src attr-dict `:` type($src) `->` type($res)";
}

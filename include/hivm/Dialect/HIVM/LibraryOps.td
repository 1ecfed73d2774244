// Ops that stand for a whole routine of a library. Except for `custom`, the pipes and flags inside
// them are not modelled, so a kernel that holds one is never judged clean.

#ifndef HIVM_LIBRARY_OPS_TD
#define HIVM_LIBRARY_OPS_TD

include "hivm/Dialect/HIVM/DataOp.td"

class HIVM_OpaqueOp<string mnemonic, dag args, list<Trait> traits = []>
    : HIVM_DataOp<mnemonic, "", args, traits> {
  let runsOn = "not modelled";
  let phasesBody = " { return ::mlir::failure(); }";
}

//===----------------------------------------------------------------------===//
// The user's own routines
//===----------------------------------------------------------------------===//

defvar CustomArguments = (ins StrAttr:$name, Ins<"Part", AnyType>:$inputs,
    Outs<"Part", AnyType>:$outputs, Outs<"Part", AnyType>:$temp_buffers, UnitAttr:$no_side_effect,
    OptionalAttr<ArrayAttr>:$arg_attrs);
defvar CustomFormat = [{
  attr-dict $name `` custom<Inputs>($inputs, type($inputs), $arg_attrs)
  (`outs` `(` $outputs^ `:` type($outputs) `)`)?
  (`tmps` `(` $temp_buffers^ `:` type($temp_buffers) `)`)? `` custom<Results>(type($result_tensors))
}];

def HIVM_CustomOp : HIVM_DataOp<"custom", "", CustomArguments, [AttrSizedOperandSegments]> {
  let runsOn = "`hivm.pipe`";
  let summary = "Calls a routine that runs on one pipe";
  let description = [{
    `hivm.pipe` names the pipe, and `hivm.tcore_type` the core. The routine is taken to read its
    inputs and write its outputs and `tmps`. What it computes is not known.

    ```mlir
    hivm.hir.custom {hivm.pipe = #hivm.pipe<PIPE_V>, hivm.tcore_type = #hivm.tcore_type<VECTOR>,
                     hivm.vf_mode = #hivm.vf_mode<SIMD>, symbol = "smooth_f32"}
        "smooth" ins(%x : !row) outs(%y : !row)
    ```
  }];
  let assemblyFormat = CustomFormat;
}

def HIVM_CustomMacroOp : HIVM_OpaqueOp<"custom_macro",
    !con(CustomArguments, (ins Variadic<I64>:$sync_related_args)), [AttrSizedOperandSegments]> {
  let summary = "Calls a routine that spans several pipes";
  let description = [{
    It starts on `hivm.pipe_in` and ends on `hivm.pipe_out`. Not modelled.

    ```mlir
    hivm.hir.custom_macro
        {hivm.pipe_in = #hivm.pipe<PIPE_MTE2>, hivm.pipe_out = #hivm.pipe<PIPE_V>}
        "fetch_and_scale" ins(%x : !array) outs(%y : !row)
    ```
  }];
  let assemblyFormat = CustomFormat # ListClause<"sync_related_args">.format;
}

//===----------------------------------------------------------------------===//
// Atomics that the vendor's compiler expands into a locked load, update and store
//===----------------------------------------------------------------------===//

def HIVM_AtomicCasOp : HIVM_OpaqueOp<"atomic_cas", (ins Ins<>:$src, InOut<>:$dst)> {
  let summary = "Compares and swaps each element of global memory";
  let description = [{
    Where `dst` equals the first input, it becomes the second. Not modelled until it is expanded.

    ```mlir
    hivm.hir.atomic_cas ins(%old, %new : !row, !row) outs(%y : memref<64xf32, #gm>)
    ```
  }];
  let assemblyFormat = "attr-dict " # Syntax<>.insOuts # Syntax<>.results;
}

def HIVM_AtomicXchgOp : HIVM_OpaqueOp<"atomic_xchg",
    (ins In<"Whole", AnyType>:$src, InOut<>:$dst, OptionalIn<>:$mask)> {
  let summary = "Exchanges each element with one of global memory";
  let description = [{
    Only where `mask` holds, if there is one. Not modelled until it is expanded.

    ```mlir
    hivm.hir.atomic_xchg ins(%x : !row) outs(%y : memref<64xf32, #gm>)
    ```
  }];
  let assemblyFormat =
      "attr-dict " # Syntax<>.insOuts # ListClause<"mask">.format # Syntax<>.results;
}

def HIVM_AtomicRMWOp : HIVM_OpaqueOp<"atomic_rmw",
    (ins In<"Whole", AnyType>:$src, InOut<>:$dst, HIVM_AtomicKindAttr:$atomic_kind)> {
  let summary = "Updates each element of global memory";
  let description = [{
    Serves the kinds that an atomic `store` lacks. Not modelled until it is expanded.

    ```mlir
    hivm.hir.atomic_rmw ins(%x : !ints) outs(%y : memref<64xi32, #gm>) atomic_kind = <xor>
    ```
  }];
  let assemblyFormat =
      "attr-dict " # Syntax<>.insOuts # "`atomic_kind` `=` $atomic_kind" # Syntax<>.results;
}

//===----------------------------------------------------------------------===//
// Convolutions
//===----------------------------------------------------------------------===//

class HIVM_ConvOp<int rank> : HIVM_OpaqueOp<"Conv" # rank # "dL1",
    (ins In<>:$input, In<>:$weight, OptionalIn<>:$bias, InOut<>:$init, I1:$init_condition,
         Variadic<I64>:$sync_related_args, AnyAttr:$padding, I32Attr:$groups),
    [AttrSizedOperandSegments]> {
  defvar shape = "memref<1x1" # !interleave(!listsplat("x16", rank), "");
  let summary = "Convolves in " # rank # "D from L1 into L0C";
  let description = "Adds the convolution of `input` with `weight` to `init`, which is first " #
      "cleared if `init_condition` holds. Not modelled.\n\n```mlir\nhivm.hir.Conv" # rank #
      "dL1 {padding = 0 : i32, groups = 1 : i32}\n    ins(%x, %w, %first : " # shape #
      "xf16, #l1>, " # shape # "xf16, #l1>, i1)\n    outs(%y : " # shape # "xf32, #l0c>)\n```\n";
  let assemblyFormat = [{
    attr-dict `ins` `(` $input `,` $weight `,` $init_condition (`,` $bias^)? `:` type($input) `,`
    type($weight) `,` type($init_condition) (`,` type($bias)^)? `)`
    `outs` `(` $init `:` type($init) `)`
    (`sync_related_args` `(` $sync_related_args^ `:` type($sync_related_args) `)`)?
  }] # Syntax<>.results;
}

def HIVM_Conv1DL1Op : HIVM_ConvOp<1>;
def HIVM_Conv2DL1Op : HIVM_ConvOp<2>;
def HIVM_Conv3DL1Op : HIVM_ConvOp<3>;

//===----------------------------------------------------------------------===//
// Products of whole matrices in global memory
//===----------------------------------------------------------------------===//

// `head` is the syntax of `inputs`, and `params` that of whatever follows `tilingParams` there.
class HIVM_GlobalMatmulOp<string mnemonic, dag inputs, string head, string params = "">
    : HIVM_OpaqueOp<mnemonic,
        !con((ins In<>:$a, In<>:$b), inputs,
             (ins OptionalIn<>:$bias, OptionalIn<>:$descale, UnitAttr:$aTranspose,
                  UnitAttr:$bTranspose, OptionalAttr<HIVM_DescaleModeAttr>:$descaleMode,
                  Variadic<I64>:$blockSizes, Variadic<I64>:$processSizes,
                  Optional<I64>:$swizzleOffset, Optional<I64>:$swizzleDirection,
                  Optional<I64>:$epiloguePTiles, Out<>:$c)),
        [AttrSizedOperandSegments]> {
  let assemblyFormat = "attr-dict " # head # "`outs` `(` $c `:` type($c) `)` " #
      ValueClause<"tiling_params", "tilingParams">.format # params #
      ValueClause<"bias">.format # ValueClause<"descale">.format #
      "(`a_transpose` $aTranspose^)? (`b_transpose` $bTranspose^)? " #
      "(`descale_mode` `=` $descaleMode^)? " # ListClause<"block_sizes", "blockSizes">.format #
      ListClause<"process_sizes", "processSizes">.format #
      ValueClause<"swizzle_offset", "swizzleOffset">.format #
      ValueClause<"swizzle_direction", "swizzleDirection">.format #
      ValueClause<"epilogue_p_tiles", "epiloguePTiles">.format # Syntax<>.results;
}

defvar InsAB = "`ins` `(` $a `,` $b `:` type($a) `,` type($b) `)` ";
defvar CommParams = ValueClause<"comm_params", "commParams">.format;
defvar MixedInputs =
    (ins Outs<>:$workspaceIns, OptionalIn<>:$tilingParams, OptionalIn<>:$commParams);

def HIVM_MatmulOp : HIVM_GlobalMatmulOp<"matmul", (ins OptionalIn<>:$tilingParams), InsAB> {
  let summary = "Multiplies two matrices in global memory";
  let description = [{
    Computes `c = descale * (a * b + bias)`. The other operands tune its tiling. Not modelled.

    ```mlir
    hivm.hir.matmul ins(%a, %b : !matrix, !matrix) outs(%c : !matrix)
    ```
  }];
}

def HIVM_MixMatmulOp : HIVM_GlobalMatmulOp<"mix_matmul",
    !con((ins Ins<>:$postVecFuncIns), MixedInputs),
    InsAB # ListClause<"post_vector_func_ins", "postVecFuncIns">.format #
    ListClause<"workspace_ins", "workspaceIns">.format, CommParams> {
  let summary = "A `matmul` whose tiles go on to the vector cores";
  let description = [{
    Each finished tile passes through a workspace to a vector function. Not modelled.

    ```mlir
    hivm.hir.mix_matmul ins(%a, %b : !matrix, !matrix) workspace_ins(%w : !matrix)
        outs(%c : !matrix)
    ```
  }];
}

def HIVM_MixGroupMatmulOp : HIVM_GlobalMatmulOp<"mix_group_matmul",
    !con((ins In<>:$tokens_per_expert, Ins<>:$postVecFuncIns, Outs<>:$postVecFuncOuts),
         MixedInputs),
    [{`ins` `(` $a `,` $b `,` $tokens_per_expert `:` type($a) `,` type($b) `,`
      type($tokens_per_expert) `)`}] #
    ListClause<"post_vector_func_ins", "postVecFuncIns">.format #
    ListClause<"post_vector_func_outs", "postVecFuncOuts">.format #
    ListClause<"workspace_ins", "workspaceIns">.format, CommParams> {
  let summary = "A `mix_matmul` for each expert of a mixture";
  let description = [{
    `a` holds a matrix for each expert, and `tokens_per_expert` deals out the rows of `b`. Not
    modelled.

    ```mlir
    hivm.hir.mix_group_matmul
        ins(%a, %b, %tokens : memref<4x16x16xf16, #gm>, !matrix, memref<4xi64, #gm>)
        outs(%c : !matrix)
    ```
  }];
}

def HIVM_NCHW2NC1HWC0Op : HIVM_OpaqueOp<"nchw2nc1hwc0",
    (ins In<>:$src, Out<>:$dst, OptionalAttr<I64Attr>:$groups)> {
  let summary = "Loads images into L1 in the layout of a convolution";
  let description = [{
    Cuts the channels of each group into blocks of 32 bytes. Not modelled.

    ```mlir
    hivm.hir.nchw2nc1hwc0 {groups = 1} ins(%x : memref<1x16x4x4xf16, #gm>)
        outs(%y : memref<1x1x4x4x16xf16, #l1>)
    ```
  }];
  let assemblyFormat = "attr-dict " # Syntax<>.insOuts # Syntax<>.results;
}

#endif // HIVM_LIBRARY_OPS_TD

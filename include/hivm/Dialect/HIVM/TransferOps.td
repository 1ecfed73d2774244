// Ops that move data from one memory to another.

#ifndef HIVM_TRANSFER_OPS_TD
#define HIVM_TRANSFER_OPS_TD

include "hivm/Dialect/HIVM/DataOp.td"

def HIVM_LoadOp : HIVM_DataOp<"load", "MTE2",
    (ins In<>:$src, Out<>:$dst, OptionalAttr<HIVM_PadModeAttr>:$pad_mode,
         Optional<HIVM_Scalar>:$pad_value, Optional<Index>:$left_padding_num,
         Optional<HIVM_Scalar>:$right_padding_num, DefaultBool<"false">:$init_out_buffer,
         Optional<HIVM_Scalar>:$init_condition,
         DefaultBool<"false">:$may_implicit_transpose_with_last_axis,
         OptionalAttr<HIVM_EvictionPolicyAttr>:$eviction_policy,
         OptionalAttr<HIVM_CoreTypeAttr>:$tcoretype),
    [AttrSizedOperandSegments]> {
  let summary = "Copies from global memory to the chip, on MTE2";
  let description = [{
    It writes each row to the end of its last 32-byte block, and so outside the view. With a
    `pad_mode`, those bytes and `left_padding_num` elements before each row get the padding. With
    `init_out_buffer` it first fills the whole buffer behind `dst` with `pad_value`, if
    `init_condition` holds.

    ```mlir
    hivm.hir.load ins(%x : memref<64xf32, #gm>) outs(%y : !row)
        pad_mode = <PadValue> pad_value = %zero : f32
    ```
  }];
  let assemblyFormat = Syntax<>.insOuts # [{
    attr-dict (`pad_mode` `=` $pad_mode^)? (`pad_value` `=` $pad_value^ `:` type($pad_value))?
    (`left_padding_num` `=` $left_padding_num^ `:` type($left_padding_num))?
    (`init_out_buffer` `=` $init_out_buffer^)?
    (`right_padding_num` `=` $right_padding_num^ `:` type($right_padding_num))?
    (`init_condition` `=` $init_condition^ `:` type($init_condition))?
    (`may_implicit_transpose_with_last_axis` `=` $may_implicit_transpose_with_last_axis^)?
    (`eviction_policy` `=` $eviction_policy^)? (`core_type` `=` $tcoretype^)?
  }] # Syntax<>.results;
  let hasVerifier = 1;
}

def HIVM_StoreOp : HIVM_DataOp<"store", "MTE3",
    (ins In<>:$src, Out<>:$dst, OptionalAttr<HIVM_AtomicKindAttr>:$atomic_kind,
         OptionalAttr<BoolAttr>:$may_implicit_transpose_with_last_axis)> {
  let summary = "Copies from the chip to global memory, on MTE3";
  let description = [{
    With `atomic`, each element is combined with the one in memory. Two atomic stores of one kind do
    not race, but they order nothing.

    ```mlir
    hivm.hir.store ins(%x : !row) outs(%y : memref<64xf32, #gm>) atomic = <add>
    ```
  }];
  let assemblyFormat =
      Syntax<>.insOuts # "attr-dict (`atomic` `=` $atomic_kind^)?" # Syntax<>.results;
  let hasVerifier = 1;
}

def HIVM_CopyOp : HIVM_DataOp<"copy", "",
    (ins In<>:$src, Out<>:$dst, OptionalAttr<HIVM_PadModeAttr>:$pad_mode,
         Optional<HIVM_Scalar>:$pad_value, OptionalAttr<ArrayAttr>:$collapse_reassociation)> {
  let runsOn = "V, MTE2, MTE3 or FIX";
  let phasesBody = DescribedPhases;
  let summary = "Copies between two buffers, on the pipe that joins their memories";
  let description = [{
    The pipe is V within UB, MTE2 from global memory, MTE3 from UB to L1 or to global memory, and
    FIX from L0C.

    ```mlir
    hivm.hir.copy ins(%x : !row) outs(%y : !row)
    ```
  }];
  let assemblyFormat = Syntax<>.insOuts # [{
    attr-dict (`pad_mode` `=` $pad_mode^)? (`pad_value` `=` $pad_value^ `:` type($pad_value))?
    (`collapse_reassociation` `=` $collapse_reassociation^)?
  }] # Syntax<>.results;
  let hasVerifier = 1;
}

def HIVM_ND2NZOp : HIVM_DataOp<"nd2nz", "MTE2",
    (ins In<>:$src, Out<"Part">:$dst, UnitAttr:$dst_continuous,
         DefaultBool<"false">:$init_out_buffer, Optional<HIVM_Scalar>:$pad_value,
         Optional<HIVM_Scalar>:$init_condition),
    [AttrSizedOperandSegments]> {
  let summary = "Loads a matrix into L1 as fractal blocks, on MTE2";
  let description = [{
    A block has 16 rows of 32 bytes, and `dst` is indexed by block column, block row, row and
    column. `init_out_buffer` is as for `load`.

    ```mlir
    hivm.hir.nd2nz {dst_continuous} ins(%x : !matrix) outs(%y : !operand)
    ```
  }];
  let assemblyFormat = "attr-dict " # Syntax<>.insOuts # [{
    (`init_out_buffer` `=` $init_out_buffer^)? (`pad_value` `=` $pad_value^ `:` type($pad_value))?
    (`init_condition` `=` $init_condition^ `:` type($init_condition))?
  }] # Syntax<>.results;
}

def HIVM_NZ2NDOp : HIVM_DataOp<"nz2nd", "MTE3", (ins In<"Part">:$src, Out<>:$dst)> {
  let summary = "Stores fractal blocks from L1 as a matrix, on MTE3";
  let description = [{
    The reverse of `nd2nz`. Only the cube cores of dav-2201 have the pipe for it.

    ```mlir
    hivm.hir.nz2nd ins(%x : !operand) outs(%y : !matrix)
    ```
  }];
  let assemblyFormat = "attr-dict " # Syntax<>.insOuts # Syntax<>.results;
}

def HIVM_L12UBOp : HIVM_DataOp<"l12ub", "MTE1", (ins In<"Part">:$src, Out<>:$dst)> {
  let summary = "Copies from L1 to a vector core's UB, on MTE1 (dav-3510)";
  let description = [{
    The cube core runs it, so the vector core needs a cross-core flag before it reads.

    ```mlir
    hivm.hir.l12ub ins(%x : !operand) outs(%y : memref<16x16xf16, #ub>)
    ```
  }];
  let assemblyFormat = "attr-dict " # Syntax<>.insOuts # Syntax<>.results;
}

def HIVM_LoadScaleOp : HIVM_DataOp<"load_scale", "MTE2",
    (ins In<>:$src, Out<"Part">:$dst, DefaultBool<"false">:$is_transposed)> {
  let summary = "Loads the scales of a microscaled matrix into L1, on MTE2 (dav-3510)";
  let description = [{
    Arranges them in the blocks that `mmadmxL1` reads.

    ```mlir
    hivm.hir.load_scale ins(%x : memref<16x2xi8, #gm>) outs(%y : memref<1x1x16x2xi8, #l1>)
    ```
  }];
  let assemblyFormat =
      "attr-dict " # Syntax<>.insOuts # "(`is_transposed` `=` $is_transposed^)?" # Syntax<>.results;
}

def HIVM_FixpipeOp : HIVM_DataOp<"fixpipe", "FIX",
    (ins In<"Part">:$src, Out<>:$dst, Variadic<I1>:$unit_flag_cond,
         DefaultValuedAttr<HIVM_DmaModeAttr, "::hivm::DmaMode::normal">:$dma_mode,
         OptionalAttr<HIVM_DualDstModeAttr>:$dual_dst_mode,
         OptionalAttr<HIVM_SubBlockAttr>:$sub_block_idx,
         DefaultValuedAttr<HIVM_PreQuantModeAttr, "::hivm::PreQuantMode::NO_QUANT">:$pre_quant,
         DefaultValuedAttr<HIVM_PreReluModeAttr, "::hivm::PreReluMode::NO_RELU">:$pre_relu,
         DefaultBool<"false">:$channel_split, DefaultBool<"true">:$c0_pad_en,
         Optional<AnyFloat>:$quant_scale, OptionalAttr<HIVM_UnitFlagArrayAttr>:$unit_flag_mode,
         OptionalAttr<I64Attr>:$unit_flag_group_id),
    [AttrSizedOperandSegments]> {
  let summary = "Moves a product out of L0C, on FIX";
  let description = [{
    On the way it can convert (`pre_quant`, `quant_scale`), apply an activation (`pre_relu`) and
    turn fractal blocks into rows or columns (`dma_mode`). `dst` lies in global memory or L1. On
    dav-3510 it can also lie in the UB of one vector core (`sub_block_idx`), or be split between
    both (`dual_dst_mode`). Unit flags are as for `mmadL1`.

    The older spellings `{enable_nz2nd}` and `unit_flag[[...]]` are read too.

    ```mlir
    hivm.hir.fixpipe {dma_mode = #hivm.dma_mode<nz2nd>}
        ins(%x : !sum) outs(%y : memref<16x16xf32, #gm>)
    ```
  }];
  let assemblyFormat = "`` custom<FixpipeAttrs>(attr-dict) " # Syntax<>.insOuts # [{
    (`quant_scale` `=` $quant_scale^ `:` type($quant_scale))?
    (`dual_dst_mode` `=` $dual_dst_mode^)? `` custom<UnitFlagMode>($unit_flag_mode)
    (`unit_flag_cond` `(` $unit_flag_cond^ `)`)?
  }] # Syntax<>.results;
  let hasVerifier = 1;
}

#endif // HIVM_TRANSFER_OPS_TD

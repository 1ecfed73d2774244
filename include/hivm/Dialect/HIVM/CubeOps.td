// Matrix products on the cube core. Each spans two pipes, and has flags of its own inside.

#ifndef HIVM_CUBE_OPS_TD
#define HIVM_CUBE_OPS_TD

include "hivm/Dialect/HIVM/DataOp.td"

defvar ProductShape = (ins I1:$init_condition, Index:$real_m, Index:$real_k, Index:$real_n,
                           InOut<"Part">:$c, Variadic<I64>:$sync_related_args);
// Last among the operands, so that the generic form of earlier compilers still fits.
defvar PingPongSignal = (ins Optional<MemRefRankOf<[I32], [0]>>:$ping_pong_signal);
class ProductTail {
  string format = [{
    `,` type($init_condition) `,` type($real_m) `,` type($real_k) `,` type($real_n)
    (`,` type($per_channel_bias)^)? `)` `outs` `(` $c `:` type($c) `)`
  }] # ListClause<"ping_pong_signal">.format # ListClause<"sync_related_args">.format;
}

class HIVM_MmadOp<string mnemonic> : HIVM_DataOp<mnemonic, "",
    !con((ins In<"Part">:$a, In<"Part">:$b), ProductShape,
         (ins Variadic<I1>:$unit_flag_cond, OptionalIn<"Part">:$per_channel_bias,
              UnitAttr:$a_transpose, UnitAttr:$b_transpose, UnitAttr:$enable_HF32,
              UnitAttr:$enable_I4, OptionalAttr<HIVM_UnitFlagArrayAttr>:$unit_flag_mode,
              OptionalAttr<I64Attr>:$unit_flag_group_id),
         PingPongSignal),
    [AttrSizedOperandSegments]> {
  let assemblyFormat = [{
    attr-dict `ins` `(` $a `,` $b `,` $init_condition `,` $real_m `,` $real_k `,` $real_n
    (`,` $per_channel_bias^)? `:` type($a) `,` type($b)
  }] # ProductTail<>.format # [{
    `` custom<UnitFlagMode>($unit_flag_mode) (`unit_flag_cond` `(` $unit_flag_cond^ `)`)?
  }] # Syntax<>.results;
  let hasVerifier = 1;
}

def HIVM_MmadL1Op : HIVM_MmadOp<"mmadL1"> {
  let runsOn = "MTE1, then M";
  let phasesBody = DescribedPhases;
  let summary = "Multiplies two matrices in L1 into L0C";
  let description = [{
    Computes `c += a * b` for `real_m` by `real_k` by `real_n` elements. If `init_condition` is
    true, `c` starts from the bias, or from zero. MTE1 reads `a`, `b` and the bias, in that order,
    and then M writes `c`.

    `sync_related_args` is empty or has seven values, of which -1 means none:

    | Slot | Meaning |
    |---|---|
    | 0, 1 | MTE2 to MTE1 flags, awaited before `a` and before `b` is read |
    | 2, 3 | MTE1 to MTE2 flags, set after `a` and after `b` is read; they do not cover the bias |
    | 4 | a loop counter that picks the half of L0A and L0B (dav-2201) |
    | 5, 6 | M to MTE1 flags that guard the two halves (dav-2201) |

    On dav-3510 the halves are always guarded by M to MTE1 flags 0 and 1, which the kernel must
    set before its first product and await after its last.

    `ping_pong_signal` is a word on the stack in which later libraries keep the half that comes
    next. The model counts the halves itself, and neither reads nor changes that word.

    A unit flag stands in for the flags between M and FIX. The mode is the first of
    `unit_flag_mode` whose `unit_flag_cond` is true; a lone mode needs no condition.

    ```mlir
    hivm.hir.mmadL1 ins(%a, %b, %first, %m, %k, %n : !operand, !operand, i1, index, index, index)
        outs(%c : !sum)
    ```
  }];
}

def HIVM_BatchMmadL1Op : HIVM_MmadOp<"batchMmadL1"> {
  let runsOn = "MTE1, then M";
  let phasesBody = DescribedPhases;
  let summary = "Multiplies two batches of matrices in L1 into L0C";
  let description = [{
    As `mmadL1`, for each index of a leading dimension.

    ```mlir
    hivm.hir.batchMmadL1 ins(%a, %b, %first, %m, %k, %n
        : memref<2x16x16xf16, #l1>, memref<2x16x16xf16, #l1>, i1, index, index, index)
        outs(%c : memref<2x16x16xf32, #l0c>)
    ```
  }];
}

def HIVM_MmadMxL1Op : HIVM_DataOp<"mmadmxL1", "",
    !con((ins In<"Part">:$a, In<"Part">:$b, In<"Part">:$scaleA, In<"Part">:$scaleB), ProductShape,
         (ins OptionalIn<"Part">:$per_channel_bias, OptionalAttr<I32Attr>:$lhsFormat,
              OptionalAttr<I32Attr>:$rhsFormat, UnitAttr:$a_transpose, UnitAttr:$b_transpose),
         PingPongSignal),
    [AttrSizedOperandSegments]> {
  let runsOn = "MTE1, then M";
  let phasesBody = DescribedPhases;
  let summary = "Multiplies two microscaled matrices in L1 into L0C (dav-3510)";
  let description = [{
    As `mmadL1`, but each run of 32 elements along K has a power-of-two scale. A format of 1 is
    E5M2, 2 is E4M3 and 3 is E2M1. `sync_related_args` is empty or has eight values: the flags
    awaited before `a`, `scaleA`, `b` and `scaleB` are read, then those set after each.

    ```mlir
    hivm.hir.mmadmxL1 ins(%a, %b, %scaleA, %scaleB, %first, %m, %k, %n
        : memref<2x1x16x32xf8E5M2, #l1>, memref<2x1x16x32xf8E5M2, #l1>,
          memref<1x1x16x2xi8, #l1>, memref<1x1x16x2xi8, #l1>, i1, index, index, index)
        outs(%c : !sum)
    ```
  }];
  let assemblyFormat = [{
    attr-dict (`a_transpose` $a_transpose^)? (`b_transpose` $b_transpose^)?
    `ins` `(` $a `,` $b `,` $scaleA `,` $scaleB `,` $init_condition `,` $real_m `,` $real_k `,`
    $real_n (`,` $per_channel_bias^)? `:` type($a) `,` type($b) `,` type($scaleA) `,` type($scaleB)
  }] # ProductTail<>.format # Syntax<>.results;
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// The same steps one by one, from later compilers. The kernel places every flag between them.
//===----------------------------------------------------------------------===//

def HIVM_L12L0Op : HIVM_DataOp<"l12l0", "MTE1",
    (ins In<"Part">:$src, Out<>:$dst, I64Attr:$k_part_idx, I64Attr:$k_part, I64Attr:$k_part_ceil,
         I64Attr:$k_part_loop, I64Attr:$k_part_actual, I64Attr:$m,
         DefaultBool<"false">:$is_transposed)> {
  let summary = "Copies a slice along K of a matrix from L1 to L0A or L0B, on MTE1";
  let description = [{
    The slice starts at `k_part_idx * k_part`, and is `k_part_ceil` deep. `m` is its other side,
    which for L0B is N.

    ```mlir
    hivm.hir.l12l0 ins(%x : !operand) outs(%y : memref<1x1x16x16xf16, #hivm.address_space<ca>>)
        {k_part_idx = 0, k_part = 16, k_part_ceil = 16, k_part_loop = 1, k_part_actual = 16, m = 16}
    ```
  }];
  let assemblyFormat = "attr-dict " # Syntax<>.insOuts # [{
    ` ` `{` `k_part_idx` `=` $k_part_idx `,` `k_part` `=` $k_part `,` `k_part_ceil` `=` $k_part_ceil
    `,` `k_part_loop` `=` $k_part_loop `,` `k_part_actual` `=` $k_part_actual `,` `m` `=` $m
    (`,` `is_transposed` `=` $is_transposed^)? `}`
  }] # Syntax<>.results;
}

def HIVM_L12BTOp : HIVM_DataOp<"l12bt", "MTE1", (ins In<"Part">:$src, Out<"Part">:$dst, Index:$n)> {
  let summary = "Copies a bias from L1 to the bias table, on MTE1";
  let description = [{
    Copies the first `n` elements of a row.

    ```mlir
    hivm.hir.l12bt ins(%x : memref<16xf32, #l1>)
        outs(%y : memref<16xf32, #hivm.address_space<biasbuf>>) n = %n
    ```
  }];
  let assemblyFormat = "attr-dict " # Syntax<>.insOuts # "`n` `=` $n" # Syntax<>.results;
}

def HIVM_MmadL0Op : HIVM_DataOp<"mmadL0", "M",
    (ins In<>:$a, In<>:$b, Index:$real_m, Index:$real_k, Index:$real_n, InOut<>:$c,
         I1:$k_direction_align, I1:$is_with_bias, I1:$init_condition, OptionalIn<>:$bias,
         Variadic<I1>:$unit_flag_cond, UnitAttr:$enable_HF32, UnitAttr:$enable_I4,
         OptionalAttr<HIVM_UnitFlagArrayAttr>:$unit_flag_mode,
         OptionalAttr<I64Attr>:$unit_flag_group_id, DefaultBool<"true">:$disable_gemv),
    [AttrSizedOperandSegments]> {
  let summary = "Multiplies a matrix in L0A by one in L0B into L0C, on M";
  let description = [{
    `c` starts from the bias if there is one, else from zero if `init_condition` is true. Unit
    flags are as for `mmadL1`.

    ```mlir
    hivm.hir.mmadL0 ins(%a, %b, %m, %k, %n, %aligned, %biased, %first
        : memref<1x1x16x16xf16, #hivm.address_space<ca>>,
          memref<1x1x16x16xf16, #hivm.address_space<cb>>, index, index, index, i1, i1, i1)
        outs(%c : !sum)
    ```
  }];
  let assemblyFormat = [{
    attr-dict `ins` `(` $a `,` $b `,` $real_m `,` $real_k `,` $real_n `,` $k_direction_align `,`
    $is_with_bias `,` $init_condition `:` type($a) `,` type($b) `,` type($real_m) `,` type($real_k)
    `,` type($real_n) `,` type($k_direction_align) `,` type($is_with_bias) `,` type($init_condition)
    `)` `outs` `(` $c `:` type($c) `)`
  }] # ListClause<"bias">.format # [{
    `` custom<UnitFlagMode>($unit_flag_mode) (`unit_flag_cond` `(` $unit_flag_cond^ `)`)?
  }] # Syntax<>.results;
  let hasVerifier = 1;
}

#endif // HIVM_CUBE_OPS_TD

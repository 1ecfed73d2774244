// Matrix products on the cube core. Each spans two pipes, and has flags of its own inside.

#ifndef HIVM_CUBE_OPS_TD
#define HIVM_CUBE_OPS_TD

include "hivm/Dialect/HIVM/DataOp.td"

defvar ProductShape = (ins I1:$init_condition, Index:$real_m, Index:$real_k, Index:$real_n,
                           InOut<"Part">:$c, Variadic<I64>:$sync_related_args);
class ProductTail {
  string format = [{
    `,` type($init_condition) `,` type($real_m) `,` type($real_k) `,` type($real_n)
    (`,` type($per_channel_bias)^)? `)` `outs` `(` $c `:` type($c) `)`
  }] # ListClause<"sync_related_args">.format;
}

class HIVM_MmadOp<string mnemonic> : HIVM_DataOp<mnemonic, "",
    !con((ins In<"Part">:$a, In<"Part">:$b), ProductShape,
         (ins Variadic<I1>:$unit_flag_cond, OptionalIn<"Part">:$per_channel_bias,
              UnitAttr:$a_transpose, UnitAttr:$b_transpose, UnitAttr:$enable_HF32,
              UnitAttr:$enable_I4, OptionalAttr<HIVM_UnitFlagArrayAttr>:$unit_flag_mode,
              OptionalAttr<I64Attr>:$unit_flag_group_id)),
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
              OptionalAttr<I32Attr>:$rhsFormat, UnitAttr:$a_transpose, UnitAttr:$b_transpose)),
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

#endif // HIVM_CUBE_OPS_TD

// RUN: hivm-run %s --arg 0=0 --werror
// RUN: hivm-opt %s --hivm-prove-sync 2>&1 | FileCheck %s --check-prefix=PROOF
// RUN: hivm-opt %s --hivm-strip-sync --hivm-insert-sync | hivm-run - --arg 0=0 --werror
// PROOF: remark: proved

// The corrected twin of set-is-no-barrier.bug.mlir.
func.func @set_is_no_barrier(%n: index) attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, hivm.func_core_type = #hivm.func_core_type<AIV>} {
  %one = arith.constant 1.0 : f32
  %c4096_i64 = arith.constant 4096 : i64
  %c8192_i64 = arith.constant 8192 : i64
  %a = hivm.hir.pointer_cast(%c4096_i64) : memref<16x16xf32, #hivm.address_space<ub>>
  %b = hivm.hir.pointer_cast(%c8192_i64) : memref<16x16xf32, #hivm.address_space<ub>>
  hivm.hir.vbrc ins(%one : f32) outs(%a : memref<16x16xf32, #hivm.address_space<ub>>)
  hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
  hivm.hir.set_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID0>]
  hivm.hir.vadd ins(%a, %a : memref<16x16xf32, #hivm.address_space<ub>>, memref<16x16xf32, #hivm.address_space<ub>>) outs(%b : memref<16x16xf32, #hivm.address_space<ub>>)
  return
}

// RUN: hivm-run %s --arg 0=0 --werror
// RUN: hivm-opt %s --hivm-prove-sync 2>&1 | FileCheck %s --check-prefix=PROOF
// RUN: hivm-opt %s --hivm-strip-sync --hivm-insert-sync | hivm-run - --arg 0=0 --werror
// PROOF: remark: proved

// The corrected twin of interleaved-columns.bug.mlir.
func.func @interleaved_columns(%n: index, %Y: memref<1024x16xf32, #hivm.address_space<gm>>) attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, hivm.func_core_type = #hivm.func_core_type<AIV>} {
  %one = arith.constant 1.0 : f32
  %c4096_i64 = arith.constant 4096 : i64
  %c0 = arith.constant 0 : index
  %a = hivm.hir.pointer_cast(%c4096_i64) : memref<16x8xf32, #hivm.address_space<ub>>
  hivm.hir.vbrc ins(%one : f32) outs(%a : memref<16x8xf32, #hivm.address_space<ub>>)
  hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
  %0 = memref.subview %Y[%c0, 0] [16, 8] [1, 1] : memref<1024x16xf32, #hivm.address_space<gm>> to memref<16x8xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>
  hivm.hir.store ins(%a : memref<16x8xf32, #hivm.address_space<ub>>) outs(%0 : memref<16x8xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>)
  %1 = memref.subview %Y[%c0, 8] [16, 8] [1, 1] : memref<1024x16xf32, #hivm.address_space<gm>> to memref<16x8xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>
  hivm.hir.store ins(%a : memref<16x8xf32, #hivm.address_space<ub>>) outs(%1 : memref<16x8xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>)
  return
}

// RUN: %exits 1 hivm-run %s --arg 0=0 --werror 2>&1 | FileCheck %s --check-prefix=WAIT-BEFORE-SET
// RUN: hivm-opt %s --hivm-prove-sync 2>&1 | FileCheck %s --check-prefix=PROOF
// RUN: hivm-opt %s --hivm-insert-sync | hivm-run - --arg 0=0 --werror
// WAIT-BEFORE-SET: warning: wait-before-set:
// PROOF: warning: not proved

// The wait is issued before the set that satisfies it. That works only while the MTE2 queue has room.
func.func @wait_issued_before_its_set(%n: index, %X: memref<1024x16xf32, #hivm.address_space<gm>>, %Y: memref<1024x16xf32, #hivm.address_space<gm>>) attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, hivm.func_core_type = #hivm.func_core_type<AIV>} {
  %one = arith.constant 1.0 : f32
  %c4096_i64 = arith.constant 4096 : i64
  %c0 = arith.constant 0 : index
  %p = hivm.hir.pointer_cast(%c4096_i64) : memref<16x16xf32, #hivm.address_space<ub>>
  hivm.hir.vbrc ins(%one : f32) outs(%p : memref<16x16xf32, #hivm.address_space<ub>>)
  hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_MTE3>, <PIPE_MTE2>, <EVENT_ID0>]
  %0 = memref.subview %X[%c0, 0] [16, 16] [1, 1] : memref<1024x16xf32, #hivm.address_space<gm>> to memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>
  hivm.hir.load ins(%0 : memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>) outs(%p : memref<16x16xf32, #hivm.address_space<ub>>)
  %1 = memref.subview %Y[%c0, 0] [16, 16] [1, 1] : memref<1024x16xf32, #hivm.address_space<gm>> to memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>
  hivm.hir.store ins(%p : memref<16x16xf32, #hivm.address_space<ub>>) outs(%1 : memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>)
  hivm.hir.set_flag[<PIPE_MTE3>, <PIPE_MTE2>, <EVENT_ID0>]
  return
}

// RUN: hivm-run %s --arg 0=8 --werror
// RUN: hivm-run %s --arg 0=9 --werror
// RUN: hivm-opt %s --hivm-prove-sync 2>&1 | FileCheck %s --check-prefix=PROOF
// RUN: hivm-opt %s --hivm-strip-sync --hivm-insert-sync | hivm-run - --arg 0=9 --werror
// PROOF: remark: proved

// The corrected twin of event-id-out-of-range.bug.mlir.
func.func @event_id_out_of_range(%n: index, %X: memref<1024x16xf32, #hivm.address_space<gm>>, %Y: memref<1024x16xf32, #hivm.address_space<gm>>) attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, hivm.func_core_type = #hivm.func_core_type<AIV>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c4096_i64 = arith.constant 4096 : i64
  %c8 = arith.constant 8 : index
  %a = hivm.hir.pointer_cast(%c4096_i64) : memref<16x16xf32, #hivm.address_space<ub>>
  scf.for %i = %c0 to %n step %c1 {
    %0 = arith.muli %i, %c16 : index
    %1 = memref.subview %X[%0, 0] [16, 16] [1, 1] : memref<1024x16xf32, #hivm.address_space<gm>> to memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>
    hivm.hir.load ins(%1 : memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>) outs(%a : memref<16x16xf32, #hivm.address_space<ub>>)
    %2 = arith.remsi %i, %c8 : index
    %3 = arith.index_cast %2 : index to i64
    hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_MTE3>, %3]
    hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_MTE3>, %3]
    %4 = arith.muli %i, %c16 : index
    %5 = memref.subview %Y[%4, 0] [16, 16] [1, 1] : memref<1024x16xf32, #hivm.address_space<gm>> to memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>
    hivm.hir.store ins(%a : memref<16x16xf32, #hivm.address_space<ub>>) outs(%5 : memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>)
    hivm.hir.set_flag[<PIPE_MTE3>, <PIPE_MTE2>, <EVENT_ID0>]
    hivm.hir.wait_flag[<PIPE_MTE3>, <PIPE_MTE2>, <EVENT_ID0>]
  }
  return
}

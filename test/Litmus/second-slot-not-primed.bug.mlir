// RUN: hivm-run %s --arg 0=1 --werror
// RUN: %exits 1 hivm-run %s --arg 0=2 --werror 2>&1 | FileCheck %s --check-prefix=DEADLOCK
// RUN: not hivm-opt %s --hivm-prove-sync 2>&1 | FileCheck %s --check-prefix=PROOF
// RUN: hivm-opt %s --hivm-insert-sync | hivm-run - --arg 0=2 --werror
// DEADLOCK: error: deadlock:
// PROOF: error: deadlock:

// Only one of the two loop-carried flags is set before the loop.
func.func @second_slot_not_primed(%n: index, %X: memref<1024x16xf32, #hivm.address_space<gm>>, %Y: memref<1024x16xf32, #hivm.address_space<gm>>) attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, hivm.func_core_type = #hivm.func_core_type<AIV>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c16 = arith.constant 16 : index
  %c4096 = arith.constant 4096 : index
  %c1024 = arith.constant 1024 : index
  hivm.hir.set_flag[<PIPE_MTE3>, <PIPE_MTE2>, <EVENT_ID2>]
  scf.for %i = %c0 to %n step %c1 {
    %0 = arith.remsi %i, %c2 : index
    %1 = arith.addi %c2, %0 : index
    %2 = arith.index_cast %1 : index to i64
    hivm.hir.wait_flag[<PIPE_MTE3>, <PIPE_MTE2>, %2]
    %3 = arith.muli %i, %c16 : index
    %4 = memref.subview %X[%3, 0] [16, 16] [1, 1] : memref<1024x16xf32, #hivm.address_space<gm>> to memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>
    %5 = arith.remsi %i, %c2 : index
    %6 = arith.muli %5, %c1024 : index
    %7 = arith.addi %c4096, %6 : index
    %8 = arith.index_cast %7 : index to i64
    %9 = hivm.hir.pointer_cast(%8) : memref<16x16xf32, #hivm.address_space<ub>>
    hivm.hir.load ins(%4 : memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>) outs(%9 : memref<16x16xf32, #hivm.address_space<ub>>)
    hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
    hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
    %10 = arith.remsi %i, %c2 : index
    %11 = arith.muli %10, %c1024 : index
    %12 = arith.addi %c4096, %11 : index
    %13 = arith.index_cast %12 : index to i64
    %14 = hivm.hir.pointer_cast(%13) : memref<16x16xf32, #hivm.address_space<ub>>
    %15 = arith.muli %i, %c16 : index
    %16 = memref.subview %Y[%15, 0] [16, 16] [1, 1] : memref<1024x16xf32, #hivm.address_space<gm>> to memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>
    hivm.hir.store ins(%14 : memref<16x16xf32, #hivm.address_space<ub>>) outs(%16 : memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>)
    %17 = arith.remsi %i, %c2 : index
    %18 = arith.addi %c2, %17 : index
    %19 = arith.index_cast %18 : index to i64
    hivm.hir.set_flag[<PIPE_MTE3>, <PIPE_MTE2>, %19]
  }
  hivm.hir.wait_flag[<PIPE_MTE3>, <PIPE_MTE2>, <EVENT_ID2>]
  return
}

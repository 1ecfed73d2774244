// RUN: %exits 1 hivm-run %s --arg 0=8 --werror 2>&1 | FileCheck %s --check-prefix=RACE
// RUN: %exits 1 hivm-run %s --arg 0=7 --werror 2>&1 | FileCheck %s --check-prefix=DEADLOCK
// RUN: not hivm-opt %s --hivm-prove-sync 2>&1 | FileCheck %s --check-prefix=PROOF
// RUN: hivm-opt %s --hivm-insert-sync | hivm-run - --arg 0=7 --werror
// RACE: error: race:
// DEADLOCK: error: deadlock:
// PROOF: error: double-set:

// Spare tokens let each side run a step early: wrong data for an even count, a hang for an odd one.
func.func @prefetch_primed_like_double_buffer(%n: index, %X: memref<1024x16xf32, #hivm.address_space<gm>>) attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, hivm.func_core_type = #hivm.func_core_type<AIV>} {
  %one = arith.constant 1.0 : f32
  %c4096_i64 = arith.constant 4096 : i64
  %c0 = arith.constant 0 : index
  %c8192_i64 = arith.constant 8192 : i64
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c16 = arith.constant 16 : index
  %c8192 = arith.constant 8192 : index
  %c1024 = arith.constant 1024 : index
  %acc = hivm.hir.pointer_cast(%c4096_i64) : memref<16x16xf32, #hivm.address_space<ub>>
  %b0 = hivm.hir.pointer_cast(%c8192_i64) : memref<16x16xf32, #hivm.address_space<ub>>
  hivm.hir.vbrc ins(%one : f32) outs(%acc : memref<16x16xf32, #hivm.address_space<ub>>)
  hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
  hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID1>]
  hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
  hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID1>]
  %0 = memref.subview %X[%c0, 0] [16, 16] [1, 1] : memref<1024x16xf32, #hivm.address_space<gm>> to memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>
  hivm.hir.load ins(%0 : memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>) outs(%b0 : memref<16x16xf32, #hivm.address_space<ub>>)
  hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID2>]
  hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID2>]
  scf.for %i = %c0 to %n step %c1 {
    %1 = arith.addi %i, %c1 : index
    %2 = arith.remsi %1, %c2 : index
    %3 = arith.index_cast %2 : index to i64
    hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE2>, %3]
    %4 = arith.addi %i, %c1 : index
    %5 = arith.muli %4, %c16 : index
    %6 = memref.subview %X[%5, 0] [16, 16] [1, 1] : memref<1024x16xf32, #hivm.address_space<gm>> to memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>
    %7 = arith.addi %i, %c1 : index
    %8 = arith.remsi %7, %c2 : index
    %9 = arith.muli %8, %c1024 : index
    %10 = arith.addi %c8192, %9 : index
    %11 = arith.index_cast %10 : index to i64
    %12 = hivm.hir.pointer_cast(%11) : memref<16x16xf32, #hivm.address_space<ub>>
    hivm.hir.load ins(%6 : memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>) outs(%12 : memref<16x16xf32, #hivm.address_space<ub>>)
    %13 = arith.addi %i, %c1 : index
    %14 = arith.remsi %13, %c2 : index
    %15 = arith.index_cast %14 : index to i64
    hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, %15]
    %16 = arith.remsi %i, %c2 : index
    %17 = arith.index_cast %16 : index to i64
    hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, %17]
    hivm.hir.pipe_barrier[<PIPE_V>]
    %18 = arith.remsi %i, %c2 : index
    %19 = arith.muli %18, %c1024 : index
    %20 = arith.addi %c8192, %19 : index
    %21 = arith.index_cast %20 : index to i64
    %22 = hivm.hir.pointer_cast(%21) : memref<16x16xf32, #hivm.address_space<ub>>
    hivm.hir.vadd ins(%acc, %22 : memref<16x16xf32, #hivm.address_space<ub>>, memref<16x16xf32, #hivm.address_space<ub>>) outs(%acc : memref<16x16xf32, #hivm.address_space<ub>>)
    %23 = arith.remsi %i, %c2 : index
    %24 = arith.index_cast %23 : index to i64
    hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE2>, %24]
  }
  hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID1>]
  hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID1>]
  return
}

// RUN: %exits 1 hivm-run %s --arg 0=1 --werror 2>&1 | FileCheck %s --check-prefix=RACE
// RUN: hivm-run %s --arg 0=2 --werror
// RUN: not hivm-opt %s --hivm-prove-sync 2>&1 | FileCheck %s --check-prefix=PROOF
// RUN: hivm-opt %s --hivm-insert-sync | hivm-run - --arg 0=1 --werror
// RACE: error: race:
// PROOF: error: race:

// The only flag that covers the first load sits in a loop that can run zero times.
func.func @only_wait_in_empty_loop(%n: index, %X: memref<1024x16xf32, #hivm.address_space<gm>>) attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, hivm.func_core_type = #hivm.func_core_type<AIV>} {
  %c0 = arith.constant 0 : index
  %c4096_i64 = arith.constant 4096 : i64
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c8192_i64 = arith.constant 8192 : i64
  %c12288_i64 = arith.constant 12288 : i64
  %a = hivm.hir.pointer_cast(%c4096_i64) : memref<16x16xf32, #hivm.address_space<ub>>
  %b = hivm.hir.pointer_cast(%c8192_i64) : memref<16x16xf32, #hivm.address_space<ub>>
  %r = hivm.hir.pointer_cast(%c12288_i64) : memref<16x16xf32, #hivm.address_space<ub>>
  %0 = memref.subview %X[%c0, 0] [16, 16] [1, 1] : memref<1024x16xf32, #hivm.address_space<gm>> to memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>
  hivm.hir.load ins(%0 : memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>) outs(%a : memref<16x16xf32, #hivm.address_space<ub>>)
  scf.for %i = %c1 to %n step %c1 {
    %1 = arith.muli %i, %c16 : index
    %2 = memref.subview %X[%1, 0] [16, 16] [1, 1] : memref<1024x16xf32, #hivm.address_space<gm>> to memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>
    hivm.hir.load ins(%2 : memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>) outs(%b : memref<16x16xf32, #hivm.address_space<ub>>)
    hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
    hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
    hivm.hir.vadd ins(%a, %b : memref<16x16xf32, #hivm.address_space<ub>>, memref<16x16xf32, #hivm.address_space<ub>>) outs(%a : memref<16x16xf32, #hivm.address_space<ub>>)
    hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
    hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
  }
  hivm.hir.pipe_barrier[<PIPE_V>]
  hivm.hir.vadd ins(%a, %a : memref<16x16xf32, #hivm.address_space<ub>>, memref<16x16xf32, #hivm.address_space<ub>>) outs(%r : memref<16x16xf32, #hivm.address_space<ub>>)
  return
}

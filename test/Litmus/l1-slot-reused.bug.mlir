// RUN: hivm-run %s --arg 0=2 --werror
// RUN: %exits 1 hivm-run %s --arg 0=3 --werror 2>&1 | FileCheck %s --check-prefix=RACE
// RUN: not hivm-opt %s --hivm-prove-sync 2>&1 | FileCheck %s --check-prefix=PROOF
// RUN: hivm-opt %s --hivm-insert-sync | hivm-run - --arg 0=3 --werror
// RACE: error: race:
// PROOF: error: race:

// Iteration k+2 reloads an L1 slot that the matmul of iteration k may still read. All flags balance.
func.func @l1_slot_reused(%n: index, %A: memref<1024x16xf32, #hivm.address_space<gm>>, %B: memref<1024x16xf32, #hivm.address_space<gm>>, %C: memref<1024x16xf32, #hivm.address_space<gm>>) attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, hivm.func_core_type = #hivm.func_core_type<AIC>} {
  %c0 = arith.constant 0 : index
  %c4096_i64 = arith.constant 4096 : i64
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c8192 = arith.constant 8192 : index
  %c2 = arith.constant 2 : index
  %c1024 = arith.constant 1024 : index
  %true = arith.constant true
  %c0_i64 = arith.constant 0 : i64
  %c-1_i64 = arith.constant -1 : i64
  %c12288_i64 = arith.constant 12288 : i64
  %b = hivm.hir.pointer_cast(%c4096_i64) : memref<1x1x16x16xf32, #hivm.address_space<cbuf>>
  %c = hivm.hir.pointer_cast(%c12288_i64) : memref<1x1x16x16xf32, #hivm.address_space<cc>>
  %0 = memref.subview %B[%c0, 0] [16, 16] [1, 1] : memref<1024x16xf32, #hivm.address_space<gm>> to memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>
  hivm.hir.nd2nz {dst_continuous} ins(%0 : memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>) outs(%b : memref<1x1x16x16xf32, #hivm.address_space<cbuf>>)
  scf.for %k = %c0 to %n step %c1 {
    %1 = arith.muli %k, %c16 : index
    %2 = memref.subview %A[%1, 0] [16, 16] [1, 1] : memref<1024x16xf32, #hivm.address_space<gm>> to memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>
    %3 = arith.remsi %k, %c2 : index
    %4 = arith.muli %3, %c1024 : index
    %5 = arith.addi %c8192, %4 : index
    %6 = arith.index_cast %5 : index to i64
    %7 = hivm.hir.pointer_cast(%6) : memref<1x1x16x16xf32, #hivm.address_space<cbuf>>
    hivm.hir.nd2nz {dst_continuous} ins(%2 : memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>) outs(%7 : memref<1x1x16x16xf32, #hivm.address_space<cbuf>>)
    hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_MTE1>, <EVENT_ID0>]
    %8 = arith.remsi %k, %c2 : index
    %9 = arith.muli %8, %c1024 : index
    %10 = arith.addi %c8192, %9 : index
    %11 = arith.index_cast %10 : index to i64
    %12 = hivm.hir.pointer_cast(%11) : memref<1x1x16x16xf32, #hivm.address_space<cbuf>>
    hivm.hir.mmadL1 ins(%12, %b, %true, %c16, %c16, %c16 : memref<1x1x16x16xf32, #hivm.address_space<cbuf>>, memref<1x1x16x16xf32, #hivm.address_space<cbuf>>, i1, index, index, index) outs(%c : memref<1x1x16x16xf32, #hivm.address_space<cc>>) sync_related_args(%c0_i64, %c-1_i64, %c-1_i64, %c-1_i64, %c-1_i64, %c-1_i64, %c-1_i64 : i64, i64, i64, i64, i64, i64, i64)
  }
  hivm.hir.set_flag[<PIPE_M>, <PIPE_FIX>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_M>, <PIPE_FIX>, <EVENT_ID0>]
  %13 = memref.subview %C[%c0, 0] [16, 16] [1, 1] : memref<1024x16xf32, #hivm.address_space<gm>> to memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>
  hivm.hir.fixpipe {dma_mode = #hivm.dma_mode<nz2nd>} ins(%c : memref<1x1x16x16xf32, #hivm.address_space<cc>>) outs(%13 : memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>)
  return
}

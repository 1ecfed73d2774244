// RUN: hivm-run %s --arg 0=2 --werror
// RUN: hivm-run %s --arg 0=3 --werror
// RUN: hivm-opt %s --hivm-prove-sync 2>&1 | FileCheck %s --check-prefix=PROOF
// RUN: hivm-opt %s --hivm-strip-sync --hivm-insert-sync | hivm-run - --arg 0=3 --werror
// PROOF: remark: proved

// The corrected twin of l1-slot-reused.bug.mlir.
func.func @l1_slot_reused(%n: index, %A: memref<1024x16xf32, #hivm.address_space<gm>>, %B: memref<1024x16xf32, #hivm.address_space<gm>>, %C: memref<1024x16xf32, #hivm.address_space<gm>>) attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, hivm.func_core_type = #hivm.func_core_type<AIC>} {
  %c0 = arith.constant 0 : index
  %c4096_i64 = arith.constant 4096 : i64
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c16 = arith.constant 16 : index
  %c8192 = arith.constant 8192 : index
  %c1024 = arith.constant 1024 : index
  %true = arith.constant true
  %c0_i64 = arith.constant 0 : i64
  %c-1_i64 = arith.constant -1 : i64
  %c12288_i64 = arith.constant 12288 : i64
  %b = hivm.hir.pointer_cast(%c4096_i64) : memref<1x1x16x16xf32, #hivm.address_space<cbuf>>
  %c = hivm.hir.pointer_cast(%c12288_i64) : memref<1x1x16x16xf32, #hivm.address_space<cc>>
  %0 = memref.subview %B[%c0, 0] [16, 16] [1, 1] : memref<1024x16xf32, #hivm.address_space<gm>> to memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>
  hivm.hir.nd2nz {dst_continuous} ins(%0 : memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>) outs(%b : memref<1x1x16x16xf32, #hivm.address_space<cbuf>>)
  hivm.hir.set_flag[<PIPE_MTE1>, <PIPE_MTE2>, <EVENT_ID0>]
  hivm.hir.set_flag[<PIPE_MTE1>, <PIPE_MTE2>, <EVENT_ID1>]
  scf.for %k = %c0 to %n step %c1 {
    %1 = arith.remsi %k, %c2 : index
    %2 = arith.index_cast %1 : index to i64
    hivm.hir.wait_flag[<PIPE_MTE1>, <PIPE_MTE2>, %2]
    %3 = arith.muli %k, %c16 : index
    %4 = memref.subview %A[%3, 0] [16, 16] [1, 1] : memref<1024x16xf32, #hivm.address_space<gm>> to memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>
    %5 = arith.remsi %k, %c2 : index
    %6 = arith.muli %5, %c1024 : index
    %7 = arith.addi %c8192, %6 : index
    %8 = arith.index_cast %7 : index to i64
    %9 = hivm.hir.pointer_cast(%8) : memref<1x1x16x16xf32, #hivm.address_space<cbuf>>
    hivm.hir.nd2nz {dst_continuous} ins(%4 : memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>) outs(%9 : memref<1x1x16x16xf32, #hivm.address_space<cbuf>>)
    hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_MTE1>, <EVENT_ID0>]
    %10 = arith.remsi %k, %c2 : index
    %11 = arith.muli %10, %c1024 : index
    %12 = arith.addi %c8192, %11 : index
    %13 = arith.index_cast %12 : index to i64
    %14 = hivm.hir.pointer_cast(%13) : memref<1x1x16x16xf32, #hivm.address_space<cbuf>>
    %15 = arith.remsi %k, %c2 : index
    %16 = arith.index_cast %15 : index to i64
    hivm.hir.mmadL1 ins(%14, %b, %true, %c16, %c16, %c16 : memref<1x1x16x16xf32, #hivm.address_space<cbuf>>, memref<1x1x16x16xf32, #hivm.address_space<cbuf>>, i1, index, index, index) outs(%c : memref<1x1x16x16xf32, #hivm.address_space<cc>>) sync_related_args(%c0_i64, %c-1_i64, %16, %c-1_i64, %c-1_i64, %c-1_i64, %c-1_i64 : i64, i64, i64, i64, i64, i64, i64)
  }
  hivm.hir.wait_flag[<PIPE_MTE1>, <PIPE_MTE2>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_MTE1>, <PIPE_MTE2>, <EVENT_ID1>]
  hivm.hir.set_flag[<PIPE_M>, <PIPE_FIX>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_M>, <PIPE_FIX>, <EVENT_ID0>]
  %17 = memref.subview %C[%c0, 0] [16, 16] [1, 1] : memref<1024x16xf32, #hivm.address_space<gm>> to memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>
  hivm.hir.fixpipe {dma_mode = #hivm.dma_mode<nz2nd>} ins(%c : memref<1x1x16x16xf32, #hivm.address_space<cc>>) outs(%17 : memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>)
  return
}
